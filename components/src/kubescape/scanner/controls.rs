//! The work of a scan: three controls of the NSA framework, over the cluster's Deployments.

use crate::shared::{Client, Resource, items, name_of, namespace_of};
use anyhow::{Result, ensure};
use serde_json::Value;

const DEPLOYMENTS: Resource = Resource::new("apps/v1", "Deployment", "deployments");

/// Each failing control, as `NAMESPACE/NAME: CONTROL`.
pub(super) async fn scan(client: &Client, request: &Value) -> Result<Vec<String>> {
    for framework in items(&request["targetNames"]) {
        ensure!(framework == "nsa" || framework == "all", "there is no framework {framework}");
    }
    let deployments = client.list(&DEPLOYMENTS, "").await?;
    let findings = deployments.iter().flat_map(|deployment| {
        let failing = failing(&deployment["spec"]["template"]["spec"]);
        failing.map(move |control| format!("{}/{}: {control}", namespace_of(deployment), name_of(deployment)))
    });
    Ok(findings.collect())
}

fn failing(pod: &Value) -> impl Iterator<Item = &'static str> {
    let all_set = |field: &str, value: bool| {
        items(&pod["containers"]).iter().all(|container| container["securityContext"][field] == value)
    };
    [
        ("privilege escalation", all_set("allowPrivilegeEscalation", false)),
        ("writable root file system", all_set("readOnlyRootFilesystem", true)),
        ("host network", pod["hostNetwork"] != true),
    ]
    .into_iter()
    .filter_map(|(control, passes)| (!passes).then_some(control))
}
