//! The service accounts that Jobs run as.

use crate::shared::{Client, Resource};
use anyhow::Result;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(super) const LURKER: &str = "lurker";
pub(super) const PARSER: &str = "parser";
pub(super) const HOOK: &str = "scan-completion-hook";

/// Makes the account with its Role and RoleBinding, and resets changed rules. A failure is only logged, since the
/// Job may well run without.
pub(super) async fn ensure(client: &Client, namespace: &str, name: &str) {
    if let Err(error) = apply(client, namespace, name).await {
        tracing::warn!("ensuring the account {namespace}/{name}: {error:#}");
    }
}

async fn apply(client: &Client, namespace: &str, name: &str) -> Result<()> {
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
        client.apply(&resource, &object).await?;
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
