//! What the controller and the policy server tell each other. A policy's id is the name of its webhook configuration.

use crate::shared::{Resource, name_of, namespace_of, text_at};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub(super) const CONFIG_MAPS: Resource = Resource::new("v1", "ConfigMap", "configmaps");
/// Where a pod answers `/readiness` and `/policies`.
pub(super) const REPORT_PORT: u16 = 8081;

pub(super) fn id_of(policy: &Value) -> String {
    match namespace_of(policy) {
        "" => format!("clusterwide-{}", name_of(policy)),
        namespace => format!("namespaced-{namespace}-{}", name_of(policy)),
    }
}

/// The part of a policy that a server must load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Revision {
    pub uid: String,
    pub module: String,
    pub settings: Value,
    pub mode: String,
}

impl Revision {
    pub(super) fn of(policy: &Value) -> Self {
        Self {
            uid: text_at(policy, "/metadata/uid").into(),
            module: text_at(policy, "/spec/module").into(),
            settings: policy["spec"].get("settings").cloned().unwrap_or(json!({})),
            mode: text_at(policy, "/spec/mode").into(),
        }
    }
}

/// The contents of a server's ConfigMap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Config {
    /// Counts the changes to `wanted`. It labels the pods, so each change starts a rollout.
    pub version: u64,
    pub wanted: BTreeMap<String, Revision>,
    /// The last revision that all pods served. A pod falls back on it if the wanted one does not load.
    pub proven: BTreeMap<String, Revision>,
}

impl Config {
    pub(super) fn read(config_map: &Value) -> Result<Self> {
        Ok(serde_json::from_str(text_at(config_map, "/data/policies.json"))?)
    }

    pub(super) fn data(&self) -> Value {
        json!({"policies.json": json!(self).to_string()})
    }

    /// Takes the server's present policies, and forgets those that are gone.
    pub(super) fn want(&mut self, policies: &[&Value]) {
        let wanted: BTreeMap<_, _> = policies.iter().map(|policy| (id_of(policy), Revision::of(policy))).collect();
        self.proven.retain(|id, proven| wanted.get(id).is_some_and(|wanted| wanted.uid == proven.uid));
        self.version += u64::from(wanted != self.wanted);
        self.wanted = wanted;
    }
}

/// What one pod made of one policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub tried: Revision,
    /// Why `tried` did not load.
    pub error: Option<String>,
    /// What decides requests: `tried`, a fallback, or nothing.
    pub serving: Option<Revision>,
}

/// A pod's answer at `/policies`.
pub(super) type Report = BTreeMap<String, Outcome>;
