//! What judging gives. These types are also the results in `summary.json`.

use super::{Basis, Doubt};
use crate::{
    expr::Shown,
    history::{RanImage, Target, Time},
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, path::PathBuf};

/// The answer for a check or a scenario. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The scenario needs something that this target, version or backend lacks.
    Skipped,
    /// It was exercised and held.
    Pass,
    /// The history proves neither.
    #[default]
    Inconclusive,
    /// The history holds proof of a contradiction.
    Fail,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["skipped", "pass", "inconclusive", "fail"][*self as usize])
    }
}

/// The result of one scenario. Its `Display` is the account that `kwitness run` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Judgement {
    /// The scenario's name.
    pub scenario: String,
    /// The worst of its checks, and never a pass if there are `problems`.
    pub verdict: Verdict,
    /// Its checks, then its `expect` and `refused` steps.
    pub checks: Vec<CheckResult>,
    /// What kept the run from passing or running, other than its checks.
    pub problems: Vec<String>,
    /// Whether one of the problems is a mistake in the scenario or the flags.
    pub bad_input: bool,
    /// The built-in product, if the scenario names one.
    pub product: Option<String>,
    /// Whose controllers ran.
    pub target: Target,
    /// The real product's version.
    pub product_version: Option<String>,
    /// The API server's version, if a cluster was reached.
    pub kubernetes: Option<String>,
    /// Where the cluster came from, if one was reached.
    pub backend: Option<String>,
    /// The reference's switches that were on.
    pub defects: Vec<String>,
    /// The images that really ran.
    pub images: Vec<RanImage>,
    /// The images that the user gave, which a gate requires to be among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) candidates: Vec<RanImage>,
    /// Digests of what the run was made from, by name. A gate compares them with its own.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) inputs: BTreeMap<String, String>,
    /// Which side of a reproduction, or which versions of a gate or a matrix, it belongs to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) group: String,
    /// How long the run took.
    pub seconds: f64,
    /// How much of that time the machine lost to stalls and starvation. It counted against no deadline.
    pub stalled_seconds: f64,
    /// The folder with its history and logs.
    pub evidence: PathBuf,
    /// The command that runs it again.
    pub again: String,
}

impl Judgement {
    /// The verdict of the check with this name.
    pub fn check(&self, name: &str) -> Option<Verdict> {
        self.checks.iter().find(|check| check.name == name).map(|check| check.verdict)
    }

    /// Why it did not pass, in one line.
    pub(crate) fn headline(&self) -> String {
        let described =
            |check: &CheckResult| format!("\"{}\": {}", check.name, check.reason.as_deref().unwrap_or_default());
        let with =
            |verdict| self.checks.iter().find(|check| check.verdict == verdict && !check.is_left_open()).map(described);
        let why = with(Verdict::Fail).or(self.problems.first().cloned()).or(with(Verdict::Inconclusive));
        why.unwrap_or_default().lines().next().unwrap_or_default().into()
    }
}

/// The result of one check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CheckResult {
    /// The check's name.
    pub name: String,
    /// A control that does not hold is inconclusive.
    pub verdict: Verdict,
    /// Why it is not a pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What to change, if it is inconclusive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// What the verdict rests on, if the check was judged at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// Why a gate lets this failure through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) waived: Option<String>,
    /// The first contradiction that was proved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) finding: Option<Finding>,
}

pub(super) const HELD_SO_FAR: &str = "it held as far as the run went";
pub(super) const NOT_REACHED: &str = "not reached";

impl CheckResult {
    /// Makes it inconclusive. `object` is the one of `each` that the doubt is about.
    pub(super) fn doubted(self, doubt: &Doubt, object: Option<&str>) -> Self {
        let reason = object.map(|object| format!("{object}: ")).unwrap_or_default() + &doubt.reason();
        Self { verdict: Verdict::Inconclusive, reason: Some(reason), advice: Some(doubt.advice().into()), ..self }
    }

    /// Whether it is inconclusive only because something else ended the run.
    pub(crate) fn is_left_open(&self) -> bool {
        matches!(self.reason.as_deref(), Some(HELD_SO_FAR | NOT_REACHED))
    }
}

/// A claim against a witness.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Finding {
    /// The object, for a check with `each`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    pub claim: Option<Shown>,
    pub witness: Option<Shown>,
    #[serde(flatten)]
    pub moments: Moments,
    /// The last fault before the proof, and when it was begun.
    pub fault: Option<(String, Time)>,
    /// How many separate contradictions of this check were proved.
    pub count: usize,
}

impl Finding {
    /// Says of each side that its value cannot be told from what the history shows.
    pub(super) fn of_hidden_values(mut self) -> Self {
        for side in self.claim.iter_mut().chain(&mut self.witness) {
            side.value = "a value that follows from a hidden one".into();
        }
        self
    }
}

/// When a contradiction began and when it was proved, as `t` in the history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub since: Time,
    pub proved: Time,
}
