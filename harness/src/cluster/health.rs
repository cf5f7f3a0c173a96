//! Waits for a cluster to be able to run pods, and tells whether it still can.

use super::{Record, driver, handle};
use crate::wait;
use crate::{
    Error, Result,
    api::{Api, condition_is, items},
};
use std::time::Duration;

/// Asks until the answer is not an error. The last error is part of the message if time runs out.
pub(super) async fn until<T, F: Future<Output = Result<T>>>(
    record: &Record,
    what: &str,
    ask: impl Fn() -> F,
) -> Result<T> {
    wait::until(record.scaled(120), what, ask)
        .await
        .map_err(|error| error.or_hint("on a slow machine, raise --time-scale"))
}

/// Returns when the backend knows that the cluster has failed.
pub(super) async fn failure(record: &Record) -> Error {
    loop {
        if let Some(error) = driver::of(record.spec.backend).failure(record) {
            return error;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Waits until the API server answers at `path`.
pub(super) async fn api_server(record: &Record, path: &str) -> Result<()> {
    let api = Api::new(handle::config(record).await?, record.scaled(20))?;
    until(record, "the API server to be ready", async || Ok(api.text(http::Method::GET, path, None).await?)).await?;
    Ok(())
}

/// Fails unless every node takes pods, and the controllers that a new pod depends on have begun their work.
pub(super) async fn runs_pods(api: &Api) -> Result<()> {
    let nodes = api.get("/api/v1/nodes").await?;
    let nodes = items(&nodes["items"]);
    let is_unready =
        |taint: &serde_json::Value| taint["key"].as_str().is_some_and(|key| key.starts_with("node.kubernetes.io/"));
    let takes_pods =
        |node| condition_is(node, "Ready", "True") && !items(&node["spec"]["taints"]).iter().any(is_unready);
    if nodes.is_empty() || !nodes.iter().all(takes_pods) {
        return Err(Error::setup("a node is not ready"));
    }
    api.get("/api/v1/namespaces/default/serviceaccounts/default").await?;
    api.get("/api/v1/namespaces/default/configmaps/kube-root-ca.crt").await?;
    Ok(())
}
