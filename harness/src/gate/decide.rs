//! From a gate and its results to a decision. Nothing here runs anything.

use super::file::{Cell, Gate};
use crate::{Judgement, Verdict, cli::Exit};
use serde::Serialize;
use std::{collections::BTreeMap, fmt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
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
    KnownFailure,
    ListedSkip,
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
        write!(f, "{} ({}): {}", self.scenario, self.group, self.detail)
    }
}

pub(super) struct Decision {
    pub blocks: Vec<Reason>,
    pub allowed: Vec<Reason>,
}

impl Decision {
    pub(super) fn exit(&self) -> Exit {
        let is_open =
            |reason: &Reason| matches!(reason.cause, Cause::Inconclusive | Cause::Missing | Cause::UnlistedSkip);
        match &self.blocks[..] {
            [] => Exit::Pass,
            blocks if blocks.iter().all(is_open) => Exit::Inconclusive,
            _ => Exit::Fail,
        }
    }
}

pub(super) fn decide(gate: &Gate, cells: &[&Cell], results: &[Judgement], today: jiff::civil::Date) -> Decision {
    let reasons = cells.iter().flat_map(|cell| {
        let runs: Vec<_> = results
            .iter()
            .filter(|run| run.group == cell.group && run.scenario == cell.scenario.name)
            .cloned()
            .collect();
        let reason =
            |(cause, detail)| Reason { cause, group: cell.group.clone(), scenario: cell.scenario.name.clone(), detail };
        causes(gate, cell, &runs, today).into_iter().map(reason)
    });
    let (allowed, blocks) = reasons.partition(|reason| matches!(reason.cause, Cause::KnownFailure | Cause::ListedSkip));
    Decision { blocks, allowed }
}

fn causes(gate: &Gate, cell: &Cell, runs: &[Judgement], today: jiff::civil::Date) -> Vec<(Cause, String)> {
    let [known, skips] =
        [&gate.known, &gate.skips].map(|all| all.iter().filter(|waiver| waiver.covers(cell)).collect::<Vec<_>>());
    let expired =
        known.iter().chain(&skips).filter_map(|waiver| Some((waiver, waiver.expires.filter(|date| date.0 < today)?.0)));
    let mut causes: Vec<_> = expired
        .map(|(waiver, date)| (Cause::Expired, format!("its waiver expired on {date}: {}", waiver.reason)))
        .collect();
    if runs.is_empty() {
        causes.push((Cause::Missing, "there is no result".into()));
    } else if crate::cli::is_flaky(runs) {
        causes.push((Cause::Flaky, format!("it is {}", crate::cli::steadiness(runs))));
        return causes;
    }
    for run in runs {
        match (run.verdict, skips.first()) {
            (Verdict::Skipped, Some(skip)) => causes.push((Cause::ListedSkip, format!("skipped: {}", skip.reason))),
            (Verdict::Skipped, None) => {
                causes.push((Cause::UnlistedSkip, format!("skipped, and not under `skips`: {}", run.headline())))
            }
            (Verdict::Inconclusive, _) => {
                causes.push((Cause::Inconclusive, format!("inconclusive: {}", run.headline())))
            }
            (Verdict::Pass | Verdict::Fail, _) => {
                let unrun = run.candidates.iter().filter(|given| !run.images.iter().any(|ran| ran.is(given)));
                causes
                    .extend(unrun.map(|given| {
                        (Cause::OtherImage, format!("no container ran {} {}", given.image, given.digest))
                    }));
            }
        }
        for check in &run.checks {
            let name = &check.name;
            causes.extend(match (check.verdict, known.iter().find(|waiver| waiver.check.as_ref() == Some(name))) {
                (Verdict::Fail, None) => Some((Cause::NewFailure, format!("\"{name}\" fails"))),
                (Verdict::Fail, Some(waiver)) => {
                    Some((Cause::KnownFailure, format!("\"{name}\" is known to fail: {}", waiver.reason)))
                }
                (Verdict::Pass, Some(_)) => {
                    Some((Cause::NowPasses, format!("\"{name}\" passes now, so take it out of `known`")))
                }
                _ => None,
            });
        }
    }
    causes
        .iter()
        .enumerate()
        .filter(|(index, cause)| !causes[..*index].contains(cause))
        .map(|(_, cause)| cause.clone())
        .collect()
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
