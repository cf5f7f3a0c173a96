//! Judges a history. Nothing here touches a cluster or a clock, so a stored run gives the verdict that it gave live.

mod assess;
mod basis;
mod clock;
mod doubt;
mod findings;
mod instant;
mod judge;
mod matching;
mod order;
pub(crate) mod rule;
mod state;
mod track;
mod transcript;
mod trial;
mod verdict;
mod waiting;
mod window;

pub use basis::Basis;
pub(crate) use judge::Judge;
pub(crate) use transcript::Transcript;
pub use verdict::{CheckResult, Judgement, Verdict};
pub(crate) use verdict::{Finding, Moments};

use doubt::Doubt;
use rule::Rule;

use crate::{Result, history};
use std::path::Path;

/// Judges the stored history at `path`, which may be gzipped.
pub fn judge_file(path: &Path) -> Result<Judgement> {
    let mut judge = Judge::default();
    history::read(path, |line| judge.feed(&line))?;
    let mut judgement = judge.judgement();
    judgement.evidence = path.parent().unwrap_or(path).into();
    if judgement.scenario.is_empty() {
        judgement.scenario = judgement.evidence.display().to_string();
    }
    Ok(judgement)
}

#[cfg(test)]
mod tests;
