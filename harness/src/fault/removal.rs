//! Faults that take pods away.

use super::Active;
use crate::{
    Context, Result,
    api::{JSON, MERGE_PATCH, condition_is, pod_path, text_at, title, titles},
    evidence,
    install::pods_of,
    probe::Pods,
    scenario::Selection,
    wait::{self, ensure},
};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

/// A Deployment or a StatefulSet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workload {
    /// Deployment unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Its name.
    pub name: String,
    /// The default is the scenario's own.
    pub namespace: Option<String>,
}

/// Jobs by name or by labels.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Jobs {
    /// One Job's name.
    pub(super) name: Option<String>,
    /// A label selector.
    pub(super) selector: Option<String>,
    /// The default is the scenario's own.
    pub namespace: Option<String>,
}

async fn gone(context: &Context, objects: &[Value], within: Duration) -> Result<()> {
    for object in objects {
        let is_gone = async || match context.api.get(&context.api.paths(object).await?.1).await {
            Err(error) if error.is_absent() => Ok(()),
            now => ensure(now?["metadata"]["uid"] != object["metadata"]["uid"], "it is still there"),
        };
        wait::until(within, &format!("{} to go", title(object)), is_gone).await?;
    }
    Ok(())
}

fn only(object: &Value) -> Value {
    json!({"propagationPolicy": "Background", "preconditions": {"uid": object["metadata"]["uid"]}})
}

pub(super) async fn delete_pods(context: Context, pods: Vec<Value>, within: Duration) -> Result<Active> {
    ensure(!pods.is_empty(), "there is no such pod")?;
    for pod in &pods {
        evidence::save_logs(&context, pod).await;
        context.api.send(Method::DELETE, &pod_path(pod), Some((JSON, &only(pod)))).await?;
    }
    gone(&context, &pods, within).await?;
    Ok(Active::new(format!("{} no longer exists", titles(&pods)), async move {
        let owner = |pod: &Value| pod["metadata"]["ownerReferences"][0].clone();
        for pod in pods.iter().filter(|pod| owner(pod)["apiVersion"] == "apps/v1" && condition_is(pod, "Ready", "True"))
        {
            let siblings = Selection::of("v1", "Pod").in_namespace(text_at(pod, "/metadata/namespace"));
            let is_replaced = async || {
                let mut now = context.api.list(&siblings).await?;
                now.retain(|other| owner(other)["uid"] == owner(pod)["uid"]);
                let enough = now.len() >= pods.iter().filter(|other| owner(other)["uid"] == owner(pod)["uid"]).count();
                ensure(enough && now.iter().all(|other| condition_is(other, "Ready", "True")), "it is not ready")
            };
            wait::until(within, &format!("a pod in place of {}", title(pod)), is_replaced).await?;
        }
        Ok(())
    }))
}

impl Jobs {
    pub(super) fn selection(&self) -> Selection {
        let Self { name, selector, namespace } = self.clone();
        Selection { name, selector, namespace, ..Selection::of("batch/v1", "Job") }
    }

    pub(super) async fn delete(&self, context: Context, within: Duration) -> Result<Active> {
        let mut doomed = context.api.list(&self.selection()).await?;
        ensure(!doomed.is_empty(), "there is no such Job")?;
        let proof = format!("{} and its pods no longer exist", titles(&doomed));
        for job in doomed.clone() {
            for pod in context.api.list(&pods_of(&job)).await? {
                evidence::save_logs(&context, &pod).await;
                doomed.push(pod);
            }
            context.api.send(Method::DELETE, &context.api.paths(&job).await?.1, Some((JSON, &only(&job)))).await?;
        }
        gone(&context, &doomed, within).await?;
        Ok(Active::new(proof, async { Ok(()) }))
    }
}

impl Workload {
    pub(crate) fn selection(&self) -> Selection {
        let kind = self.kind.as_deref().unwrap_or("Deployment");
        Selection { namespace: self.namespace.clone(), ..Selection::of("apps/v1", kind).named(&self.name) }
    }

    /// Its pods, as other faults name them.
    pub(super) async fn pod_selector(&self, context: &Context) -> Result<Pods> {
        let Selection { selector, namespace, .. } = pods_of(&context.api.get(&self.path(context).await?).await?);
        Ok(Pods { selector, namespace, ..Pods::default() })
    }

    pub(crate) async fn path(&self, context: &Context) -> Result<String> {
        Ok(format!("{}/{}", context.api.collection(&self.selection()).await?, self.name))
    }

    pub(crate) async fn pods(&self, context: &Context) -> Result<Vec<Value>> {
        Ok(context.api.list(&pods_of(&context.api.get(&self.path(context).await?).await?)).await?)
    }

    async fn scale(&self, context: &Context, replicas: &Value, within: Duration) -> Result<()> {
        let (path, patch) = (format!("{}/scale", self.path(context).await?), json!({"spec": {"replicas": replicas}}));
        context.api.send(Method::PATCH, &path, Some((MERGE_PATCH, &patch))).await?;
        let has_settled = async || {
            let pods = self.pods(context).await?;
            let ready = pods.iter().filter(|pod| condition_is(pod, "Ready", "True")).count();
            ensure(*replicas == pods.len() && ready == pods.len(), format!("{ready} of {} are ready", pods.len()))
        };
        wait::until(within, &format!("{} to have {replicas} pods", self.selection()), has_settled).await
    }

    pub(super) async fn scale_to_zero(&self, context: Context, within: Duration) -> Result<Active> {
        let workload = context.api.get(&self.path(&context).await?).await?;
        let replicas = workload["spec"]["replicas"].clone();
        ensure(replicas != 0, "it has no pods to take away")?;
        for pod in self.pods(&context).await? {
            evidence::save_logs(&context, &pod).await;
        }
        let this = self.clone();
        if let Err(error) = self.scale(&context, &json!(0), within).await {
            let _ = self.scale(&context, &replicas, Duration::ZERO).await;
            return Err(error);
        }
        Ok(Active::new("none of its pods is left", async move { this.scale(&context, &replicas, within).await }))
    }
}
