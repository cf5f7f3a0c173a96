//! What a watch asks of the API server.

use crate::{
    api::{Api, ApiError, ApiResult, query},
    scenario::Selection,
};
use futures::{StreamExt, stream::BoxStream};
use kube::api::WatchEvent;
use serde_json::Value;

/// Objects, and the resource version at which they stood so.
pub(crate) type Listed = (Vec<Value>, String);
pub(crate) type Events = BoxStream<'static, ApiResult<WatchEvent<Value>>>;

/// The objects of one selection.
pub(crate) trait Store: Clone + Send + Sync + 'static {
    /// Whether there is never more than one.
    fn is_single(&self) -> bool;

    /// As they are now, or as they were at a revision.
    fn list(&self, revision: Option<u64>) -> impl Future<Output = ApiResult<Listed>> + Send;

    /// As they are now, with nothing but their metadata. With `only_first`, the others are left out.
    fn metadata(&self, only_first: bool) -> impl Future<Output = ApiResult<Listed>> + Send;

    /// Their changes after `version`. The server ends the stream after so many `seconds`.
    fn watch(&self, version: &str, seconds: u32) -> impl Future<Output = ApiResult<Events>> + Send;
}

/// A selection in a real cluster.
#[derive(Clone)]
pub(crate) struct Selected {
    api: Api,
    selection: Selection,
}

impl Selected {
    pub(crate) fn new(api: &Api, selection: &Selection) -> Self {
        Self { api: api.clone(), selection: selection.clone() }
    }

    async fn path(&self) -> ApiResult<String> {
        Ok(format!("{}?{}", self.api.collection(&self.selection).await?, query(&self.selection)))
    }
}

impl Store for Selected {
    fn is_single(&self) -> bool {
        self.selection.is_single()
    }

    async fn list(&self, revision: Option<u64>) -> ApiResult<Listed> {
        let exactly = revision.map(|revision| format!("resourceVersion={revision}&resourceVersionMatch=Exact"));
        self.api.list_with(&self.selection, &exactly.unwrap_or_default()).await
    }

    async fn metadata(&self, only_first: bool) -> ApiResult<Listed> {
        self.api.metadata(&(self.path().await? + if only_first { "&limit=1" } else { "" })).await
    }

    async fn watch(&self, version: &str, seconds: u32) -> ApiResult<Events> {
        let path = self.path().await?;
        let path =
            format!("{path}&watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={version}");
        let request =
            http::Request::get(path).body(Vec::new()).map_err(|error| ApiError::Unanswered(error.to_string()))?;
        Ok(self.api.client().request_events::<Value>(request).await?.map(|event| Ok(event?)).boxed())
    }
}
