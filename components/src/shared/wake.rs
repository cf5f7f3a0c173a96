//! Level-triggered control loops: watches only say that something changed, and each pass reads what it needs.

use super::{Client, Resource};
use anyhow::Result;
use axum::http::Request;
use futures::{AsyncBufReadExt, TryStreamExt};
use std::{sync::Arc, time::Duration};
use tokio::{sync::Notify, task::AbortHandle, time::sleep};

const RETRY: Duration = Duration::from_millis(500);
/// Lets a burst of changes end, so that it costs one pass.
const SETTLE: Duration = Duration::from_millis(50);
/// Covers a watch whose connection died without a word.
const RESYNC: Duration = Duration::from_secs(30);

/// Wakes one control loop. Clones wake the same one, and a call made during a pass leads to another pass.
#[derive(Clone, Default)]
pub(crate) struct Wake(Arc<Notify>);

/// A watch that ends when it is dropped.
#[must_use]
pub(crate) struct Watch(AbortHandle);

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Wake {
    /// Asks for another pass.
    pub(crate) fn now(&self) {
        self.0.notify_one();
    }

    /// Asks for a pass whenever an object of this kind changes. An empty `namespace` means all of them.
    /// The kind need not be served yet.
    pub(crate) fn on(&self, client: &Client, resource: &Resource, namespace: &str) -> Watch {
        let (wake, client) = (self.clone(), client.clone());
        let path = format!("{}?watch=true&timeoutSeconds=290", resource.path(namespace));
        let task = tokio::spawn(async move {
            loop {
                match wake.follow(&client, &path).await {
                    Err(error) if !super::has_code(&error, 404) => tracing::warn!("watching {path}: {error:#}"),
                    _ => {}
                }
                sleep(RETRY).await;
            }
        });
        Watch(task.abort_handle())
    }

    async fn follow(&self, client: &Client, path: &str) -> Result<()> {
        let mut events = Box::pin(client.kube.request_stream(Request::get(path).body(Vec::new())?).await?).lines();
        // What was deleted while no watch was open gives no event.
        self.now();
        while events.try_next().await?.is_some() {
            self.now();
        }
        Ok(())
    }

    /// Takes the outcome of a pass and returns when the next is due: `loop { wake.after(pass().await).await }`.
    /// A failed pass is logged and soon tried again.
    pub(crate) async fn after(&self, pass: Result<()>) {
        if let Err(error) = pass {
            tracing::warn!("{error:#}");
            return sleep(RETRY).await;
        }
        let _ = tokio::time::timeout(RESYNC, self.0.notified()).await;
        sleep(SETTLE).await;
    }
}
