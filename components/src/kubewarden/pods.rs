//! Asks a server's pods what they serve.

use super::config::{REPORT_PORT, Report, Revision};
use crate::shared::{Client, Resource, conditions, name_of, text_at};
use anyhow::{Context, Result};
use serde_json::Value;

pub(super) const PODS: Resource = Resource::new("v1", "Pod", "pods");
pub(super) const SERVER_LABEL: &str = "kubewarden/policy-server";
pub(super) const VERSION_LABEL: &str = "kubewarden/config-version";

/// The pods of one server.
pub(super) struct Fleet {
    /// From each pod that a request may reach. That includes one that is being deleted and still answers.
    pub reports: Vec<Report>,
    /// Whether there are pods, and all are ready and have the newest configuration.
    pub is_rolled_out: bool,
}

impl Fleet {
    pub(super) async fn ask(client: &Client, http: &reqwest::Client, server: &str, version: &str) -> Result<Self> {
        let pods = client.list_labelled(&PODS, client.namespace(), &format!("{SERVER_LABEL}={server}")).await?;
        let is_leaving = |pod: &Value| !pod["metadata"]["deletionTimestamp"].is_null();
        let mut reports = Vec::new();
        for pod in pods.iter().filter(|pod| conditions::is_true(pod, "Ready")) {
            match report_of(http, pod).await {
                Err(_) if is_leaving(pod) => {}
                report => reports.push(report.with_context(|| format!("asking pod {}", name_of(pod)))?),
            }
        }
        let is_current = |pod: &Value| {
            conditions::is_true(pod, "Ready") && !is_leaving(pod) && pod["metadata"]["labels"][VERSION_LABEL] == version
        };
        Ok(Self { reports, is_rolled_out: !pods.is_empty() && pods.iter().all(is_current) })
    }

    /// What each pod serves for a policy. It is empty unless all of them serve some revision of it.
    pub(super) fn serving(&self, id: &str, wanted: &Revision) -> Vec<&Revision> {
        let each =
            self.reports.iter().map(|report| report.get(id)?.serving.as_ref().filter(|one| one.uid == wanted.uid));
        each.collect::<Option<_>>().unwrap_or_default()
    }

    /// Why a pod could not load this revision.
    pub(super) fn error(&self, id: &str, wanted: &Revision) -> Option<&str> {
        self.reports.iter().find_map(|report| report.get(id).filter(|one| one.tried == *wanted)?.error.as_deref())
    }
}

async fn report_of(http: &reqwest::Client, pod: &Value) -> Result<Report> {
    let address = std::net::SocketAddr::new(text_at(pod, "/status/podIP").parse()?, REPORT_PORT);
    let request = http.get(format!("http://{address}/policies")).timeout(std::time::Duration::from_secs(3));
    Ok(request.send().await?.error_for_status()?.json().await?)
}
