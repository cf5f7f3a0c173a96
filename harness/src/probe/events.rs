//! Kubernetes events.

use crate::{Context, Result, scenario::Selection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Events {
    /// The kind of the object that they are about.
    kind: Option<String>,
    /// The name of the object that they are about.
    name: Option<String>,
    /// Their reason, such as `BackOff`.
    reason: Option<String>,
    /// The scenario's own unless given; `*` means all. Events about cluster-scoped objects are in `default`.
    namespace: Option<String>,
}

impl Events {
    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        let wanted =
            [("involvedObject.kind", &self.kind), ("involvedObject.name", &self.name), ("reason", &self.reason)];
        let fields: Vec<_> =
            wanted.iter().filter_map(|(field, value)| Some(format!("{field}={}", value.as_ref()?))).collect();
        let selection = Selection {
            namespace: self.namespace.clone(),
            ..Selection::of("v1", "Event").with_fields(fields.join(","))
        };
        // A cluster that was reset still holds the events of earlier runs.
        let is_ours = |event: &&Value| {
            let time = |pointer| event.pointer(pointer)?.as_str()?.parse::<jiff::Timestamp>().ok();
            let latest = ["/metadata/creationTimestamp", "/lastTimestamp", "/series/lastObservedTime"].map(time);
            latest.into_iter().max().flatten() >= Some(context.began)
        };
        let brief = |event: &Value| {
            let count = event["series"]["count"].as_u64().or(event["count"].as_u64()).unwrap_or(1);
            let text = |pointer| crate::api::text_at(event, pointer);
            json!({
                "type": text("/type"), "reason": text("/reason"), "message": text("/message"), "count": count,
                "kind": text("/involvedObject/kind"), "name": text("/involvedObject/name"),
            })
        };
        Ok(context.api.list(&selection).await?.iter().filter(is_ours).map(brief).collect())
    }
}
