//! The adapter between scenarios and one product, real or reference.

use super::Install;
use super::Upstream;
use crate::{Result, scenario::Selection};
use semver::Version;
use std::collections::BTreeMap;

/// How to install a product and where its claims are. Scenarios never learn which target they run on.
pub trait Product: Send + Sync {
    /// The name that scenarios ask for, and the prefix of its built-in scenarios.
    fn name(&self) -> &str;

    /// The upstream version to use when neither a flag nor a chart names one.
    fn default_version(&self) -> Version;

    /// The switches of the reference.
    fn defects(&self) -> Vec<Defect>;

    /// Our own controllers, with the named switches on. `${workload}` in its manifests is this program's image.
    fn reference(&self, defects: &[String]) -> Result<Setup>;

    /// The real product, from its own chart.
    fn upstream(&self, upstream: &Upstream) -> Result<Setup>;
}

/// A switch that gives the reference a known defect, and the check that must catch it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Defect {
    /// What `--defect` takes.
    pub name: String,
    /// What goes wrong, in one line.
    pub summary: String,
    /// The scenario that shows it.
    pub scenario: String,
    /// The check of that scenario that fails.
    pub check: String,
}

impl Defect {
    /// A switch that `check` of `scenario` catches.
    pub fn new(name: &str, summary: &str, scenario: &str, check: &str) -> Self {
        Self { name: name.into(), summary: summary.into(), scenario: scenario.into(), check: check.into() }
    }
}

/// One target of a product: what to install, and the names through which scenarios reach it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// Installed in order.
    pub install: Vec<Install>,
    /// Text for `${name}` in scenarios, such as the namespace or the selector of a controller.
    pub variables: BTreeMap<String, String>,
    /// Watched in addition to the scenario's own `observe`, if an expression reads them.
    pub observe: BTreeMap<String, Selection>,
    /// Named expressions that give claims one shape across versions.
    pub define: BTreeMap<String, String>,
    /// What this target can do, for a scenario's `requires.features`.
    pub features: Vec<String>,
    /// The Kubernetes version to use when neither a flag nor the scenario names one.
    pub kubernetes: Option<String>,
    /// Multiplies every deadline and pause, on top of `--time-scale`, for a target that is slow by design.
    pub time_scale: Option<f64>,
}

impl Setup {
    /// A set-up that installs these, in order, and adds no names.
    pub fn new(install: impl IntoIterator<Item = Install>) -> Self {
        Self { install: install.into_iter().collect(), ..Self::default() }
    }
}
