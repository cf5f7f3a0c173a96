//! Waits for the scanner's container to end, and uploads its result whatever its exit code.

use super::store;
use crate::shared::{Client, Resource, items, pod_name};
use anyhow::{Context, Result};
use std::{path::PathBuf, time::Duration};

const PODS: Resource = Resource::new("v1", "Pod", "pods");

#[derive(clap::Parser)]
pub(super) struct Flags {
    #[arg(long)]
    container: String,
    #[arg(long)]
    file: PathBuf,
    #[arg(long)]
    url: String,
}

pub(super) async fn run(flags: Flags) -> Result<()> {
    let client = Client::new("securecodebox-lurker")?;
    let path = PODS.path_to(client.namespace(), &pod_name());
    loop {
        // The right to read the pod may be younger than the pod.
        let pod = client.get(&path).await.inspect_err(|error| tracing::warn!("{error:#}"));
        let pod = pod.unwrap_or_default().unwrap_or_default();
        let statuses = items(&pod["status"]["containerStatuses"]);
        if statuses.iter().any(|one| one["name"] == *flags.container && one["state"]["terminated"].is_object()) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    let result = std::fs::read(&flags.file).with_context(|| format!("reading {}", flags.file.display()))?;
    store::send(store::http()?.put(flags.url).body(result)).await.map(drop)
}
