//! The work that an operator under test is given to run, and the witness of it. Nothing here reads a Scan's status.

pub(super) mod receiver;
pub(super) mod worker;

use serde::{Deserialize, Serialize};

const PORT: u16 = 8080;

/// What a task is to do.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Order {
    #[default]
    Succeed,
    /// Waits for another order.
    Hold,
    Fail,
    /// Fails one run, and lets the next succeed.
    FailOnce,
}

/// A worker's account of itself. A task is `SCAN/scanner`, `SCAN/parser` or `SCAN/HOOK`.
#[derive(Serialize, Deserialize)]
struct Report {
    task: String,
}
