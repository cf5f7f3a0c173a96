//! The products, scenarios and in-cluster programs that one `kwitness` program knows.

use crate::{Scenario, file::Origin, install::Product};
use std::{process::ExitCode, sync::Arc};

/// The `main` of a program that runs inside the cluster. It gets the arguments after its name.
pub(crate) type Component = fn(Vec<String>) -> ExitCode;

/// Everything that a `kwitness` program can run by name.
#[derive(Clone, Default)]
pub struct Suite {
    pub(crate) products: Vec<Arc<dyn Product>>,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) folders: Vec<Origin>,
    pub(crate) components: Vec<(&'static str, Component)>,
}

impl Suite {
    /// A suite with nothing in it. It can still run scenario files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a product that scenarios can ask for.
    #[must_use]
    pub fn product(mut self, product: impl Product + 'static) -> Self {
        self.products.push(Arc::new(product));
        self
    }

    /// Adds a scenario.
    #[must_use]
    pub fn scenario(mut self, scenario: Scenario) -> Self {
        self.scenarios.push(scenario);
        self
    }

    /// Adds every scenario file in a folder that [`include_dir`] embedded.
    #[must_use]
    pub fn files(mut self, folder: &'static include_dir::Dir<'static>) -> Self {
        self.folders.push(Origin::Embedded(folder, std::path::PathBuf::new()));
        self
    }

    /// Adds a program that pods start with `command: [/kwitness, component, NAME, ...]` and `image: ${workload}`.
    /// A pod that cannot set its command sets `KWITNESS_COMPONENT=NAME` instead.
    /// It is called before any thread or runtime exists.
    #[must_use]
    pub fn component(mut self, name: &'static str, main: fn(Vec<String>) -> ExitCode) -> Self {
        self.components.push((name, main));
        self
    }
}
