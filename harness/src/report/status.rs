//! A verdict as reports show it: a failure that a gate lets through is `waived`.

use crate::{CheckResult, Judgement, Verdict};
use serde::Serialize;
use std::fmt;

/// A later variant is worse than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Skipped,
    Pass,
    Waived,
    Inconclusive,
    Fail,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped => Self::Skipped,
            Verdict::Pass => Self::Pass,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Fail => Self::Fail,
        }
    }
}

impl Status {
    pub(super) fn of_check(check: &CheckResult) -> Self {
        if check.verdict == Verdict::Fail && check.waived.is_some() { Self::Waived } else { check.verdict.into() }
    }

    /// A run is waived only if nothing else is wrong with it.
    pub(super) fn of(result: &Judgement) -> Self {
        let checks = || result.checks.iter().map(Self::of_check);
        if !checks().any(|status| status == Self::Waived) {
            return result.verdict.into();
        }
        checks().fold(if result.problems.is_empty() { Self::Waived } else { Self::Inconclusive }, Self::max)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["skipped", "pass", "waived", "inconclusive", "fail"][*self as usize])
    }
}

/// Why a run has its status, in one line. A waived failure is the reason only if there is no other.
pub(crate) fn why(result: &Judgement) -> String {
    let (waived, others): (Vec<_>, _) =
        result.checks.iter().cloned().partition(|check| Status::of_check(check) == Status::Waived);
    let rest = Judgement { checks: others, problems: result.problems.clone(), ..Judgement::default() };
    let left_open = rest.checks.iter().find(|check| check.verdict == Verdict::Inconclusive);
    let told = |check: &CheckResult, text: &Option<String>| {
        format!("\"{}\": {}", check.name, text.iter().flat_map(|text| text.lines()).next().unwrap_or_default())
    };
    match (rest.headline(), left_open, waived.first()) {
        (headline, ..) if !headline.is_empty() => headline,
        (_, Some(check), _) => told(check, &check.reason),
        (_, None, Some(check)) => format!("waived {}", told(check, &check.waived)),
        (_, None, None) => String::new(),
    }
}

/// Such as `4 pass, 1 fail`.
pub(crate) fn tally(results: &[Judgement]) -> String {
    let counted = |status| {
        let count = results.iter().filter(|result| Status::of(result) == status).count();
        (count > 0).then(|| format!("{count} {status}"))
    };
    let order = [Status::Pass, Status::Waived, Status::Fail, Status::Inconclusive, Status::Skipped];
    order.into_iter().filter_map(counted).collect::<Vec<_>>().join(", ")
}
