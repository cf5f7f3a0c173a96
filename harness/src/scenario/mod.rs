//! Scenarios: what to observe, what to do, and what must hold. Files and Rust code build the same type.

mod build;
mod check;
mod compile;
mod selection;
mod span;
mod step;
mod variables;

pub use crate::cluster::Shape;
pub use check::Check;
pub(crate) use check::Form;
pub(crate) use compile::Compiled;
pub use selection::Selection;
pub(crate) use span::Span;
pub use step::Step;
pub(crate) use step::{Action, Delete, Patch};
pub(crate) use variables::Variables;

use crate::{install::Install, probe::Probe};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One experiment on a cluster.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub(crate) name: String,
    pub(crate) summary: String,
    /// How it was read, so that it can be read again with other parameters.
    pub(crate) origin: Option<crate::file::Origin>,
    /// The built-in product that is installed first.
    pub(crate) product: Option<String>,
    pub(crate) install: Vec<Install>,
    pub(crate) cluster: Shape,
    pub(crate) requires: Requires,
    /// Asks for the cluster alone even where nothing in the scenario shows the need.
    pub(crate) alone: bool,
    /// The steps end as soon as a check has failed.
    pub(crate) fail_fast: bool,
    pub(crate) repro: Option<Repro>,
    /// Controllers whose requests are recorded.
    pub(crate) trace: Vec<crate::fault::Workload>,
    pub(crate) observe: BTreeMap<String, Selection>,
    pub(crate) probes: BTreeMap<String, Probe>,
    /// Named expressions, usable in all others.
    pub(crate) define: BTreeMap<String, String>,
    pub(crate) steps: Vec<Step>,
    /// Run after judging has ended and the evidence is collected, whatever the verdict.
    pub(crate) finally: Vec<Step>,
    pub(crate) checks: Vec<Check>,
    /// Where each text was written: its key and `file:line:column`. A declared name is here with a colon after it.
    pub(crate) places: BTreeMap<String, Vec<(String, String)>>,
}

/// What a scenario cannot run without. Where it is lacking, the scenario is skipped.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Requires {
    /// A range of Kubernetes versions, such as `>=1.30`.
    #[schemars(with = "Option<String>")]
    pub kubernetes: Option<semver::VersionReq>,
    /// A range of versions of the real product.
    #[schemars(with = "Option<String>")]
    pub product_version: Option<semver::VersionReq>,
    /// The backends that can run it. Empty means all.
    pub backends: Vec<crate::cluster::Backend>,
    /// Features that the product's adapter must declare.
    pub features: Vec<String>,
}

/// The upstream issue that a scenario reproduces.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Repro {
    /// What `kwitness repro` takes. A defect switch of the same name is the reference's affected side.
    pub issue: String,
    /// The issue's address.
    pub link: Option<String>,
    /// The switch that is the reference's affected side, if it has another name than the issue.
    pub defect: Option<String>,
    /// The check that must fail on the affected side.
    pub check: String,
    /// Where the defect shows.
    pub affected: Side,
    /// Where it does not, if there is such a side.
    pub fixed: Option<Side>,
}

/// One side of a reproduction.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Side {
    /// The Kubernetes version.
    pub kubernetes: Option<String>,
    /// The version of the real product.
    pub product_version: Option<String>,
    /// Values for the scenario's parameters.
    pub parameters: BTreeMap<String, serde_json::Value>,
}
