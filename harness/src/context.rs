//! What a step, a fault or a probe is given to work with.

use crate::{
    api::Api,
    cluster::Cluster,
    install::{Installed, Ledger},
};
use serde_json::Value;
use std::{path::PathBuf, sync::Arc, time::Duration};

pub(crate) type Note = Arc<dyn Fn(&str, Value) + Send + Sync>;

/// A running scenario's cluster and namespace.
#[derive(Clone)]
pub(crate) struct Context {
    pub cluster: Arc<Cluster>,
    /// Its default namespace is the scenario's own.
    pub api: Api,
    /// When that namespace was made, by the cluster's clock.
    pub began: jiff::Timestamp,
    /// The image that holds this program, already loaded.
    pub workload: String,
    pub time_scale: f64,
    /// What the run has made, and so must remove.
    pub ledger: Ledger,
    pub installed: Installed,
    /// The port forwards of probes, by pod, port and containers.
    pub forwards: Arc<tokio::sync::Mutex<std::collections::HashMap<String, Arc<crate::probe::Forward>>>>,
    pub logs: Arc<crate::probe::Followed>,
    /// How many of the run's `pause` faults are in force.
    pub paused: Arc<std::sync::atomic::AtomicUsize>,
    /// Where the evidence goes.
    pub folder: PathBuf,
    /// Adds a line of evidence to the history: a topic and any JSON. It is shown in reports and never judged.
    pub note: Note,
}

impl Context {
    /// The scenario's own namespace.
    pub(crate) fn namespace(&self) -> &str {
        self.api.namespace()
    }

    /// A deadline multiplied by `--time-scale`.
    pub(crate) fn scaled(&self, deadline: Duration) -> Duration {
        deadline.mul_f64(self.time_scale)
    }
}
