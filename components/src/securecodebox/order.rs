//! The entries of `status.orderedHookStatuses`, and their order.

use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

pub(super) const READ_ONLY: &str = "ReadOnly";
pub(super) const READ_AND_WRITE: &str = "ReadAndWrite";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum State {
    #[default]
    Pending,
    InProgress,
    Completed,
    Cancelled,
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    pub hook_name: String,
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_name: Option<String>,
    pub priority: i64,
    #[serde(rename = "type")]
    pub kind: String,
}

impl Entry {
    pub(super) fn job_type(&self) -> &'static str {
        if self.kind == READ_AND_WRITE { "read-and-write-hook" } else { "read-only-hook" }
    }

    pub(super) fn has_known_type(&self) -> bool {
        [READ_ONLY, READ_AND_WRITE].contains(&self.kind.as_str())
    }
}

/// Higher priority first. Within one, each writer alone, then all readers together.
pub(super) fn groups(mut entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    entries.sort_by_key(|entry| (Reverse(entry.priority), entry.kind != READ_AND_WRITE));
    let go_together = |one: &Entry, next: &Entry| one.priority == next.priority && one.kind != READ_AND_WRITE;
    entries.chunk_by(go_together).map(<[_]>::to_vec).collect()
}
