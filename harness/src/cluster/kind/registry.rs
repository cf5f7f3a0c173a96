//! An OCI registry beside a kind cluster, which its nodes pull from.

use super::{Handle, beside};
use crate::{
    Result,
    cluster::{folders, health, lock::Lock},
    download,
    error::Doing,
    image::{self, Archive},
    progress,
};
use testcontainers::GenericImage;

const REGISTRY_PORT: u16 = 5000;
/// The file in the cluster's folder that holds the registry's address as this machine reaches it.
const REGISTRY_ADDRESS: &str = "registry";

fn registry_name(cluster: &Handle<'_>) -> String {
    format!("{}-registry", cluster.record.name)
}

/// Starts an OCI registry and has the nodes trust it. Gives its address as this machine reaches it.
async fn start_registry(cluster: &Handle<'_>, published: u16) -> Result<String> {
    let (_stage, name) = (progress::stage("starting the local registry"), registry_name(cluster));
    let address = beside::start(cluster, &name, GenericImage::new("registry", "2").into(), REGISTRY_PORT, published)
        .await?
        .address;
    let (client, url) = (download::direct_client()?, format!("http://{address}/v2/"));
    let answers = async || client.get(&url).send().await.and_then(reqwest::Response::error_for_status).doing("ask it");
    health::until(cluster.record, "the local registry", answers).await?;
    let folder = format!("/etc/containerd/certs.d/{name}:{REGISTRY_PORT}");
    let hosts = format!("[host.\"http://{name}:{REGISTRY_PORT}\"]\n");
    for node in cluster.nodes().await? {
        let write = ["sh", "-c", r#"mkdir -p "$0" && cat >"$0/hosts.toml""#, &folder];
        cluster.exec(&node, &write, hosts.as_bytes()).await?;
    }
    Ok(address)
}

/// Puts the archive's images in the registry, which is started on first use. Gives the names that the nodes pull.
pub(super) async fn publish(cluster: &Handle<'_>, published: u16, archive: &Archive) -> Result<Vec<String>> {
    let file = cluster.record.folder.join(REGISTRY_ADDRESS);
    let _lock = Lock::wait(&file.with_extension("lock")).await?;
    if !file.exists() {
        folders::write_private(&file, start_registry(cluster, published).await?)?;
    }
    let address = std::fs::read_to_string(file).doing("find the registry")?;
    let pushed = image::push(archive, image::Destination::local(&address)?).await?;
    Ok(pushed.iter().map(|path| format!("{}:{REGISTRY_PORT}/{path}", registry_name(cluster))).collect())
}
