//! Starts a kind cluster, step by step.

use super::{Handle, fence};
use crate::{
    Result,
    api::{Api, items, text_at},
    cluster::{folders, handle, health},
    error::Doing,
    process, progress,
    wait::ensure,
};
use kube::config::Kubeconfig;
use sha2::{Digest, Sha256};
use std::{os::unix::process::CommandExt, path::Path, process::Stdio};

const PROXIES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

pub(super) async fn start(cluster: &Handle<'_>, program: &Path) -> Result<()> {
    let Handle { record, settings } = cluster;
    leave_reaper(&record.name, program)?;
    let mut kind = cluster.kind(&["create", "cluster"]).await?;
    let stage = progress::stage(format!("starting kind with {}", text_at(&settings.config, "/nodes/0/image")));
    // It outlives a cluster that fails, so that the command shown can be run again.
    let text = format!("{:#}", settings.config);
    let config = folders::cache()?.join(format!("kind-{}.yaml", &hex::encode(Sha256::digest(&text))[..12]));
    folders::write_private(&config, text)?;
    kind.arg("--config").arg(&config).arg("--kubeconfig").arg(record.kubeconfig());
    if !settings.allows_egress {
        // kind would hand them to the nodes, which cannot reach a proxy.
        PROXIES.into_iter().fold(&mut kind, |kind, proxy| kind.env_remove(proxy));
    }
    // It may have to pull the node image first.
    process::output(&mut kind, record.scaled(900)).await?;
    drop(stage);
    aim_kubeconfig(cluster)?;
    fence::raise(cluster).await?;
    let _stage = progress::stage("waiting for the cluster's DNS");
    let api = Api::new(handle::config(record).await?, record.scaled(20))?;
    let add_ons_run = async || {
        let deployments = api.get("/apis/apps/v1/namespaces/kube-system/deployments").await?;
        items(&deployments["items"]).iter().try_for_each(|one| {
            let is_up = one["status"]["readyReplicas"].as_u64() >= one["spec"]["replicas"].as_u64().min(Some(1));
            ensure(is_up, format_args!("{} has no ready pod", text_at(one, "/metadata/name")))
        })
    };
    health::until(record, "the cluster's own pods", add_ons_run).await
}

/// Starts the process that ends the cluster when its owner ends, however that happens.
fn leave_reaper(name: &str, program: &Path) -> Result<()> {
    let mut reaper = std::process::Command::new(program);
    reaper.args(["cluster", "reap", name]).process_group(0);
    reaper.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    tokio::process::Command::from(reaper).spawn().map(drop).doing(format!("run {}", program.display()))
}

/// kind writes the address that the API server listens on, which may be all of another machine's.
fn aim_kubeconfig(cluster: &Handle<'_>) -> Result<()> {
    let path = cluster.record.kubeconfig();
    let mut file = Kubeconfig::read_from(&path).doing("read kind's kubeconfig")?;
    let host = cluster.settings.engine.reach(cluster.settings.listens_on());
    for entry in file.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        let port = entry.server.as_deref().and_then(|server| server.rsplit(':').next()).unwrap_or_default();
        entry.server = Some(format!("https://{host}:{port}"));
        entry.tls_server_name = Some("localhost".into());
    }
    folders::write_private(&path, serde_json::to_vec_pretty(&file).doing("write the kubeconfig")?)
}
