//! What is to be installed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

/// One thing to put on a cluster before a scenario begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Install {
    /// Objects for server-side apply.
    Manifests(Vec<Value>),
    /// A kustomize folder.
    Kustomize(PathBuf),
    /// Image archives or image names, made available to pods.
    Images(Vec<String>),
    /// A Helm release.
    Chart(Chart),
    /// An S3 store with empty buckets.
    S3(super::S3Store),
}

/// A Helm release.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Chart {
    /// The release's name, which is also the NAME of `--chart NAME=...`.
    pub release: String,
    /// A folder, a packaged chart, an `oci://` reference, or a name in `repo`.
    pub chart: String,
    /// The address of a chart repository.
    pub repo: Option<String>,
    /// The chart's version, for a chart that is not on disk.
    pub version: Option<String>,
    /// The release's namespace, made if need be. The default is the scenario's own.
    pub namespace: Option<String>,
    /// Values. `valuesFiles` override them.
    #[serde(default)]
    pub values: Value,
    /// Values files. `set` overrides them.
    #[serde(default)]
    pub values_files: Vec<PathBuf>,
    /// Values as `helm --set` takes them.
    #[serde(default)]
    pub set: Vec<String>,
}

impl Chart {
    /// The release `release` of `chart`, with the chart's own values.
    pub fn new(release: impl Into<String>, chart: impl Into<String>) -> Self {
        Self { release: release.into(), chart: chart.into(), ..Self::default() }
    }
}

/// Reads Helm values from YAML text. `name` stands for the text in errors.
pub fn values(name: &str, text: &str) -> crate::Result<Value> {
    Ok(crate::file::documents(name, text)?.pop().unwrap_or_default())
}
