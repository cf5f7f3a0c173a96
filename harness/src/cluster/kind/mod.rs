//! The kind backend: the real `kind` program, on the engine that `docker` uses.

mod beside;
mod create;
mod engine;
mod fence;
mod registry;
mod settings;

pub(super) use engine::Engine;

use super::{
    Cluster, Container, Neighbour, Options, Record, Shape, Spec,
    driver::{Driver, Finding},
    folders, loaded,
    lock::Lock,
    packages::Package,
};
use crate::{
    Result,
    api::text_at,
    error::Doing,
    image::{self, Archive, ImageName},
    process, text,
};
use async_trait::async_trait;
use engine::words;
use settings::Settings;
use std::{path::Path, time::Duration};
use tokio::process::Command;

/// kind puts it on a cluster's containers, with the cluster's name.
const KIND_LABEL: &str = "io.x-k8s.kind.cluster";

/// The kubelet starts it again.
const KILL_API_SERVER: &str = r#"for id in $(grep -lsx kube-apiserver /proc/[0-9]*/comm | cut -d/ -f3); do
    kill -s KILL "$id" && echo "$id"
    while [ -e "/proc/$id" ]; do sleep 0.01; done
done"#;

pub(super) struct Kind;

/// One cluster on its engine.
struct Handle<'a> {
    record: &'a Record,
    settings: Settings,
}

impl<'a> Handle<'a> {
    fn of(record: &'a Record) -> Result<Self> {
        Ok(Self { record, settings: Settings::of(record)? })
    }

    /// The deadline of a command that moves no image.
    fn soon(&self) -> Duration {
        self.record.scaled(60)
    }

    fn docker(&self) -> Command {
        self.settings.engine.docker()
    }

    async fn kind(&self, arguments: &[&str]) -> Result<Command> {
        let mut kind = self.settings.engine.kind().await?;
        kind.env("KIND_EXPERIMENTAL_PROVIDER", "docker").args(arguments).args(["--name", &self.record.name]);
        Ok(kind)
    }

    /// The names of the containers on which `label` names this cluster.
    async fn containers(&self, label: &str) -> Result<Vec<String>> {
        let filter = format!("--filter=label={label}={}", self.record.name);
        words(self.docker().args(["ps", "--all", "--format={{.Names}}", &filter]), self.soon()).await
    }

    /// A node's name is also its container's.
    async fn nodes(&self) -> Result<Vec<String>> {
        let mut containers = self.containers(KIND_LABEL).await?;
        containers.retain(|name| !name.ends_with("-external-load-balancer"));
        Ok(containers)
    }

    async fn exec(&self, node: &str, command: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut docker = self.docker();
        process::output_with_input(docker.args(["exec", "--interactive", node]).args(command), input, self.soon()).await
    }

    /// The image of that name in the engine's own store, if it has one.
    async fn saved(&self, reference: &str) -> Result<Option<Archive>> {
        let list = ["image", "inspect", "--format={{.Id}}", reference];
        let Ok(id) = words(self.docker().args(list), self.soon()).await else { return Ok(None) };
        let path = self.record.folder.join(text::file_name(&format!("{}-{reference}", id.concat())) + ".tar");
        let _lock = Lock::wait(&self.record.folder.join("save.lock")).await?;
        if !path.exists() {
            let mut save = self.docker();
            process::output(save.args(["save", "--output"]).arg(&path).arg(reference), self.record.scaled(600)).await?;
        }
        tokio::task::spawn_blocking(move || Archive::open(&path).map(Some)).await.doing("read a saved image")?
    }
}

#[async_trait]
impl Driver for Kind {
    async fn spec(&self, options: &Options, shape: &Shape) -> Result<Spec> {
        settings::spec(options, shape).await
    }

    async fn start(&self, record: &Record, _options: &Options, program: &Path) -> Result<()> {
        create::start(&Handle::of(record)?, program).await
    }

    async fn stop(&self, record: &Record) -> Result<()> {
        let cluster = Handle::of(record)?;
        let mut delete = cluster.kind(&["delete", "cluster"]).await?;
        process::output(delete.arg("--kubeconfig").arg(record.kubeconfig()), record.scaled(120)).await?;
        beside::stop_all(&cluster).await
    }

    async fn load(&self, cluster: &Cluster, archive: &Archive) -> Result<Vec<String>> {
        let (registry_port, cluster) = (cluster.options.local_registry, Handle::of(&cluster.record)?);
        if let Some(port) = registry_port {
            return registry::publish(&cluster, port, archive).await;
        }
        let load = async {
            let mut load = cluster.kind(&["load", "image-archive"]).await?;
            process::output(load.arg(&archive.path), cluster.record.scaled(600)).await.map(drop)
        };
        loaded::once(cluster.record, archive, load).await?;
        Ok(archive.images.iter().map(|image| image.name.clone()).collect())
    }

    async fn pull(&self, cluster: &Cluster, reference: &str) -> Result<String> {
        ImageName::parse(reference)?;
        let archive = match Handle::of(&cluster.record)?.saved(reference).await? {
            Some(archive) => archive,
            None => image::pull(reference).await?,
        };
        Ok(self.load(cluster, &archive).await?.remove(0))
    }

    async fn start_beside(&self, cluster: &Cluster, container: &Container<'_>) -> Result<Option<Neighbour>> {
        beside::start_from_archive(&Handle::of(&cluster.record)?, container).await.map(Some)
    }

    async fn stop_beside(&self, cluster: &Cluster, neighbour: &Neighbour) -> Result<()> {
        beside::stop(&Handle::of(&cluster.record)?, &neighbour.name).await
    }

    async fn restart_api_server(&self, cluster: &Cluster) -> Result<()> {
        let (cluster, mut killed) = (Handle::of(&cluster.record)?, Vec::new());
        for node in cluster.nodes().await? {
            killed.extend(cluster.exec(&node, &["sh"], KILL_API_SERVER.as_bytes()).await?);
        }
        crate::wait::ensure(!killed.is_empty(), "no node runs an API server")
    }

    async fn on_node(&self, cluster: &Cluster, node: &str, command: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Handle::of(&cluster.record)?.exec(node, command, input).await
    }

    async fn collect_logs(&self, record: &Record, folder: &Path) {
        if let Ok(cluster) = Handle::of(record)
            && let Ok(mut export) = cluster.kind(&["export", "logs"]).await
        {
            let _ = process::output(export.arg(folder), cluster.soon()).await;
        }
    }

    async fn examine(&self, options: &Options, _program: &Path) -> Vec<Finding> {
        let kind = match folders::on_path("kind") {
            Some(path) => Ok(path.display().to_string()),
            None => Package::pinned("kubernetes-kind", None)
                .map(|kind| if kind.missing_bytes() == 0 { "is in the cache" } else { "will be fetched" }.into())
                .map_err(|error| error.hint("put kind on PATH")),
        };
        let engine = Engine::find(options).await.map(|engine| engine.address);
        let has_engine = engine.is_ok();
        let mut findings = vec![Finding::new("Docker engine", engine), Finding::new("kind", kind)];
        if has_engine {
            let spec = self.spec(options, &Shape::default()).await;
            let image = spec.map(|spec| text_at(&spec.settings, "/config/nodes/0/image").into());
            findings.push(Finding::new("node image", image));
        }
        findings
    }
}
