//! Finds a Scan's Jobs, and tells how each has gone.

use super::Defect;
use crate::shared::{Defects, items, text_at};
use serde_json::Value;

pub(super) const JOB_TYPE: &str = "securecodebox.io/job-type";
pub(super) const HOOK_NAME: &str = "securecodebox.io/hook-name";

#[derive(Debug, PartialEq)]
pub(super) enum Outcome {
    Running,
    Succeeded,
    /// With the end of a sentence that begins "the Job".
    Failed(String),
}

/// The Job that `scan` owns with this `job-type` label and, for a hook, this name.
pub(super) fn find<'a>(jobs: &'a [Value], scan: &Value, job_type: &str, hook: Option<&str>) -> Option<&'a Value> {
    jobs.iter().find(|job| {
        let labels = &job["metadata"]["labels"];
        items(&job["metadata"]["ownerReferences"]).iter().any(|owner| owner["uid"] == scan["metadata"]["uid"])
            && labels[JOB_TYPE] == job_type
            && hook.is_none_or(|hook| labels[HOOK_NAME] == hook)
    })
}

/// The outcome of a Job that is known to have been made.
pub(super) fn outcome(job: Option<&Value>, defects: &Defects<Defect>) -> Outcome {
    let Some(job) = job else {
        return match defects.has(Defect::MissingJobSucceeds) {
            true => Outcome::Succeeded,
            false => Outcome::Failed("vanished before it was seen to end".into()),
        };
    };
    let condition = |kind: &str| {
        items(&job["status"]["conditions"]).iter().find(|one| one["type"] == kind && one["status"] == "True")
    };
    let reason = condition("Failed").map(|failed| text_at(failed, "/reason"));
    let has_failed = if defects.has(Defect::CountsFailedPods) {
        job["status"]["failed"].as_u64().unwrap_or(0) >= job["spec"]["backoffLimit"].as_u64().unwrap_or(0)
    } else if defects.has(Defect::OneFailureReason) {
        reason == Some("BackoffLimitExceeded")
    } else {
        reason.is_some()
    };
    match condition("Complete") {
        _ if has_failed => Outcome::Failed(format!("failed: {}", reason.unwrap_or("too many of its pods did"))),
        Some(_) => Outcome::Succeeded,
        None => Outcome::Running,
    }
}
