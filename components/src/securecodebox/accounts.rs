//! The service accounts that Jobs run as.

use super::{Defect, operator::Turn};
use crate::shared::{Resource, namespace_of};
use anyhow::Result;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(super) const LURKER: &str = "lurker";
pub(super) const PARSER: &str = "parser";
pub(super) const HOOK: &str = "scan-completion-hook";

/// Makes the account with its Role and RoleBinding, and resets changed rules. A hook may well run without its rights,
/// so a failure to grant those is only logged.
pub(super) async fn ensure(turn: &Turn<'_>, name: &str) -> Result<()> {
    let (client, namespace) = (&turn.operator.client, namespace_of(turn.scan));
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name}],
    });
    for (resource, mut object) in [
        (Resource::new("v1", "ServiceAccount", "serviceaccounts"), json!({})),
        (Resource::new(RBAC, "Role", "roles"), json!({"rules": rules(name)})),
        (Resource::new(RBAC, "RoleBinding", "rolebindings"), binding),
    ] {
        object["apiVersion"] = json!(resource.api_version);
        object["kind"] = json!(resource.kind);
        object["metadata"] = json!({"name": name, "namespace": namespace});
        let is_optional = turn.has(Defect::AccountIgnored) || (name == HOOK && resource.api_version == RBAC);
        match client.apply(&resource, &object).await {
            Err(error) if is_optional => tracing::warn!("ensuring the account {namespace}/{name}: {error:#}"),
            other => drop(other?),
        }
    }
    Ok(())
}

fn rules(account: &str) -> Value {
    let rule = |resource: &str, verbs: &[&str]| json!({"apiGroups": ["execution.securecodebox.io"], "resources": [resource], "verbs": verbs});
    let (scans, status) = (rule("scans", &["get"]), rule("scans/status", &["get", "patch"]));
    match account {
        LURKER => json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]),
        PARSER => json!([scans, status, rule("parsedefinitions", &["get"])]),
        _ => json!([scans, status]),
    }
}
