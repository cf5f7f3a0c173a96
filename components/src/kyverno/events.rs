//! `PolicyViolation` events: one on the policy and, unless the request was blocked, one on the object.

use super::{
    engine::{Finding, Outcome},
    policy::{POLICIES, resource_of},
};
use crate::shared::{Client, Resource, name_of, namespace_of, now, text_at};
use anyhow::Result;
use serde_json::{Value, json};
use std::time::Duration;

const EVENTS: Resource = Resource::new("v1", "Event", "events");
/// An admitted object is stored a moment after the webhook has answered, or never.
const LOOKS: usize = 40;
const PAUSE: Duration = Duration::from_millis(250);

/// An `ObjectReference`.
pub(super) fn reference(object: &Value) -> Value {
    json!({
        "apiVersion": object["apiVersion"], "kind": object["kind"], "namespace": namespace_of(object),
        "name": name_of(object), "uid": object["metadata"]["uid"],
    })
}

pub(super) async fn announce(client: &Client, subject: &Value, findings: &[Finding], is_blocked: bool) -> Result<()> {
    let (kind, namespace, name) = (text_at(subject, "/kind"), namespace_of(subject), name_of(subject));
    for Finding { policy, rule, result, message } in findings.iter().filter(|finding| finding.is_violation()) {
        let result = if *result == Outcome::Fail { "fail" } else { "error" };
        if let Some(resource) = resource_of(kind).filter(|_| !is_blocked) {
            warn(client, &resource.path_of(subject), format!("policy {policy}/{rule} {result}: {message}")).await?;
        }
        let blocked = if is_blocked { " (blocked)" } else { "" };
        warn(client, &POLICIES.path_to("", policy), format!("{kind} {namespace}/{name}: [{rule}] {result}{blocked}"))
            .await?;
    }
    Ok(())
}

/// As in Kyverno, the event goes to whichever object has the name by now.
async fn warn(client: &Client, path: &str, message: String) -> Result<()> {
    for _ in 0..LOOKS {
        let Some(object) = client.get(path).await? else {
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        let event = json!({
            "metadata": {"generateName": format!("{}-", name_of(&object)), "namespace": namespace},
            "involvedObject": reference(&object),
            "type": "Warning", "reason": "PolicyViolation", "message": message,
            "source": {"component": "kyverno-admission"},
            "count": 1, "firstTimestamp": now(), "lastTimestamp": now(),
        });
        return client.create(&EVENTS, &event).await.map(drop);
    }
    Ok(())
}
