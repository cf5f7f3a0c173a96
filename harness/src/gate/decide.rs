//! From a gate and its results to a decision. Nothing here runs anything.

use super::{
    file::{Cell, Gate, Waiver},
    provenance::{Mismatch, mismatch},
};
use crate::{CheckResult, Judgement, Verdict, cli::Exit, report, run::Prepared};
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
enum Cause {
    NewFailure,
    Flaky,
    NowPasses,
    Expired,
    OtherImage,
    Inconclusive,
    Missing,
    UnlistedSkip,
    OtherInputs,
    UnknownInputs,
    Foreign,
    KnownFailure,
    ListedSkip,
}

impl Cause {
    /// Whether it is a lack of proof, rather than proof against the release.
    fn is_open(self) -> bool {
        !matches!(self, Self::NewFailure | Self::Flaky | Self::NowPasses | Self::Expired | Self::OtherImage)
    }
}

/// The results of one machine.
pub(super) struct Shard {
    pub path: PathBuf,
    pub results: Vec<Judgement>,
}

#[derive(Debug, Serialize)]
pub(super) struct Reason {
    cause: Cause,
    group: String,
    scenario: String,
    detail: String,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.scenario, &*self.group) {
            ("", "") => f.write_str(&self.detail),
            (scenario, "") => write!(f, "{scenario}: {}", self.detail),
            (scenario, group) => write!(f, "{scenario} ({group}): {}", self.detail),
        }
    }
}

pub(super) struct Decision {
    pub blocks: Vec<Reason>,
    pub allowed: Vec<Reason>,
}

impl Decision {
    pub(super) fn exit(&self) -> Exit {
        match &self.blocks[..] {
            [] => Exit::Pass,
            blocks if blocks.iter().all(|reason| reason.cause.is_open()) => Exit::Inconclusive,
            _ => Exit::Fail,
        }
    }
}

/// What the results are held to.
pub(super) struct Rules<'a> {
    pub gate: &'a Gate,
    /// The cells that must have results, each with the run that it stands for.
    pub cells: &'a [(&'a Cell, Prepared)],
    /// How many results each must have.
    pub repeat: usize,
    pub today: jiff::civil::Date,
}

impl Rules<'_> {
    /// Also marks in `shards` the failures that are waived, whatever was marked before.
    pub(super) fn decide(&self, shards: &mut [Shard]) -> Decision {
        let checks = shards.iter_mut().flat_map(|shard| &mut shard.results).flat_map(|run| &mut run.checks);
        checks.for_each(|check| check.waived = None);
        let mut reasons = Vec::new();
        for (cell, prepared) in self.cells {
            let (group, scenario, mut met) = (&cell.group, &cell.scenario.name, BTreeSet::new());
            let causes = self.causes(cell, prepared, shards).into_iter().filter(|cause| met.insert(cause.clone()));
            reasons.extend(causes.map(|(cause, detail)| Reason {
                cause,
                group: group.clone(),
                scenario: scenario.clone(),
                detail,
            }));
        }
        reasons.extend(shards.iter().flat_map(|shard| self.foreign(shard)));
        let (allowed, blocks) =
            reasons.into_iter().partition(|reason| matches!(reason.cause, Cause::KnownFailure | Cause::ListedSkip));
        Decision { blocks, allowed }
    }

    /// A reason for each result that this gate did not ask for, and one for a shard with no result.
    fn foreign(&self, shard: &Shard) -> Vec<Reason> {
        let reason = |(scenario, group): (&str, &str), what: &str| Reason {
            cause: Cause::Foreign,
            group: group.into(),
            scenario: scenario.into(),
            detail: format!("{} {what}", shard.path.display()),
        };
        if shard.results.is_empty() {
            return vec![reason(("", ""), "holds no result")];
        }
        let unasked = shard.results.iter().filter(|run| !self.cells.iter().any(|(cell, _)| cell.owns(run)));
        let unasked: BTreeSet<_> = unasked.map(|run| (&*run.scenario, &*run.group)).collect();
        unasked.into_iter().map(|run| reason(run, "holds this result, which is none of this gate's runs")).collect()
    }

    fn causes(&self, cell: &Cell, prepared: &Prepared, shards: &mut [Shard]) -> Vec<(Cause, String)> {
        let [known, skips] = [&self.gate.known, &self.gate.skips]
            .map(|all| all.iter().filter(|waiver| waiver.covers(cell)).collect::<Vec<_>>());
        let expiry = |waiver: &Waiver| waiver.expires.map(|date| date.0).filter(|date| *date < self.today);
        let expired = known.iter().chain(&skips).filter_map(|waiver| {
            Some((Cause::Expired, format!("its waiver expired on {}: {}", expiry(waiver)?, waiver.reason)))
        });
        let mut causes: Vec<_> = expired.collect();

        let (mut runs, mut count) = (Vec::new(), 0);
        for Shard { path, results } in shards {
            for run in results.iter_mut().filter(|run| cell.owns(run)) {
                count += 1;
                match mismatch(prepared, run) {
                    // What it says of other inputs counts neither for nor against these.
                    Some(other @ Mismatch::Other(_)) => causes.push((Cause::OtherInputs, other.describe(path))),
                    Some(unknown @ Mismatch::Unknown) => {
                        causes.push((Cause::UnknownInputs, unknown.describe(path)));
                        runs.push(run);
                    }
                    None => runs.push(run),
                }
            }
        }
        if count == 0 {
            causes.push((Cause::Missing, "there is no result".into()));
        } else if count < self.repeat {
            causes.push((
                Cause::Missing,
                format!("it has {count} of the {} results that --repeat asks for", self.repeat),
            ));
        }
        let all: Vec<_> = runs.iter().map(|run| (**run).clone()).collect();
        if crate::cli::is_flaky(&all) {
            causes.push((Cause::Flaky, format!("it is {}", crate::cli::steadiness(&all))));
            return causes;
        }
        for run in runs {
            for check in &mut run.checks {
                let waiver = known.iter().copied().find(|waiver| waiver.check.as_ref() == Some(&check.name));
                causes.extend(of_check(check, waiver));
                let in_force = waiver.filter(|waiver| check.verdict == Verdict::Fail && expiry(waiver).is_none());
                check.waived = in_force.map(|waiver| waiver.reason.clone());
            }
            causes.extend(of_run(run, skips.first().copied()));
        }
        causes
    }
}

fn of_check(check: &CheckResult, waiver: Option<&Waiver>) -> Option<(Cause, String)> {
    let name = &check.name;
    match (check.verdict, waiver) {
        (Verdict::Fail, None) => Some((Cause::NewFailure, format!("\"{name}\" fails"))),
        (Verdict::Fail, Some(waiver)) => {
            Some((Cause::KnownFailure, format!("\"{name}\" is known to fail: {}", waiver.reason)))
        }
        (Verdict::Pass, Some(_)) => {
            Some((Cause::NowPasses, format!("\"{name}\" passes now, so take it out of `known`")))
        }
        _ => None,
    }
}

/// What is to be said of a run besides its failures. Those that are waived have been marked.
fn of_run(run: &Judgement, skip: Option<&Waiver>) -> Vec<(Cause, String)> {
    match (run.verdict, skip) {
        (Verdict::Skipped, Some(skip)) => vec![(Cause::ListedSkip, format!("skipped: {}", skip.reason))],
        (Verdict::Skipped, None) => {
            vec![(Cause::UnlistedSkip, format!("skipped, and not under `skips`: {}", run.headline()))]
        }
        (Verdict::Inconclusive, _) => vec![(Cause::Inconclusive, format!("inconclusive: {}", report::why(run)))],
        (Verdict::Pass | Verdict::Fail, _) => {
            let unrun = run.candidates.iter().filter(|given| !run.images.iter().any(|ran| ran.is(given)));
            let unrun =
                unrun.map(|given| (Cause::OtherImage, format!("no container ran {} {}", given.image, given.digest)));
            unrun.chain(incompleteness(run).map(|detail| (Cause::Inconclusive, detail))).collect()
        }
    }
}

/// Why a run proves too little, although it has no failure that blocks. A waived failure makes the run's verdict
/// `fail`, which would otherwise cover for all that is inconclusive in it.
fn incompleteness(run: &Judgement) -> Option<String> {
    let with = |verdict| run.checks.iter().filter(move |check| check.verdict == verdict);
    if with(Verdict::Fail).any(|check| check.waived.is_none()) {
        return None;
    }
    if !run.problems.is_empty() || with(Verdict::Inconclusive).next().is_some() {
        return Some(format!("the run is not whole, so it may hide a new failure: {}", report::why(run)));
    }
    let worst = run.checks.iter().map(|check| check.verdict).max();
    (worst != Some(run.verdict)).then(|| format!("its checks do not bear out its verdict, {}", run.verdict))
}

/// What differs from an earlier run, a line each. A new product version is compared with the last one that was run.
pub(super) fn changes(before: &[Judgement], now: &[Judgement]) -> Vec<String> {
    let same_subject =
        |a: &Judgement, b: &Judgement| a.scenario == b.scenario && a.target == b.target && a.defects == b.defects;
    let mut lines = BTreeMap::new();
    for run in now {
        let earlier = before.iter().filter(|earlier| same_subject(earlier, run));
        let line =
            match earlier.max_by_key(|earlier| (earlier.group == run.group, earlier.kubernetes == run.kubernetes)) {
                Some(earlier) if earlier.verdict == run.verdict => continue,
                Some(earlier) => format!("{}, and was {} on {}", run.verdict, earlier.verdict, earlier.setting()),
                None => format!("{}, and is new", run.verdict),
            };
        lines.insert((&run.scenario, &run.group), line);
    }
    for gone in before.iter().filter(|earlier| !now.iter().any(|run| same_subject(earlier, run))) {
        lines.insert((&gone.scenario, &gone.group), format!("not run, and was {}", gone.verdict));
    }
    lines.into_iter().map(|((scenario, group), line)| format!("{scenario} ({group}): {line}")).collect()
}
