//! The sandbox backend: real Kubernetes in an unprivileged user namespace.
//!
//! The harness starts a detached supervisor, which makes the namespaces and outlives nothing that is in them. Inside,
//! an agent relays the API server's port and starts whatever the harness tells it to over a Unix socket.

mod agent;
mod boot;
mod certificates;
mod containerd;
mod control;
mod host;
mod layout;
#[cfg_attr(not(target_os = "linux"), path = "no_namespaces.rs")]
mod namespaces;
mod services;
mod supervisor;

pub(super) use layout::LIBRARIES;
pub(crate) use supervisor::supervise;

use super::{
    Backend, Cluster, Options, Record, Shape, Spec,
    driver::{Driver, Finding},
    packages::Package,
    version,
};
use crate::{Error, Result, image, image::Archive, text};
use async_trait::async_trait;
use control::Control;
use std::{fs, path::Path};

pub(super) struct Sandbox;

/// The Kubernetes versions that the sandbox can run, oldest first.
pub(crate) fn versions() -> Vec<&'static str> {
    Package::versions("kubernetes-server")
}

#[async_trait]
impl Driver for Sandbox {
    async fn spec(&self, options: &Options, shape: &Shape) -> Result<Spec> {
        let kubernetes = version::among(version::wanted(options, shape), &versions(), "the sandbox")?;
        Ok(Spec::new(Backend::Sandbox, kubernetes, shape))
    }

    async fn start(&self, record: &Record, _options: &Options, program: &Path) -> Result<()> {
        boot::start(record, program).await
    }

    fn failure(&self, record: &Record) -> Option<Error> {
        let logs = record.folder.join(layout::LOGS);
        if let Ok(ended) = fs::read_to_string(logs.join(layout::FAILURE)) {
            let (service, how) = ended.split_once(' ').unwrap_or((&ended, ""));
            let log = last_lines(&logs.join(format!("{service}.log")));
            return Some(host::explained(format!("{service} ended in the sandbox ({how}); its log ends:{log}")));
        }
        supervisor::running(record).filter(|process| !process.is_alive()).map(|_| {
            host::explained(format!("the sandbox ended:{}", last_lines(&record.folder.join(layout::SUPERVISOR_LOG))))
        })
    }

    fn first_process(&self, record: &Record) -> Option<u32> {
        supervisor::running(record).map(|process| process.id)
    }

    async fn stop(&self, record: &Record) -> Result<()> {
        supervisor::stop(record).await
    }

    async fn load(&self, cluster: &Cluster, archive: &Archive) -> Result<Vec<String>> {
        boot::import(&cluster.record, archive).await?;
        Ok(archive.images.iter().map(|image| image.name.clone()).collect())
    }

    async fn pull(&self, cluster: &Cluster, reference: &str) -> Result<String> {
        Ok(self.load(cluster, &image::pull(reference).await?).await?.remove(0))
    }

    async fn restart_api_server(&self, cluster: &Cluster) -> Result<()> {
        Control::of(&cluster.record).restart("kube-apiserver").await
    }

    async fn on_node(&self, cluster: &Cluster, _node: &str, command: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Control::of(&cluster.record).run(command, input).await
    }

    async fn collect_logs(&self, record: &Record, folder: &Path) {
        for log in fs::read_dir(record.folder.join(layout::LOGS)).into_iter().flatten().flatten() {
            let _ = fs::copy(log.path(), folder.join(log.file_name()));
        }
    }

    async fn examine(&self, options: &Options, program: &Path) -> Vec<Finding> {
        host::examine(self.spec(options, &Shape::default()).await, program).await
    }
}

fn last_lines(log: &Path) -> String {
    let log = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(6)..].iter().map(|line| format!("\n  {}", text::clipped(line, 400))).collect()
}
