//! A policy's status, from what its server's pods report.

use super::{Defect, config::Revision, pods::Fleet};
use crate::shared::{Defects, conditions};
use serde_json::{Value, json};

/// For a policy whose server is not named or does not exist.
pub(super) fn without_server(status: &mut Value, server: &str) {
    let phase = if server.is_empty() { "unscheduled" } else { "scheduled" };
    status["policyStatus"] = json!(phase);
    status["mode"] = json!("unknown");
    conditions::set(status, "PolicyActive", false, "NoPolicyServer", "The policy has no server");
}

/// For a policy on a server. If every pod serves it, its webhook has been registered.
pub(super) fn on_server(status: &mut Value, id: &str, wanted: &Revision, fleet: &Fleet, defects: &Defects<Defect>) {
    let serving = fleet.serving(id, wanted);
    let is_served = !serving.is_empty();
    let is_active = is_served || defects.has(Defect::ActiveForGood) && status["policyStatus"] == "active";
    status["policyStatus"] = json!(if is_active { "active" } else { "pending" });
    status["mode"] = json!(match serving.iter().all(|revision| revision.mode == "protect") {
        _ if defects.has(Defect::ModeFromConfig) => &wanted.mode,
        _ if !is_served => "unknown",
        true => "protect",
        false => "monitor",
    });

    let (reason, message) = match is_served {
        true => ("PolicyActive", "Every pod of the server enforces the policy"),
        false => ("NotServed", "The server has no ready pod, or one that does not serve the policy"),
    };
    conditions::set(status, "PolicyActive", is_served, reason, message);
    let reason = if fleet.is_rolled_out { "RolledOut" } else { "RollingOut" };
    conditions::set(status, "PolicyUniquelyReachable", fleet.is_rolled_out, reason, "");

    let is_loaded = is_served && serving.iter().all(|revision| *revision == wanted);
    let (reason, message) = match fleet.error(id, wanted) {
        Some(error) if is_served => ("UpdateFailed", format!("The previous revision is still in force: {error}")),
        Some(error) => ("LoadFailed", error.into()),
        None if is_loaded => ("Loaded", String::new()),
        None => ("Waiting", "The server has not taken up this revision yet".into()),
    };
    conditions::set(status, "PolicyLoaded", reason == "Loaded", reason, &message);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kubewarden::config::Outcome;

    fn revision(uid: &str, mode: &str) -> Revision {
        Revision { uid: uid.into(), module: "keeper".into(), settings: json!({}), mode: mode.into() }
    }

    #[test]
    fn claims_no_more_than_the_weakest_pod_does() {
        let wanted = revision("new", "protect");
        for (pods, phase, mode) in [
            (vec![], "pending", "unknown"),
            (vec![Some(wanted.clone())], "active", "protect"),
            (vec![Some(wanted.clone()), Some(revision("new", "monitor"))], "active", "monitor"),
            (vec![Some(wanted.clone()), None], "pending", "unknown"),
            (vec![Some(revision("a deleted namesake", "protect"))], "pending", "unknown"),
        ] {
            let report = |serving| [("id".into(), Outcome { tried: wanted.clone(), error: None, serving })].into();
            let fleet = Fleet { reports: pods.into_iter().map(report).collect(), is_rolled_out: false };
            let mut status = json!({"policyStatus": "active"});
            on_server(&mut status, "id", &wanted, &fleet, &Defects::from_iter([]));
            assert_eq!((&status["policyStatus"], &status["mode"]), (&json!(phase), &json!(mode)));
        }
    }
}
