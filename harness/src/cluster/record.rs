//! What is written down about a cluster, so that any process can use it or end it.

use super::{Backend, folders, owner::Process};
use crate::{Result, error::Doing};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

const FILE: &str = "cluster.json";

/// All that makes one cluster differ from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Spec {
    pub backend: Backend,
    /// As exact as the driver can tell before the cluster runs.
    pub kubernetes: String,
    pub feature_gates: BTreeMap<String, bool>,
    pub api_groups: Vec<String>,
    /// The driver's own settings, such as a node image or the address of an engine. It holds no secret.
    pub settings: Value,
}

impl Spec {
    pub(super) fn new(backend: Backend, kubernetes: String, shape: &super::Shape) -> Self {
        let (feature_gates, api_groups) = (shape.feature_gates.clone(), shape.api_groups.clone());
        Self { backend, kubernetes, feature_gates, api_groups, settings: Value::Null }
    }
}

/// How long a cluster lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Life {
    /// As long as its owner, who alone uses it.
    Owned,
    /// Made by `cluster up`: it serves any run, until `cluster down`.
    Standing,
    /// Left by `--keep`: it serves no later run and is never reset, until `cluster down`.
    Kept,
}

/// One cluster. It is written before anything is started, so that whatever was started can be found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    /// `kwitness-` and six hexadecimal digits.
    pub name: String,
    pub spec: Spec,
    pub owner: Process,
    pub life: Life,
    pub time_scale: f64,
    pub created: jiff::Timestamp,
    /// The cluster's own folder, which only this user can enter. A driver may keep anything in it.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Record {
    /// Makes the folder and the record of a new cluster in `state`.
    pub(super) fn create(state: &Path, spec: Spec, time_scale: f64) -> Result<Self> {
        let name = format!("kwitness-{:06x}", rand::random::<u32>() >> 8);
        let folder = state.join(&name);
        fs::DirBuilder::new().mode(0o700).create(&folder).doing(format!("make {}", folder.display()))?;
        let (owner, created) = (Process::owner(), jiff::Timestamp::now());
        let record = Self { name, spec, owner, life: Life::Owned, time_scale, created, folder };
        record.save()?;
        Ok(record)
    }

    pub(super) fn save(&self) -> Result<()> {
        folders::write_private(&self.folder.join(FILE), serde_json::to_vec_pretty(self).doing("describe the cluster")?)
    }

    /// The record in `folder`, if it holds one.
    pub(super) fn read(folder: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
        (folder.file_name()? == record.name.as_str()).then(|| Self { folder: folder.into(), ..record })
    }

    /// Every cluster in `state`, oldest first.
    pub(super) fn all(state: &Path) -> Vec<Self> {
        let folders = fs::read_dir(state).into_iter().flatten().flatten();
        let mut records: Vec<_> = folders.filter_map(|folder| Self::read(&folder.path())).collect();
        records.sort_by_key(|record| record.created);
        records
    }

    /// Where the driver writes the administrator's kubeconfig, with [`folders::write_private`].
    pub(super) fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// Whether the cluster was to end with its owner, who has ended.
    pub(super) fn is_abandoned(&self) -> bool {
        self.life == Life::Owned && !self.owner.is_alive()
    }

    /// A deadline of so many seconds, multiplied by the time scale that the cluster was started with.
    pub(super) fn scaled(&self, seconds: u64) -> std::time::Duration {
        std::time::Duration::from_secs(seconds).mul_f64(self.time_scale.max(1.0))
    }
}
