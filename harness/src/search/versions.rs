//! The versions that `matrix` and `bisect` go through.

use crate::{Error, Result, cluster, run::Settings};
use std::num::NonZero;

#[derive(clap::Args)]
pub(super) struct Versions {
    /// Versions of the real product, oldest first
    #[arg(long, value_name = "V,V...", value_delimiter = ',', conflicts_with = "product_version")]
    pub product_versions: Vec<String>,
    /// Kubernetes versions, oldest first; FROM..TO stands for those that the sandbox has
    #[arg(long, value_name = "V,V...", value_delimiter = ',', conflicts_with = "kubernetes")]
    kubernetes_versions: Vec<String>,
    /// Runs each this many times, to tell steady from flaky
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZero<usize>,
}

impl Versions {
    pub(super) fn kubernetes(&self) -> Result<Vec<String>> {
        let expanded = self.kubernetes_versions.iter().map(|given| match given.split_once("..") {
            Some((from, to)) => Some(cluster::versions_between(from, to))
                .filter(|found| !found.is_empty())
                .ok_or_else(|| Error::input(format!("the sandbox has no Kubernetes version in {given}"))),
            None => Ok(vec![given.clone()]),
        });
        Ok(expanded.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// `settings` with those versions that are given, and a name for the combination.
pub(super) fn at(settings: &Settings, product: Option<&String>, kubernetes: Option<&String>) -> (String, Settings) {
    let mut settings = settings.clone();
    settings.upstream.product_version = product.cloned().or(settings.upstream.product_version);
    settings.cluster.kubernetes = kubernetes.cloned().or(settings.cluster.kubernetes);
    let parts = product.cloned().into_iter().chain(kubernetes.map(|version| format!("kubernetes-{version}")));
    (parts.collect::<Vec<_>>().join("/"), settings)
}
