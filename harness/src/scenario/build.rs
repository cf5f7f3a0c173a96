//! Scenarios from Rust code.

use super::{Check, Scenario, Selection, Step};
use crate::{
    Error, Result,
    cluster::Shape,
    file::{self, Origin},
    install::Install,
    probe::Probe,
};
use serde_json::Value;
use std::path::Path;

impl Scenario {
    /// A scenario that does nothing yet. The methods are named after the keys of a scenario file.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Reads a scenario file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        file::read(&Origin::Disk(path.as_ref().into()), &Default::default())
    }

    /// The scenario's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of its checks, and of the steps that count as checks.
    pub(crate) fn check_names(&self) -> Vec<String> {
        self.checks.iter().map(|check| check.name.clone()).chain(self.steps.iter().filter_map(Step::promise)).collect()
    }

    /// Installs the suite's product of this name first.
    #[must_use]
    pub fn product(self, product: impl Into<String>) -> Self {
        Self { product: Some(product.into()), ..self }
    }

    /// Says what cluster it needs.
    #[must_use]
    pub fn cluster(self, cluster: Shape) -> Self {
        Self { cluster, ..self }
    }

    /// Installs something before judging begins.
    #[must_use]
    pub fn install(mut self, item: Install) -> Self {
        self.install.push(item);
        self
    }

    /// Watches objects under `name`.
    #[must_use]
    pub fn observe(mut self, name: impl Into<String>, selection: Selection) -> Self {
        self.observe.insert(name.into(), selection);
        self
    }

    /// Samples a probe under `name`. It is written as in a scenario file.
    pub fn probe(mut self, name: impl Into<String>, probe: Value) -> Result<Self> {
        let probe: Probe = serde_json::from_value(probe).map_err(Error::input)?;
        probe.flaw().map_or(Ok(()), |flaw| Err(Error::input(flaw)))?;
        self.probes.insert(name.into(), probe);
        Ok(self)
    }

    /// Names an expression.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.define.insert(name.into(), expression.into());
        self
    }

    /// Adds a step after the others.
    #[must_use]
    pub fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Adds a check.
    #[must_use]
    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }
}
