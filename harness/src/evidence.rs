//! What is saved beside a history before teardown. A part that cannot be had is left out.

use crate::{
    Context,
    api::{condition_is, container_statuses, items, pod_path, text_at, title},
    cluster::{Backend, Cluster},
    history::RanImage,
    output,
    process::PrivateFolder,
    scenario::Selection,
    secret,
    text::{clipped, file_name},
};
use futures::future::join_all;
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

pub(crate) const LOGS: &str = "logs";
pub(crate) const CLUSTER_LOGS: &str = "cluster";
/// The files of the objects and of the events.
pub(crate) const LISTS: [&str; 2] = ["objects.json", "events.json"];

const KINDS: [(&str, &str); 6] = [
    ("v1", "Pod"),
    ("v1", "Service"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "Job"),
];

/// The objects of a kind in the scenario's namespace and in those of what it installed.
async fn all(context: &Context, api_version: &str, kind: &str) -> Vec<Value> {
    let mut namespaces = context.installed.namespaces();
    namespaces.insert(context.namespace().into());
    let list =
        async |namespace: String| context.api.list(&Selection::of(api_version, kind).in_namespace(namespace)).await;
    join_all(namespaces.into_iter().map(list)).await.into_iter().flatten().flatten().collect()
}

/// The images that the run's containers have been started from so far.
pub(crate) async fn images(context: &Context) -> Vec<RanImage> {
    let mut images = BTreeSet::new();
    for pod in all(context, "v1", "Pod").await {
        let containers = || ["initContainers", "containers"].into_iter().flat_map(|list| items(&pod["spec"][list]));
        for status in container_statuses(&pod) {
            let image = containers()
                .find(|container| container["name"] == status["name"])
                .map(|found| text_at(found, "/image"));
            let digest = text_at(status, "/imageID").rsplit(['@', '/']).next().filter(|digest| !digest.is_empty());
            if let Some((image, digest)) = image.zip(digest) {
                // kind loads an archive under a made-up repository, and the kubelet then reports that digest.
                let (node, reported) = (text_at(&pod, "/spec/nodeName"), text_at(status, "/imageID"));
                let mut id = None;
                if reported.contains('@') && context.cluster.backend() == Backend::Kind {
                    let inspected =
                        context.cluster.on_node(node, &["crictl", "inspecti", reported], &[]).await.unwrap_or_default();
                    id = serde_json::from_slice::<Value>(&inspected)
                        .ok()
                        .and_then(|about| Some(about["status"]["id"].as_str()?.into()));
                }
                images.insert(RanImage { image: image.into(), digest: digest.into(), id });
            }
        }
    }
    images.into_iter().collect()
}

/// Saves the present and the previous log of each of the pod's containers, with the time of every line.
pub(crate) async fn save_logs(context: &Context, pod: &Value) {
    let folder = context.folder.join(LOGS);
    secret::learn(pod);
    for status in container_statuses(pod) {
        let container = text_at(status, "/name");
        for (previous, ending) in [(false, "log"), (true, "previous.log")] {
            let path = format!(
                "{}/log?container={container}&previous={previous}&timestamps=true&tailLines=20000",
                pod_path(pod)
            );
            if (!previous || status["restartCount"] != 0)
                && let Ok(log) = context.api.text(http::Method::GET, &path, None).await
            {
                // A StatefulSet's new pod has the name of the old one.
                let uid: String = text_at(pod, "/metadata/uid").chars().take(4).collect();
                let name = file_name(&format!("{}.{uid}.{container}.{ending}", text_at(pod, "/metadata/name")));
                let _ = tokio::task::spawn_blocking({
                    let path = folder.join(name);
                    move || output::write_log(&path, &log)
                })
                .await;
            }
        }
    }
}

/// Saves the workloads, `observed` objects, events and logs.
pub(crate) async fn collect(context: &Context, observed: Vec<Selection>) {
    let workloads = join_all(KINDS.map(|(api_version, kind)| all(context, api_version, kind)));
    let observed = join_all(observed.iter().map(|selection| context.api.list(selection)));
    let (workloads, observed, mut events, secrets) =
        tokio::join!(workloads, observed, all(context, "v1", "Event"), all(context, "v1", "Secret"));
    // A container may have printed the value of a Secret that nothing observes.
    secrets.iter().for_each(secret::learn);
    join_all(workloads[0].iter().map(|pod| save_logs(context, pod))).await;
    let mut objects: Vec<_> = observed.into_iter().flatten().chain(workloads).flatten().collect();
    let mut met = BTreeSet::new();
    objects.retain(|object| met.insert(object["metadata"]["uid"].to_string()));
    events.retain(|event| {
        text_at(event, "/metadata/creationTimestamp").parse().is_ok_and(|made: jiff::Timestamp| made >= context.began)
    });
    events.sort_by_key(|event| event["metadata"]["creationTimestamp"].to_string());
    for (name, items) in LISTS.into_iter().zip([objects, events]) {
        // `json!` would copy the items.
        let mut list = json!({"apiVersion": "v1", "kind": "List"});
        list["items"] = items.into();
        let _ = output::write_objects(&context.folder.join(name), list);
    }
}

/// Saves the logs of Kubernetes itself. They are fetched to a private place, so that the evidence never holds them raw.
pub(crate) async fn save_cluster_logs(cluster: &Cluster, folder: &Path) {
    let (Ok(private), folder) = (PrivateFolder::new(), folder.join(CLUSTER_LOGS)) else { return };
    let raw = private.path().join(CLUSTER_LOGS);
    cluster.collect_logs(&raw).await;
    let copy = move || {
        for path in files(&raw) {
            if let (Ok(log), Ok(name)) = (fs::read(&path), path.strip_prefix(&raw)) {
                let _ = output::write_log(&folder.join(name), &String::from_utf8_lossy(&log));
            }
        }
    };
    let _ = tokio::task::spawn_blocking(copy).await;
}

/// The files in and below `folder`. Links are not followed.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let of_entry = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files(&entry.path()),
        Ok(kind) if kind.is_file() => vec![entry.path()],
        _ => Vec::new(),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(of_entry).collect()
}

/// For each of the run's pods that is not ready, the latest warning about it, one to a line.
pub(crate) async fn troubles(context: &Context) -> String {
    let (pods, mut events) = tokio::join!(all(context, "v1", "Pod"), all(context, "v1", "Event"));
    events.sort_by_key(|event| {
        (event["lastTimestamp"].to_string(), event["reason"] != "BackOff", event["message"].to_string().len())
    });
    let trouble = |pod: &Value| {
        let is_about =
            |event: &&Value| event["type"] == "Warning" && event["involvedObject"]["uid"] == pod["metadata"]["uid"];
        Some(format!(
            "\n  {} is not ready: {}",
            title(pod),
            clipped(text_at(events.iter().rfind(is_about)?, "/message"), 300)
        ))
    };
    pods.iter().filter(|pod| !condition_is(pod, "Ready", "True")).filter_map(trouble).take(3).collect()
}
