//! Whether a result comes from the very run that the gate asks for.

use super::inputs;
use crate::{
    Judgement, Verdict,
    cluster::{Backend, DEFAULT_KUBERNETES},
    run::Prepared,
};
use std::{collections::BTreeSet, path::Path};

/// Why a result cannot stand for a run.
pub(super) enum Mismatch {
    /// It does not record its inputs.
    Unknown,
    /// It differs in these ways.
    Other(Vec<String>),
}

impl Mismatch {
    /// For a result that is in `shard`.
    pub(super) fn describe(&self, shard: &Path) -> String {
        let shard = shard.display();
        match self {
            Self::Unknown => format!(
                "the result in {shard} does not record its inputs, so it may be from other ones; an earlier kwitness \
                 made it, or a command other than `gate`, so run that shard again"
            ),
            Self::Other(ways) => format!("the result in {shard} is from other inputs: {}", ways.join("; ")),
        }
    }
}

/// Nothing if `result` is a result of `prepared`.
pub(super) fn mismatch(prepared: &Prepared, result: &Judgement) -> Option<Mismatch> {
    let wanted = prepared.header();
    let subject = Judgement {
        product: wanted.product,
        target: wanted.target,
        product_version: wanted.product_version,
        defects: wanted.defects,
        ..Judgement::default()
    };
    let identity =
        |run: &Judgement| (run.product.clone(), run.target, run.product_version.clone(), run.defects.clone());
    let mut ways = Vec::new();
    if identity(result) != identity(&subject) {
        ways.push(format!("it ran {}, not {}", described(result), described(&subject)));
    }
    ways.extend(other_kubernetes(prepared, result));
    if result.inputs.is_empty() {
        return Some(if ways.is_empty() { Mismatch::Unknown } else { Mismatch::Other(ways) });
    }
    let names: BTreeSet<_> = wanted.inputs.keys().chain(result.inputs.keys()).collect();
    for name in names {
        let (was, is) = (result.inputs.get(name), wanted.inputs.get(name));
        ways.extend((was != is).then(|| inputs::difference(name, was, is)));
    }
    (!ways.is_empty()).then_some(Mismatch::Other(ways))
}

fn described(run: &Judgement) -> String {
    match &run.product {
        Some(_) if run.target == crate::Target::Reference => run.subject(),
        _ => {
            let target = if run.target == crate::Target::Reference { "the reference" } else { "upstream" };
            let words = run.product.iter().chain(&run.product_version).chain(&run.defects).map(String::as_str);
            [target].into_iter().chain(words).collect::<Vec<_>>().join(" ")
        }
    }
}

/// The version that the run must have had. An existing cluster or the user's own nodes bring theirs, unless the gate
/// names one.
fn wanted_kubernetes(prepared: &Prepared) -> Option<String> {
    let options = &prepared.settings.cluster;
    let is_brought =
        options.backend == Backend::Existing || options.node_image.is_some() || options.kind_config.is_some();
    let implied = || prepared.shape().kubernetes.unwrap_or(DEFAULT_KUBERNETES.into());
    options.kubernetes.clone().or((!is_brought).then(implied))
}

fn other_kubernetes(prepared: &Prepared, result: &Judgement) -> Option<String> {
    let wanted = wanted_kubernetes(prepared)?;
    let wanted = wanted.trim_start_matches('v');
    match &result.kubernetes {
        // `1.33` stands for any of its patches.
        Some(ran) if ran == wanted || ran.starts_with(&format!("{wanted}.")) => None,
        Some(ran) => Some(format!("it ran on Kubernetes {ran}, not {wanted}")),
        // Without its inputs it is blocked anyway, and a run that never had a cluster has no version.
        None if result.inputs.is_empty() || matches!(result.verdict, Verdict::Skipped | Verdict::Inconclusive) => None,
        None => Some(format!("it does not say that it ran on Kubernetes {wanted}")),
    }
}
