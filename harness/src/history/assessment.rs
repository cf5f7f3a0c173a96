//! What a check's expressions give at one line of a history, before any question of time or order.

use super::Time;
use serde::{Deserialize, Serialize};

/// The assessment of one check, or of one object under `each`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assessed {
    /// The check's index in the plan. For a step that waits, it is the number of checks plus the step's index.
    pub check: usize,
    /// The objects of `each` are numbered as they appear.
    pub object: usize,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Assessment {
    pub standing: Standing,
    /// Whether the claim is made. An `always` is a claim that is always made.
    pub claimed: bool,
    /// Whether the witness of an `implies` is true.
    pub supported: bool,
    /// Whether the check has been put to the test by now.
    pub exercised: bool,
    /// For `equals`, the last moment at which one side had the value that the other has now: the earliest that
    /// it can have been, and when it was recorded.
    pub agreed: (Time, Time),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Standing {
    #[default]
    Holds,
    Contradicted,
    Unknown(Unknown),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Unknown {
    pub cause: Cause,
    /// Whether what it reads is only not there yet, as the status of a new object is not.
    pub is_early: bool,
    pub why: String,
}

/// Why it cannot be told whether a check holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Cause {
    /// It reads into an object that does not exist.
    Absent,
    /// It reads a field or an index that is missing.
    Missing,
    /// Whether the claim is made depends on an item that lacks a field.
    Incomplete,
    /// A source could not be read.
    Unread,
    /// An expression cannot be evaluated.
    Error,
}
