//! Status conditions.

use super::{items, now};
use serde_json::{Value, json};

/// Whether `object` has the condition `kind` with status `True`.
pub(crate) fn is_true(object: &Value, kind: &str) -> bool {
    items(&object["status"]["conditions"]).iter().any(|one| one["type"] == kind && one["status"] == "True")
}

/// Sets a condition in `status`. Its `lastTransitionTime` moves only if its truth changes.
pub(crate) fn set(status: &mut Value, kind: &str, holds: bool, reason: &str, message: &str) {
    let truth = if holds { "True" } else { "False" };
    let mut condition =
        json!({"type": kind, "status": truth, "reason": reason, "message": message, "lastTransitionTime": now()});
    let mut conditions = items(&status["conditions"]).to_vec();
    match conditions.iter_mut().find(|old| old["type"] == kind) {
        Some(old) => {
            if old["status"] == truth {
                condition["lastTransitionTime"] = old["lastTransitionTime"].take();
            }
            *old = condition;
        }
        None => conditions.push(condition),
    }
    status["conditions"] = conditions.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transition_time_moves_only_with_the_truth() {
        let mut status = json!({"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "long ago"}]});
        set(&mut status, "Ready", true, "Fine", "");
        assert_eq!(status["conditions"][0]["lastTransitionTime"], "long ago");
        set(&mut status, "Ready", false, "Broken", "");
        assert_ne!(status["conditions"][0]["lastTransitionTime"], "long ago");
        assert_eq!(items(&status["conditions"]).len(), 1);
    }
}
