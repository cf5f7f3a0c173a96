//! The lines of a history.

use super::Assessed;
use crate::{
    expr::{Scope, Shown},
    scenario::{Check, Span},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The version of the format. A later release may add events and fields within it.
pub(crate) const FORMAT: u32 = 1;

/// Microseconds since the history began, on the harness's monotonic clock. No two lines have the same.
pub(crate) type Time = u64;

/// Such as `12.5 s`.
pub(crate) fn seconds(time: Time) -> String {
    format!("{:.1} s", time as f64 / 1e6)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub t: Time,
    #[serde(flatten)]
    pub event: Event,
    /// What checks gave on the real values, wherever the line's hidden values would give something else.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assessed: Vec<Assessed>,
}

impl Line {
    pub(crate) fn new(t: Time, event: Event) -> Self {
        Self { t, event, assessed: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    /// Always the first line.
    Header(Header),
    Cluster {
        backend: String,
        kubernetes: String,
        namespace: String,
    },
    /// The scenario cannot run here.
    Skipped {
        why: String,
    },
    Plan(Plan),
    /// All is installed, and judging begins.
    Ready,
    Step {
        index: usize,
        what: String,
    },
    /// A step begins to wait.
    Wait(Wait),
    StepEnd {
        index: usize,
        name: Option<String>,
        outcome: StepOutcome,
    },
    Fault {
        index: usize,
        what: String,
        phase: FaultPhase,
        disables: bool,
        /// If it disables: the indices of the checks whose deadlines stand still, unless those of all do.
        #[serde(skip_serializing_if = "Option::is_none")]
        checks: Option<Vec<usize>>,
        /// Whether only a later step can end it.
        #[serde(default)]
        lasts: bool,
        proof: Option<String>,
    },
    Remember {
        name: String,
        value: Value,
    },
    /// A version of a watched object.
    Put {
        source: String,
        object: Value,
    },
    /// The last version of a watched object.
    Delete {
        source: String,
        object: Value,
    },
    /// The history holds all that had happened to the source when a read of it `began`.
    Read {
        source: String,
        began: Time,
    },
    /// A version has come that was older than some reads. Only those that began by `since` still hold.
    Late {
        source: String,
        since: Time,
    },
    /// Something was not given the processor for so long, just before this line.
    Stall {
        lost: Time,
        of: Stalled,
    },
    /// Versions were lost. The source has no value until its next `read`.
    Gap {
        source: String,
        why: String,
    },
    /// A probe's value at some moment between `began` and this line, or why it is not known.
    Sample {
        source: String,
        began: Time,
        #[serde(default)]
        value: Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        unknown: Option<String>,
    },
    /// Evidence that is shown and never judged.
    Note {
        topic: String,
        data: Value,
    },
    Images {
        images: Vec<RanImage>,
    },
    /// Why the run cannot pass, whatever the product did.
    Problem {
        message: String,
        bad_input: bool,
    },
    /// The steps are over.
    Closing,
    /// Recording would end, and goes on only for the contradictions that stand.
    Settling,
    /// Judging ends.
    Stop,
    /// The run was not cut short.
    End,
    /// An event that a later release wrote.
    #[serde(other)]
    Other,
}

/// Whose controllers a scenario ran against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// kwitness's own controllers for the product's API
    #[default]
    Reference,
    /// The real product
    Upstream,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Header {
    pub format: u32,
    /// The release that wrote it.
    pub kwitness: String,
    pub started: jiff::Timestamp,
    pub scenario: String,
    pub summary: String,
    pub product: Option<String>,
    pub target: Target,
    pub product_version: Option<String>,
    pub defects: Vec<String>,
    /// The images that the user gave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<RanImage>,
    /// Digests of what the run was made from, by name. A gate compares them with its own.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    pub time_scale: f64,
    /// The command that runs it again.
    pub again: String,
}

/// What is to be judged. Deadlines are as written, before the header's time scale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    #[serde(flatten)]
    pub scope: Scope,
    /// What each source reads, in words.
    pub sources: BTreeMap<String, String>,
    pub checks: Vec<Check>,
    /// The steps that count as checks: the index of each, and its name as a check.
    pub promises: Vec<(usize, String)>,
    /// Whether sources are read at a steady pace, which bounds how late each version can be.
    #[serde(default)]
    pub paced: bool,
}

/// What an `until` or `expect` step waits for. Its deadline is as written, before the header's time scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Wait {
    pub index: usize,
    pub within: Span,
    pub may_be_empty: bool,
    #[serde(flatten)]
    pub goal: Goal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Goal {
    #[serde(rename = "until")]
    Expression(String),
    /// Each is matched, all at the same moment.
    Objects(Vec<Partial>),
}

/// A partial object, and the watch that was started for its candidates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Partial {
    pub source: String,
    /// What that source reads, in words.
    pub among: String,
    pub object: Value,
    /// The JSON pointers of its fields that are quantities.
    pub quantities: Vec<String>,
}

/// Who lost time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stalled {
    /// kwitness did not run.
    Harness,
    /// The API server did not answer.
    Cluster,
    /// A process was stopped, or waited for a core.
    Process,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "camelCase")]
pub(crate) enum StepOutcome {
    Done,
    /// The product broke the promise that the step states. The step began at `since`.
    Broken {
        since: Time,
        why: String,
        seen: Option<Shown>,
    },
    /// The step could not be done, which says nothing about the product.
    Failed {
        why: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FaultPhase {
    Begun,
    Held,
    Healed,
}

/// An image that a container really ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RanImage {
    /// The name in the pod's spec.
    pub image: String,
    /// The digest that the kubelet reported.
    pub digest: String,
    /// The digest of its configuration, where the kubelet reported another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
}

impl RanImage {
    /// Whether it is the image that the user gave: by digest, or by name if that was given with no digest.
    pub(crate) fn is(&self, given: &Self) -> bool {
        let name = |image: &Self| crate::image::ImageName::split(&image.image);
        match given.digest.as_str() {
            "" => name(self) == name(given),
            digest => self.digest == digest || self.id.as_deref() == Some(digest) || self.image.ends_with(digest),
        }
    }
}
