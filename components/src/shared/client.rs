//! The Kubernetes API as plain JSON, with a deadline on every request.

use super::{
    Resource, items,
    resource::{escape, root},
    text_at,
};
use anyhow::{Context, Result};
use axum::http::{Method, Request};
use serde_json::{Value, json};
use std::time::Duration;

const DEADLINE: Duration = Duration::from_secs(30);
const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// Whether `error` is the API server's answer with this HTTP status, such as 409 for a conflict.
pub(crate) fn has_code(error: &anyhow::Error, code: u16) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == code)
}

/// A client with the rights of the pod's service account.
#[derive(Clone)]
pub(crate) struct Client {
    pub(super) kube: kube::Client,
    manager: &'static str,
}

impl Client {
    /// `manager` is the field manager of every write.
    pub(crate) fn new(manager: &'static str) -> Result<Self> {
        let mut config = kube::Config::incluster().context("a component runs only in a pod")?;
        config.default_retry = false;
        Ok(Self { kube: kube::Client::try_from(config)?, manager })
    }

    /// The namespace of this pod.
    pub(crate) fn namespace(&self) -> &str {
        self.kube.default_namespace()
    }

    async fn send(&self, method: Method, path: &str, body: Option<(&str, &Value)>) -> Result<Value> {
        let request = Request::builder().method(&method).uri(path);
        let request = match body {
            Some((media, body)) => request.header("content-type", media).body(serde_json::to_vec(body)?),
            None => request.body(Vec::new()),
        }?;
        let answer = async {
            let text = tokio::time::timeout(DEADLINE, self.kube.request_text(request)).await??;
            anyhow::Ok(serde_json::from_str(&text)?)
        };
        answer.await.with_context(|| format!("{method} {path}"))
    }

    async fn write(&self, method: Method, path: &str, media: &str, body: &Value) -> Result<Value> {
        let force = if media == APPLY_PATCH { "&force=true" } else { "" };
        self.send(method, &format!("{path}?fieldManager={}{force}", self.manager), Some((media, body))).await
    }

    /// What is at `path`, or `None` if the API server answers 404.
    pub(crate) async fn get(&self, path: &str) -> Result<Option<Value>> {
        unless_absent(self.send(Method::GET, path, None).await)
    }

    /// The objects of a kind, each with its `apiVersion` and `kind`. An empty `namespace` means all of them.
    /// A kind that is not served has no objects.
    pub(crate) async fn list(&self, resource: &Resource, namespace: &str) -> Result<Vec<Value>> {
        self.list_labelled(resource, namespace, "").await
    }

    /// As [`Client::list`], narrowed by a label selector such as `app=web`.
    pub(crate) async fn list_labelled(&self, resource: &Resource, namespace: &str, labels: &str) -> Result<Vec<Value>> {
        let path = format!("{}?labelSelector={}", resource.path(namespace), escape(labels));
        let Some(Value::Array(mut objects)) = self.get(&path).await?.map(|mut list| list["items"].take()) else {
            return Ok(Vec::new());
        };
        for object in &mut objects {
            object["apiVersion"] = json!(resource.api_version);
            object["kind"] = json!(resource.kind);
        }
        Ok(objects)
    }

    pub(crate) async fn create(&self, resource: &Resource, object: &Value) -> Result<Value> {
        self.write(Method::POST, &resource.path(super::namespace_of(object)), JSON, object).await
    }

    /// Server-side apply, taking over fields that others manage.
    pub(crate) async fn apply(&self, resource: &Resource, object: &Value) -> Result<Value> {
        self.write(Method::PATCH, &resource.path_of(object), APPLY_PATCH, object).await
    }

    /// A JSON merge patch. `None` if the object is gone. A `metadata.resourceVersion` in it is a precondition.
    pub(crate) async fn patch(&self, path: &str, patch: &Value) -> Result<Option<Value>> {
        unless_absent(self.write(Method::PATCH, path, MERGE_PATCH, patch).await)
    }

    /// Merges `status` into the status of `object`; a null field is removed. Nothing is written if the object is
    /// gone, and a new object of the same name refuses the write.
    pub(crate) async fn patch_status(&self, resource: &Resource, object: &Value, status: Value) -> Result<()> {
        let patch = json!({"metadata": {"uid": object["metadata"]["uid"]}, "status": status});
        self.patch(&format!("{}/status", resource.path_of(object)), &patch).await.map(drop)
    }

    /// Lets `change` edit the status of `object`, and stores the result if it differs. If another writer came first,
    /// `change` is given the newer status. Nothing is written if the object is gone or has been replaced.
    pub(crate) async fn update_status(
        &self,
        resource: &Resource,
        object: &Value,
        change: impl Fn(&mut Value),
    ) -> Result<()> {
        let path = resource.path_of(object);
        let mut stored = object.clone();
        loop {
            let before = stored["status"].clone();
            change(&mut stored["status"]);
            if stored["status"] == before {
                return Ok(());
            }
            match unless_absent(self.write(Method::PUT, &format!("{path}/status"), JSON, &stored).await) {
                Err(error) if has_code(&error, 409) => {}
                outcome => return outcome.map(drop),
            }
            match self.get(&path).await? {
                Some(newer) if newer["metadata"]["uid"] == object["metadata"]["uid"] => stored = newer,
                _ => return Ok(()),
            }
        }
    }

    /// Deletes an object, and what it owns in the background. An absent object is no error.
    pub(crate) async fn delete(&self, path: &str) -> Result<()> {
        let options = json!({"propagationPolicy": "Background"});
        unless_absent(self.send(Method::DELETE, path, Some((JSON, &options))).await).map(drop)
    }

    /// The preferred version of every API group, such as `v1` and `apps/v1`.
    pub(crate) async fn api_versions(&self) -> Result<Vec<String>> {
        let served = self.send(Method::GET, "/apis", None).await?;
        let groups = items(&served["groups"]).iter().map(|group| text_at(group, "/preferredVersion/groupVersion"));
        Ok(std::iter::once("v1").chain(groups).map(str::to_owned).collect())
    }

    /// The kinds of one group version that can be listed. There are none if it is not served.
    pub(crate) async fn resources(&self, api_version: &str) -> Result<Vec<Resource>> {
        let served = self.get(&root(api_version)).await?.unwrap_or_default();
        let listable = items(&served["resources"]).iter().filter(|one| items(&one["verbs"]).contains(&json!("list")));
        let resources = listable.map(|one| Resource {
            api_version: api_version.to_owned().into(),
            kind: text_at(one, "/kind").to_owned().into(),
            plural: text_at(one, "/name").to_owned().into(),
        });
        Ok(resources.collect())
    }
}

fn unless_absent(answer: Result<Value>) -> Result<Option<Value>> {
    match answer {
        Err(error) if has_code(&error, 404) => Ok(None),
        other => other.map(Some),
    }
}
