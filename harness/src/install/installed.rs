//! What a run has installed so far.

use super::{Chart, Product, UpstreamOptions, readiness::is_workload};
use crate::{api::text_at, fault::Workload, probe::s3::Store};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
};

#[derive(Default)]
pub(super) struct State {
    /// The namespace and the pod labels of each workload.
    workloads: Vec<(String, Value)>,
    controllers: Vec<Workload>,
    namespaces: BTreeSet<String>,
    pub charts: Vec<Chart>,
    pub stores: Vec<Store>,
    /// For the full name of each image that is in the cluster, the name that pods must use.
    pub images: BTreeMap<String, String>,
    /// `--image NAME=...`, for manifests.
    pub replacements: BTreeMap<String, String>,
    /// The real product and the flags that it was installed by.
    pub upstream: Option<(Arc<dyn Product>, UpstreamOptions)>,
}

/// Clones share one state.
#[derive(Clone, Default)]
pub(crate) struct Installed(Arc<Mutex<State>>);

impl Installed {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no holder panics")
    }

    pub(super) fn add(&self, objects: &[Value], default_namespace: &str) {
        let mut state = self.state();
        for workload in objects.iter().filter(|object| is_workload(object)) {
            let namespace = workload["metadata"]["namespace"].as_str().unwrap_or(default_namespace);
            let labels = workload.pointer("/spec/selector/matchLabels").unwrap_or(&workload["metadata"]["labels"]);
            let (kind, name) = (text_at(workload, "/kind"), text_at(workload, "/metadata/name").into());
            if kind != "Pod" && workload["spec"]["template"]["spec"]["automountServiceAccountToken"] != false {
                let controller = Workload { kind: Some(kind.into()), name, namespace: Some(namespace.into()) };
                if !state.controllers.contains(&controller) {
                    state.controllers.push(controller);
                }
            }
            state.namespaces.insert(namespace.into());
            state.workloads.push((namespace.into(), labels.clone()));
        }
    }

    /// The workloads that may talk to the API server.
    pub(crate) fn controllers(&self) -> Vec<Workload> {
        self.state().controllers.clone()
    }

    /// The namespaces that got workloads.
    pub(crate) fn namespaces(&self) -> BTreeSet<String> {
        self.state().namespaces.clone()
    }

    /// Whether `pod` belongs to an installed workload.
    pub(crate) fn runs(&self, pod: &Value) -> bool {
        let has =
            |labels: &serde_json::Map<_, _>| labels.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value);
        let owns = |(namespace, labels): &(String, Value)| {
            namespace == text_at(pod, "/metadata/namespace") && labels.as_object().is_some_and(has)
        };
        self.state().workloads.iter().any(owns)
    }

    /// The S3 stores.
    pub(crate) fn stores(&self) -> Vec<Store> {
        self.state().stores.clone()
    }

    /// The Helm releases, as they were last installed or upgraded.
    pub(crate) fn charts(&self) -> Vec<Chart> {
        self.state().charts.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_controller_that_an_upgrade_brings_again_is_listed_once() {
        let (installed, spec) = (Installed::default(), serde_json::json!({"selector": {"matchLabels": {"a": "b"}}}));
        let operator = serde_json::json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "op"}, "spec": spec});
        installed.add(&[operator.clone(), operator], "home");
        assert_eq!(installed.controllers().len(), 1);
    }
}
