//! What the pool asks of a backend.
//!
//! A driver holds no state. All that is known of a cluster is in its [`Record`] and its folder, because the process
//! that starts a cluster is often not the one that uses it or the one that stops it.

use super::{Backend, Cluster, Container, Neighbour, Options, Record, Shape, Spec, existing, kind, sandbox};
use crate::{Error, Result, image::Archive, progress};
use async_trait::async_trait;
use std::path::Path;
use tokio::sync::OnceCell;

/// One backend. The pool calls `spec`, makes the record and its folder, and calls `start`. It calls `stop` on whatever
/// is unhealthy, half started, idle or left by a dead owner, and then removes the folder.
#[async_trait]
pub(super) trait Driver: Sync {
    /// Checks the request and settles the exact version, quickly. Clusters with equal specs are interchangeable.
    async fn spec(&self, options: &Options, shape: &Shape) -> Result<Spec>;

    /// Starts the cluster and writes `record.kubeconfig()`. The pool then waits until pods can run.
    async fn start(&self, record: &Record, options: &Options, program: &Path) -> Result<()>;

    /// Why the cluster can no longer work, if that can be told without asking its API server. It is polled, so it
    /// must be cheap.
    fn failure(&self, _record: &Record) -> Option<Error> {
        None
    }

    /// Ends the cluster and all that was made beside it, at whatever point `start` had got to, and waits until it is
    /// gone. Stopping what is already gone succeeds.
    async fn stop(&self, record: &Record) -> Result<()>;

    /// Whether the cluster is somebody else's. The pool then never resets it, and leases wait for their turn.
    fn is_borrowed(&self) -> bool {
        false
    }

    /// See [`Cluster::first_process`].
    fn first_process(&self, _record: &Record) -> Option<u32> {
        None
    }

    /// See [`Cluster::load`].
    async fn load(&self, cluster: &Cluster, archive: &Archive) -> Result<Vec<String>>;

    /// See [`Cluster::pull`].
    async fn pull(&self, cluster: &Cluster, reference: &str) -> Result<String>;

    /// See [`Cluster::start_beside`].
    async fn start_beside(&self, _cluster: &Cluster, _container: &Container<'_>) -> Result<Option<Neighbour>> {
        Ok(None)
    }

    /// See [`Cluster::stop_beside`].
    async fn stop_beside(&self, _cluster: &Cluster, _neighbour: &Neighbour) -> Result<()> {
        Ok(())
    }

    /// See [`Cluster::restart_api_server`].
    async fn restart_api_server(&self, cluster: &Cluster) -> Result<()>;

    /// See [`Cluster::on_node`].
    async fn on_node(&self, cluster: &Cluster, node: &str, command: &[&str], input: &[u8]) -> Result<Vec<u8>>;

    /// See [`Cluster::collect_logs`]. `folder` exists.
    async fn collect_logs(&self, record: &Record, folder: &Path);

    /// What `kwitness doctor` prints for this backend. Any error among them means that no run can be made.
    async fn examine(&self, options: &Options, program: &Path) -> Vec<Finding>;
}

/// One thing that a backend needs, and either what was found or what is wrong.
pub(super) struct Finding {
    pub subject: String,
    pub state: Result<String>,
}

impl Finding {
    pub(super) fn new(subject: impl Into<String>, state: Result<String>) -> Self {
        Self { subject: subject.into(), state }
    }
}

/// The driver of a backend that [`choose`] gave.
pub(super) fn of(backend: Backend) -> &'static dyn Driver {
    match backend {
        Backend::Sandbox => &sandbox::Sandbox,
        Backend::Kind => &kind::Kind,
        Backend::Existing => &existing::Existing,
        Backend::Auto => unreachable!("no cluster's backend is auto"),
    }
}

/// The chosen backend's driver, and the cluster that it would give.
pub(super) async fn settle(options: &Options, shape: &Shape) -> Result<(&'static dyn Driver, Spec)> {
    let backend = choose(options).await;
    options.suit(backend)?;
    Ok((of(backend), of(backend).spec(options, shape).await?))
}

/// Settles `auto`, once a process, and says what it chose.
pub(super) async fn choose(options: &Options) -> Backend {
    static CHOSEN: OnceCell<Backend> = OnceCell::const_new();
    if options.backend != Backend::Auto {
        return options.backend;
    }
    let choice = async || {
        if let Some((flag, backend)) = options.backend_flags().into_iter().next() {
            progress::note(format!("using the {backend} backend, since {flag} is given"));
            backend
        } else if kind::Engine::find(options).await.is_ok() {
            progress::note("using the kind backend, since a Docker engine answers");
            Backend::Kind
        } else {
            progress::note("using the sandbox backend, since no Docker engine answers");
            Backend::Sandbox
        }
    };
    *CHOSEN.get_or_init(choice).await
}
