//! Starts a sandbox, step by step.

use super::{certificates::Keys, containerd, control::Control, host, layout, services, supervisor};
use crate::{
    Result,
    cluster::{Record, Spec, folders, health, packages::Package},
    error::Doing,
    image::{self, Archive},
    progress,
};
use futures::future::try_join_all;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// Each package with the programs that are taken from it.
const PROGRAMS: [(&str, &[&str]); 7] = [
    ("kubernetes-server", &["bin/kube-apiserver", "bin/kube-controller-manager", "bin/kube-scheduler"]),
    ("kubernetes-node", &["bin/kubelet", "bin/kube-proxy"]),
    ("etcd", &["bin/etcd"]),
    ("coredns", &["bin/coredns"]),
    ("runc", &["bin"]),
    ("libseccomp", &["lib/libseccomp.so.2"]),
    ("cni-plugins", &["lib/cni"]),
];

pub(super) fn packages(spec: &Spec) -> Result<Vec<Package<'static>>> {
    let pinned = |name: &str| Package::pinned(name, name.starts_with("kubernetes").then_some(&spec.kubernetes));
    PROGRAMS.iter().map(|(name, _)| pinned(name)).collect()
}

/// Fetches what is missing, and gives the host's path for each place inside.
async fn mounts(record: &Record, program: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let fetched = try_join_all(packages(&record.spec)?.into_iter().map(Package::fetch));
    let (fetched, runtime) = tokio::try_join!(fetched, containerd::find())?;
    let mut mounts = BTreeMap::from([
        ("bin/kwitness".into(), program.into()),
        (layout::LOGS.into(), record.folder.join(layout::LOGS)),
    ]);
    for (folder, (_, paths)) in fetched.iter().zip(PROGRAMS) {
        // runc runs itself from an overlay of its folder, through which a file that is mounted alone cannot be seen.
        mounts.extend(paths.iter().map(|&path| (if path == "bin" { "runc" } else { path }.into(), folder.join(path))));
    }
    mounts.extend(containerd::PROGRAMS.map(|name| (format!("bin/{name}"), runtime.join(name))));
    Ok(mounts)
}

pub(super) async fn start(record: &Record, program: &Path) -> Result<()> {
    let spec = &record.spec;
    host::check(spec, program).await?;
    let (mounts, pause) = tokio::try_join!(mounts(record, program), image::packed(program))?;
    let _stage = progress::stage(format!("starting Kubernetes {} in a sandbox", spec.kubernetes));
    folders::write_private(&record.folder.join(layout::MOUNTS), serde_json::to_vec(&mounts).doing("list programs")?)?;
    let keys = Keys::generate().doing("make the cluster's keys")?;
    let port = supervisor::launch(record, program)?;
    folders::write_private(&record.kubeconfig(), keys.kubeconfig(&record.name, "admin", &format!("127.0.0.1:{port}")))?;

    let control = Control::of(record);
    let network = control.run(&["sh"], services::network(spec).as_bytes()).await;
    network.map_err(|error| host::explained(error.to_string()))?;
    let mut files = services::files(spec, &pause.images[0].name);
    files.extend(keys.0.iter().map(|(name, content)| (name.as_str(), content.clone())));
    files.push(("kubeconfig", keys.kubeconfig("sandbox", "system", layout::API_SERVER)));
    files.push(("spec.json", container_spec(&control).await?));
    try_join_all(files.iter().map(|(path, content)| control.write(path, content))).await?;
    control.run(&["chmod", "u+x", services::RUNTIME], &[][..]).await?;

    for service in services::first(spec) {
        control.start(service).await?;
    }
    let runtime = async {
        let answers = async || control.run(&["test", "-S", "/run/containerd/containerd.sock"], &[][..]).await;
        health::until(record, "containerd to start", answers).await?;
        import(record, &pause).await
    };
    // The kubelet is the slowest to start, and can do without what the API server sets up in its last second.
    tokio::try_join!(runtime, health::api_server(record, "/api/v1/nodes"))?;
    control.start(services::kubelet_command(spec)).await?;
    health::api_server(record, "/readyz").await?;
    for service in services::second(spec) {
        control.start(service).await?;
    }
    Ok(())
}

/// containerd's defaults for a container, less the resource limits that a user namespace may not raise.
async fn container_spec(control: &Control<'_>) -> Result<String> {
    let printed = control.run(&["ctr", "oci", "spec"], &[][..]).await?;
    let mut spec: Value = serde_json::from_slice(&printed).doing("read containerd's default container")?;
    spec["process"].as_object_mut().and_then(|process| process.remove("rlimits"));
    Ok(spec.to_string())
}

/// Streams `archive` into the sandbox's containerd, unless each of its names already means that image there.
pub(super) async fn import(record: &Record, archive: &Archive) -> Result<()> {
    crate::cluster::loaded::once(record, archive, async {
        let file = tokio::fs::File::open(&archive.path).await.doing(format!("open {}", archive.path.display()))?;
        let imported = Control::of(record).run(&["ctr", "--namespace", "k8s.io", "images", "import", "-"], file).await;
        imported.map(drop).map_err(|error| host::explained(error.to_string()))
    })
    .await
}
