//! What each pod says about the templates and constraints that it has loaded.

use super::library::{Constraint, TEMPLATES};
use crate::shared::{Client, Resource, items, owner_reference, pod_name};
use anyhow::Result;
use serde_json::{Value, json};

const DEFINITIONS: Resource =
    Resource::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");

/// Puts this pod's entry in `byPod`. One pod does each operation, so it replaces that of an earlier pod.
fn enter(status: &mut Value, operation: &str, object: &Value, mut entry: Value) {
    (entry["id"], entry["operations"]) = (pod_name().into(), json!([operation]));
    entry["observedGeneration"] = object["metadata"]["generation"].clone();
    let mut entries: Vec<_> =
        items(&status["byPod"]).iter().filter(|other| other["operations"] != entry["operations"]).cloned().collect();
    entries.push(entry);
    entries.sort_by_key(|entry| entry["id"].to_string());
    status["byPod"] = entries.into();
}

pub(super) async fn of_constraint(client: &Client, operation: &str, constraint: &Constraint) -> Result<()> {
    let Constraint { resource, object, .. } = constraint;
    let entry = json!({"constraintUID": object["metadata"]["uid"], "enforced": true});
    client.update_status(resource, object, |status| enter(status, operation, object, entry.clone())).await
}

pub(super) async fn of_template(
    client: &Client,
    operation: &str,
    template: &Value,
    resource: &Resource,
    error: Option<String>,
) -> Result<()> {
    let creates = operation == "audit" && error.is_none();
    if creates && template["status"]["created"] != true {
        client.apply(&DEFINITIONS, &definition(template, resource)).await?;
    }
    let mut entry = json!({"templateUID": template["metadata"]["uid"]});
    if let Some(message) = error {
        entry["errors"] = json!([{"code": "ingest_error", "message": message}]);
    }
    let change = |status: &mut Value| {
        enter(status, operation, template, entry.clone());
        status["created"] = (creates || status["created"] == true).into();
    };
    client.update_status(&TEMPLATES, template, change).await
}

fn definition(template: &Value, resource: &Resource) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": DEFINITIONS.api_version,
        "kind": DEFINITIONS.kind,
        "metadata": {"name": format!("{}.constraints.gatekeeper.sh", resource.plural), "ownerReferences": [owner_reference(template)]},
        "spec": {
            "group": "constraints.gatekeeper.sh",
            "scope": "Cluster",
            "names": {"kind": resource.kind, "plural": resource.plural, "categories": ["constraints"]},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
        },
    })
}
