//! The controller's own webhook, which refuses policies that can never work.

use super::Defect;
use crate::shared::{
    Certificates, Client, Defects, Webhook,
    admission::{self, Decision},
    items, server,
};
use anyhow::Result;
use serde_json::{Value, json};

const SERVICE: &str = "kubewarden-controller-webhook-service";

/// Registers the webhook and serves it. The pod is ready from then on.
pub(super) async fn run(client: &Client, defects: Defects<Defect>) -> Result<()> {
    let certificates = Certificates::stored(client, "kubewarden-webhook-server-cert", SERVICE).await?;
    let rule = json!({
        "apiGroups": ["policies.kubewarden.io"],
        "apiVersions": ["v1"],
        "resources": ["admissionpolicies", "clusteradmissionpolicies"],
        "operations": ["CREATE", "UPDATE"],
    });
    let webhook = Webhook {
        name: "policies.validation.kubewarden.io",
        service: SERVICE,
        path: "/validate",
        certificates: &certificates,
        fields: json!({"rules": [rule], "failurePolicy": "Fail"}),
    };
    webhook.register(client, json!({"name": "kubewarden-controller-validating-webhook-configuration"})).await?;
    let routes = admission::routes(move |_, request| {
        let flaw = flaw(&request["object"]["spec"], &request["oldObject"]["spec"], &defects);
        std::future::ready(Some(flaw.map_or_else(Decision::allow, |flaw| Decision::deny(422, flaw))))
    });
    server::https(9443, &certificates, routes).await
}

/// `old` is null for a new policy.
fn flaw(spec: &Value, old: &Value, defects: &Defects<Defect>) -> Option<&'static str> {
    let rules = items(&spec["rules"]);
    let is_blank = |list: &Value| items(list).is_empty() || items(list).contains(&json!(""));
    let targets_nothing =
        |rule: &Value| ["operations", "apiVersions", "resources"].iter().any(|key| is_blank(&rule[key]));
    if !defects.has(Defect::UncheckedRules) && (rules.is_empty() || rules.iter().any(targets_nothing)) {
        Some("spec.rules: there must be a rule, and each needs operations, apiVersions and resources")
    } else if !old.is_null() && old["policyServer"] != spec["policyServer"] {
        Some("spec.policyServer: the field is immutable")
    } else if old["mode"] == "protect" && spec["mode"] == "monitor" {
        Some("spec.mode: a policy cannot go from protect to monitor")
    } else if spec["mutating"] == true {
        Some("spec.mutating: the reference has only validating policies")
    } else {
        None
    }
}
