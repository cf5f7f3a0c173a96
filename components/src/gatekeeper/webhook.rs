//! Denies, warns about or lets through each write, as the loaded constraints say.

use super::{
    Defect,
    library::{self, Latest, Library, Loader},
};
use crate::shared::{
    Certificates, Client, Defects, Resource, Webhook,
    admission::{self, Decision},
    name_of, server, text_at,
};
use anyhow::Result;
use serde_json::{Value, json};

const SERVICE: &str = "gatekeeper-webhook-service";

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let (client, latest) = (Client::new("gatekeeper-webhook")?, Latest::default());
    let certificates = Certificates::stored(&client, "gatekeeper-webhook-server-cert", SERVICE).await?;
    let others = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [client.namespace()]});
    let fields = json!({
        "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"]}],
        "namespaceSelector": {"matchExpressions": [others]},
        "failurePolicy": "Ignore",
        "timeoutSeconds": 3,
    });
    let webhook = Webhook {
        name: "validation.gatekeeper.sh",
        service: SERVICE,
        path: "/v1/admit",
        certificates: &certificates,
        fields,
    };
    webhook.register(&client, json!({"name": "gatekeeper-validating-webhook-configuration"})).await?;

    let loader = Loader { client: client.clone(), defects, operation: "webhook", latest: latest.clone() };
    let routes = admission::routes(move |_, request| {
        let (client, library) = (client.clone(), library::latest(&latest));
        async move {
            Some(
                decide(&client, &library, &request)
                    .await
                    .unwrap_or_else(|error| Decision::deny(500, format!("{error:#}"))),
            )
        }
    });
    let readiness = server::Readiness::default();
    tokio::select! {
        ended = loader.run(|| readiness.set(true)) => ended,
        ended = server::http(9090, readiness.routes()) => ended,
        ended = server::https(8443, &certificates, routes) => ended,
    }
}

async fn decide(client: &Client, library: &Library, request: &Value) -> Result<Decision> {
    let (home, mut decision) = (text_at(request, "/namespace"), Decision::allow());
    if library.constraints.is_empty() || library.excludes("webhook", home) {
        return Ok(decision);
    }
    let namespace = if home.is_empty() { None } else { client.get(&Resource::NAMESPACES.path_to("", home)).await? };
    let mut denials = Vec::new();
    for (index, message) in library.review(&request["object"], &namespace.unwrap_or_default())? {
        let constraint = &library.constraints[index];
        let said = format!("[{}] {message}", name_of(&constraint.object));
        match constraint.action.as_str() {
            "deny" => denials.push(said),
            "warn" => decision.warnings.push(said),
            _ => {}
        }
    }
    decision.refusal = (!denials.is_empty()).then(|| (403, denials.join("\n")));
    Ok(decision)
}
