//! A running cluster, as its users see it.

use super::{Backend, Container, Neighbour, Options, Record, driver};
use crate::{
    Result,
    api::{Api, text_at},
    error::Doing,
    image::Archive,
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use std::path::{Path, PathBuf};

/// A running cluster of any backend.
pub(crate) struct Cluster {
    pub(super) record: Record,
    /// The options of the run that holds the lease, which need not be the run that started the cluster.
    pub(super) options: Options,
    pub(super) api: Api,
    kubernetes: String,
    kubeconfig: PathBuf,
    config: kube::Config,
}

/// The administrator's access to a cluster. A proxy is used only for one that is somebody else's.
pub(super) async fn config(record: &Record) -> Result<kube::Config> {
    let reading = format!("read {}", record.kubeconfig().display());
    let file = Kubeconfig::read_from(record.kubeconfig()).doing(&reading)?;
    let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.doing(reading)?;
    if !driver::of(record.spec.backend).is_borrowed() {
        config.proxy_url = None;
    }
    Ok(config)
}

impl Cluster {
    /// Reads the cluster's kubeconfig and asks the API server for its version.
    pub(super) async fn connect(record: &Record, options: &Options) -> Result<Self> {
        let (kubeconfig, config) = (record.kubeconfig(), config(record).await?);
        let api = Api::new(config.clone(), record.scaled(20))?;
        let version = api.get("/version").await?;
        let kubernetes = text_at(&version, "/gitVersion").trim_start_matches('v');
        let kubernetes = kubernetes.split(['-', '+']).next().unwrap_or_default().to_owned();
        Ok(Self { record: record.clone(), options: options.clone(), api, kubernetes, kubeconfig, config })
    }

    /// The name that `kwitness cluster` knows it by.
    pub(crate) fn name(&self) -> &str {
        &self.record.name
    }

    /// The file for the ledger of the run that has this namespace.
    pub(crate) fn ledger_file(&self, namespace: &str) -> PathBuf {
        self.record.folder.join(format!("{namespace}.ledger"))
    }

    /// Fails if `what` would disturb all of somebody else's cluster without leave.
    pub(crate) fn permit_cluster_wide(&self, what: &str) -> Result<()> {
        if !self.is_borrowed() || self.options.allow_cluster_wide {
            return Ok(());
        }
        Err(crate::Error::setup(format!("refusing to {what}: it reaches beyond this run on an existing cluster"))
            .hint("pass --allow-cluster-wide if the cluster is yours to disturb"))
    }

    /// Whether the cluster is somebody else's.
    pub(crate) fn is_borrowed(&self) -> bool {
        driver::of(self.backend()).is_borrowed()
    }

    /// Returns when the backend knows that the cluster has failed.
    pub(crate) async fn failure(&self) -> crate::Error {
        super::health::failure(&self.record).await
    }

    /// The process from which all of the cluster's descend, if they run on this machine and can be seen.
    pub(crate) fn first_process(&self) -> Option<u32> {
        driver::of(self.backend()).first_process(&self.record)
    }

    /// Never [`Backend::Auto`].
    pub(crate) fn backend(&self) -> Backend {
        self.record.spec.backend
    }

    /// The API server's version, such as `1.33.4`.
    pub(crate) fn kubernetes(&self) -> &str {
        &self.kubernetes
    }

    /// A kubeconfig of kwitness's own whose current context is this cluster.
    pub(crate) fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Administrator access, bypassing any proxy where the cluster is local.
    pub(crate) fn config(&self) -> kube::Config {
        self.config.clone()
    }

    /// Makes the archive's images available to pods. Gives, for each of its names in order, the name that pods must use.
    pub(crate) async fn load(&self, archive: &Archive) -> Result<Vec<String>> {
        driver::of(self.backend()).load(self, archive).await
    }

    /// Makes an image that is given by name available to pods, and gives the name that they must use.
    pub(crate) async fn pull(&self, reference: &str) -> Result<String> {
        driver::of(self.backend()).pull(self, reference).await
    }

    /// Starts a container that pods and this machine can reach. Gives nothing if the backend has no place for one.
    pub(crate) async fn start_beside(&self, container: &Container<'_>) -> Result<Option<Neighbour>> {
        driver::of(self.backend()).start_beside(self, container).await
    }

    /// Removes such a container.
    pub(crate) async fn stop_beside(&self, neighbour: &Neighbour) -> Result<()> {
        driver::of(self.backend()).stop_beside(self, neighbour).await
    }

    /// Kills the API server's process and has it started again. Returns once the old process is gone.
    pub(crate) async fn restart_api_server(&self) -> Result<()> {
        driver::of(self.backend()).restart_api_server(self).await
    }

    /// Runs a program as the node's root, in the node's namespaces, and gives its standard output.
    /// The `existing` backend refuses.
    pub(crate) async fn on_node(&self, node: &str, command: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        driver::of(self.backend()).on_node(self, node, command, input).await
    }

    /// Copies the logs of the cluster's own programs into `folder`, as far as they can be had.
    pub(crate) async fn collect_logs(&self, folder: &Path) {
        if std::fs::create_dir_all(folder).is_ok() {
            driver::of(self.backend()).collect_logs(&self.record, folder).await;
        }
    }
}
