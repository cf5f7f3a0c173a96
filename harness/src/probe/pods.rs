//! Which pods a probe or a fault is aimed at.

use crate::{
    Context, Error, Result,
    api::{ApiResult, text_at},
    scenario::Selection,
    wait::ensure,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// Pods by name or by labels, and one container of each.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pods {
    /// One pod's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    /// A label selector, such as `app=web`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) selector: Option<String>,
    /// The default is the scenario's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) namespace: Option<String>,
    /// The default is each pod's first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) container: Option<String>,
}

impl Pods {
    pub(crate) fn selection(&self) -> Selection {
        let Self { name, selector, namespace, .. } = self.clone();
        Selection { name, selector, namespace, ..Selection::of("v1", "Pod") }
    }

    /// The pods as they are now, in order of name.
    pub(crate) async fn list(&self, context: &Context) -> ApiResult<Vec<Value>> {
        context.api.list(&self.selection()).await
    }

    /// The pods that are not being deleted and have not ended. There is at least one.
    pub(crate) async fn targets(&self, context: &Context) -> Result<Vec<Value>> {
        let mut pods = self.list(context).await?;
        pods.retain(|pod| {
            pod["metadata"]["deletionTimestamp"].is_null()
                && !matches!(text_at(pod, "/status/phase"), "Succeeded" | "Failed")
        });
        ensure(!pods.is_empty(), format!("nothing live matches {self}")).map(|()| pods)
    }

    /// The first of them that runs.
    pub(super) async fn running(&self, context: &Context) -> Result<Value> {
        let running = self.targets(context).await?.into_iter().find(|pod| pod["status"]["phase"] == "Running");
        running.ok_or_else(|| Error::setup(format!("{self} does not run yet")))
    }

    /// The name of the container that is meant in `pod`.
    pub(crate) fn container_in<'a>(&'a self, pod: &'a Value) -> &'a str {
        self.container.as_deref().unwrap_or(text_at(pod, "/spec/containers/0/name"))
    }
}

impl fmt::Display for Pods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.selection().fmt(f)
    }
}

/// kube's own client for the streams of `pod`.
pub(super) fn api_for(context: &Context, pod: &Value) -> kube::Api<k8s_openapi::api::core::v1::Pod> {
    kube::Api::namespaced(context.api.client().clone(), text_at(pod, "/metadata/namespace"))
}
