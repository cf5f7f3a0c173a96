//! Takes a cluster back to how it was when it started, which is much quicker than starting another.

use super::{Cluster, RUN_NAMESPACE, Record, folders};
use crate::{
    Error, Result,
    api::{Api, JSON, MERGE_PATCH, Resource, few_at_once, items, text_at},
    error::Doing,
};
use futures::future::try_join_all;
use http::Method;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

const SYSTEM: [&str; 5] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm"];

/// Whether a field manager is one of Kubernetes' own programs.
fn is_system(manager: &str) -> bool {
    SYSTEM.contains(&manager) || manager.starts_with("api-priority-and-fairness-")
}

/// For each object that a new cluster holds, by UID, who has written it.
type Baseline = BTreeMap<String, BTreeSet<String>>;

struct Found {
    resource: Resource,
    object: Value,
}

impl Found {
    fn text(&self, field: &str) -> &str {
        self.object["metadata"][field].as_str().unwrap_or_default()
    }

    fn path(&self) -> String {
        self.resource.path_of(self.text("namespace"), self.text("name"))
    }

    fn managed_fields(&self) -> &[Value] {
        items(&self.object["metadata"]["managedFields"])
    }

    /// Its writers other than Kubernetes itself.
    fn writers(&self) -> BTreeSet<String> {
        let writers = self.managed_fields().iter().map(|entry| text_at(entry, "/manager"));
        writers.filter(|writer| !is_system(writer)).map(Into::into).collect()
    }

    /// Whether Kubernetes wrote it, and nobody else wrote more than its status.
    ///
    /// The API server names no writer for an object that has nothing but a name, so a lack of other writers proves nothing.
    fn is_written_by_system(&self) -> bool {
        let mut entries = self.managed_fields().iter().filter(|entry| entry["subresource"] != "status").peekable();
        entries.peek().is_some() && entries.all(|entry| is_system(text_at(entry, "/manager")))
    }

    /// Kubernetes makes and replaces some objects by itself, at times of its own choosing. `known` are the baseline's.
    fn is_kubernetes_own(&self, known: &[Found]) -> bool {
        let has = |kind: &str, name: &str| {
            known.iter().any(|one| one.resource.kind.ends_with(kind) && one.text("name") == name)
        };
        let owners = items(&self.object["metadata"]["ownerReferences"]);
        if !owners.is_empty() {
            let is_known = |owner: &Value| known.iter().any(|one| one.text("uid") == text_at(owner, "/uid"));
            return self.is_written_by_system() && owners.iter().any(is_known);
        }
        let (name, namespace) = (self.text("name"), self.text("namespace"));
        match self.resource.kind.as_str() {
            // None of these is valid with only a name.
            "APIService"
            | "IPAddress"
            | "ServiceCIDR"
            | "FlowSchema"
            | "PriorityLevelConfiguration"
            | "CertificateSigningRequest" => self.writers().is_empty(),
            // Kubernetes' own accounts are empty too. Each controller's has a binding that is named after it.
            "ServiceAccount" => {
                let is_default = name == "default" && has("Namespace", namespace);
                let is_controller =
                    namespace == "kube-system" && has("RoleBinding", &format!("system:controller:{name}"));
                (is_default || is_controller) && self.writers().is_empty()
            }
            "ConfigMap" | "Secret" | "Lease" | "Endpoints" | "EndpointSlice" => {
                self.is_written_by_system() && has("Namespace", namespace)
            }
            _ => false,
        }
    }

    /// What could block or undo the deletion of others goes first, and what holds others goes last.
    fn turn(&self) -> u8 {
        match self.resource.kind.as_str() {
            _ if self.resource.api_version.starts_with("admissionregistration.k8s.io/") => 0,
            "ClusterRoleBinding" | "RoleBinding" | "APIService" => 0,
            "Namespace" | "CustomResourceDefinition" => 2,
            _ => 1,
        }
    }
}

fn file(record: &Record) -> PathBuf {
    record.folder.join("baseline.json")
}

/// Whether the cluster ever became ready.
pub(super) fn has_baseline(record: &Record) -> bool {
    file(record).exists()
}

/// Notes what a cluster that nobody has used holds.
pub(super) async fn note_baseline(cluster: &Cluster) -> Result<()> {
    let mut baseline = Baseline::new();
    if !cluster.is_borrowed() {
        let all = everything(&cluster.api, &cluster.api.deletable().await?).await?;
        baseline.extend(all.iter().map(|found| (found.text("uid").into(), found.writers())));
    }
    folders::write_private(&file(&cluster.record), serde_json::to_vec(&baseline).doing("note the cluster's objects")?)
}

/// Removes all that was added since the baseline. Fails if anything of the baseline was changed or removed.
pub(super) async fn reset(cluster: &Cluster) -> Result<()> {
    let baseline = std::fs::read(file(&cluster.record)).doing("read the cluster's baseline")?;
    let baseline: Baseline = serde_json::from_slice(&baseline).doing("read the cluster's baseline")?;
    let began = crate::wait::Instant::now();
    let (mut sweeps, mut kinds) = (0, None);
    loop {
        // Finalizers and controllers that put things back take a few sweeps, however slow the machine is.
        sweeps += 1;
        let is_late = sweeps > 10 && began.elapsed() > cluster.record.scaled(30);
        match sweep(&cluster.api, &baseline, &mut kinds).await {
            Ok(Left::Nothing) => return Ok(()),
            Ok(Left::Damage(what)) => return Err(Error::setup(what)),
            Ok(Left::Stray(path)) if is_late => return Err(Error::setup(format!("{path} remains"))),
            Err(error) if is_late => return Err(error),
            _ => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

enum Left {
    Nothing,
    Stray(String),
    Damage(String),
}

/// `kinds` carries over what the cluster serves, for as long as that cannot have changed.
async fn sweep(api: &Api, baseline: &Baseline, kinds: &mut Option<Vec<Resource>>) -> Result<Left> {
    let served = match kinds.take() {
        Some(served) => served,
        None => api.deletable().await?,
    };
    let (known, new): (Vec<_>, Vec<_>) =
        everything(api, &served).await?.into_iter().partition(|found| baseline.contains_key(found.text("uid")));
    if let Some(changed) = known.iter().find(|found| !found.writers().is_subset(&baseline[found.text("uid")])) {
        return Ok(Left::Damage(format!("{} was changed", changed.path())));
    }
    if known.len() < baseline.len() {
        return Ok(Left::Damage("one of Kubernetes' own objects was deleted".into()));
    }
    let namespaces = known.iter().filter(|found| found.resource.kind == "Namespace").map(|found| found.text("name"));
    let namespaces: BTreeSet<_> = namespaces.collect();
    let strays: Vec<_> = new.iter().filter(|found| !found.is_kubernetes_own(&known)).collect();
    let brings_kinds = |found: &&Found| ["CustomResourceDefinition", "APIService"].contains(&&*found.resource.kind);
    *kinds = (!strays.iter().any(brings_kinds)).then_some(served);
    // What is refused now is met again in the next sweep.
    let take_turn =
        |turn| few_at_once(strays.iter().filter(move |found| found.turn() == turn).map(|found| remove(api, found)));
    take_turn(0).await;
    few_at_once(strays.iter().filter(|found| found.resource.kind == "Namespace").map(|found| close(api, found))).await;
    take_turn(1).await;
    take_turn(2).await;
    // An event whose namespace is gone is an orphan like any other, and an audit of the whole cluster meets it.
    let (events, _) = api.metadata("/api/v1/events").await?;
    let homes: BTreeSet<_> = events.iter().map(|event| text_at(event, "/metadata/namespace")).collect();
    let orphans: Vec<_> =
        homes.difference(&namespaces).map(|home| format!("/api/v1/namespaces/{home}/events")).collect();
    try_join_all(orphans.iter().map(|path| api.text(Method::DELETE, path, None))).await?;
    Ok(strays.iter().map(|stray| stray.path()).chain(orphans).next().map_or(Left::Nothing, Left::Stray))
}

/// Takes every finalizer off a namespace. It goes at once if its deletion has begun.
async fn release(api: &Api, path: &str, mut namespace: Value) -> Result<()> {
    (namespace["spec"], namespace["metadata"]["finalizers"]) = (json!({"finalizers": []}), Value::Null);
    api.send(Method::PUT, &format!("{path}/finalize"), Some((JSON, &namespace))).await?;
    Ok(())
}

/// Begins the deletion of a namespace, after which nothing can be put back in it.
///
/// Releasing it first keeps the namespace controller away. That empties a namespace by name, and once it has begun it
/// goes on even in a new one of that name.
async fn close(api: &Api, found: &Found) -> Result<()> {
    if found.text("deletionTimestamp").is_empty() {
        release(api, &found.path(), found.object.clone()).await?;
        api.text(Method::DELETE, &found.path(), None).await?;
    }
    Ok(())
}

/// Ends a closed namespace. One that the controller may be emptying is left to it, if its name can come again.
async fn end(api: &Api, found: &Found) -> Result<()> {
    let namespace = api.get(&found.path()).await?;
    if items(&namespace["spec"]["finalizers"]).is_empty() || found.text("name").starts_with(RUN_NAMESPACE) {
        release(api, &found.path(), namespace).await?;
    }
    Ok(())
}

async fn remove(api: &Api, found: &Found) -> Result<()> {
    let (path, kind) = (found.path(), found.resource.kind.as_str());
    if kind == "Namespace" {
        return end(api, found).await;
    }
    let now = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
    let _ = api.send(Method::DELETE, &path, Some((JSON, &now))).await;
    if kind != "CustomResourceDefinition" && !items(&found.object["metadata"]["finalizers"]).is_empty() {
        let stripped = json!({"metadata": {"finalizers": null}});
        let patched = api.send(Method::PATCH, &path, Some((MERGE_PATCH, &stripped))).await;
        // An object cannot be changed while its namespace is missing.
        if patched.is_err_and(|error| error.to_string().contains("namespaces \"")) {
            let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": found.text("namespace")}});
            api.create(&home, false).await?;
        }
    }
    Ok(())
}

/// Every object of these kinds, other than events.
async fn everything(api: &Api, kinds: &[Resource]) -> Result<Vec<Found>> {
    let list = async |resource: &Resource| -> Result<Vec<Found>> {
        let objects = match api.metadata(&resource.path("*")).await {
            Err(error) if error.is_absent() => Vec::new(),
            listed => listed?.0,
        };
        let found = |mut object: Value| {
            (object["apiVersion"], object["kind"]) =
                (resource.api_version.clone().into(), resource.kind.clone().into());
            Found { resource: resource.clone(), object }
        };
        Ok(objects.into_iter().map(found).collect())
    };
    let resources = kinds.iter().filter(|resource| resource.kind != "Event");
    let lists = few_at_once(resources.map(list)).await.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(lists.into_iter().flatten().collect())
}
