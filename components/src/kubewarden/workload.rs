//! The objects that make up one PolicyServer. It owns them, so they go when it does.

use super::{
    Defect,
    config::{CONFIG_MAPS, Config, REPORT_PORT},
    pods::{SERVER_LABEL, VERSION_LABEL},
};
use crate::shared::{Client, Defects, Resource, name_of, owner_reference};
use anyhow::Result;
use serde_json::{Value, json};

pub(super) const DEPLOYMENTS: Resource = Resource::new("apps/v1", "Deployment", "deployments");
const SERVICES: Resource = Resource::new("v1", "Service", "services");
/// Where a pod finds its serving certificate.
pub(super) const CERTIFICATES: &str = "/pki";

/// The name of the server's ConfigMap, Secret, Service and Deployment.
pub(super) fn name_for(server: &Value) -> String {
    format!("policy-server-{}", name_of(server))
}

/// Writes the ConfigMap before the Deployment, so that no pod loads an older list than its label says.
pub(super) async fn apply(client: &Client, server: &Value, config: &Config, defects: &Defects<Defect>) -> Result<()> {
    let (name, selector) = (name_for(server), json!({SERVER_LABEL: name_of(server)}));
    let service = json!({"selector": selector, "ports": [{"port": 443, "targetPort": 8443}]});
    let deployment = json!({
        "replicas": server["spec"]["replicas"],
        "selector": {"matchLabels": selector},
        "template": {
            "metadata": {"labels": {SERVER_LABEL: name_of(server), VERSION_LABEL: config.version.to_string()}},
            "spec": pod(server, defects),
        },
    });
    let parts = [(CONFIG_MAPS, "data", config.data()), (SERVICES, "spec", service), (DEPLOYMENTS, "spec", deployment)];
    for (resource, field, contents) in parts {
        let owners = [owner_reference(server)];
        let metadata = json!({"name": name, "namespace": client.namespace(), "ownerReferences": owners});
        let object =
            json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, field: contents});
        client.apply(&resource, &object).await?;
    }
    Ok(())
}

fn pod(server: &Value, defects: &Defects<Defect>) -> Value {
    let (name, spec) = (name_for(server), &server["spec"]);
    let container = json!({
        "name": name,
        "image": spec["image"],
        "command": ["/kwitness", "component", "kubewarden-policy-server", name],
        "args": defects.arguments(),
        "volumeMounts": [{"name": "certificates", "mountPath": CERTIFICATES, "readOnly": true}],
        "readinessProbe":
            {"httpGet": {"path": "/readiness", "port": REPORT_PORT}, "periodSeconds": 1, "timeoutSeconds": 10},
        // It goes on answering while the Service stops sending requests to it.
        "lifecycle": {"preStop": {"exec": {"command": ["/kwitness", "workload", "exit", "0", "--after", "3s"]}}},
        "securityContext": {
            "runAsNonRoot": true,
            "readOnlyRootFilesystem": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
        },
    });
    let mut pod = json!({
        "serviceAccountName": "policy-server",
        "containers": [container],
        "volumes": [{"name": "certificates", "secret": {"secretName": name}}],
    });
    if let Some(affinity) = spec.get("affinity") {
        pod["affinity"] = affinity.clone();
    }
    pod
}
