//! What has been concluded about one check so far, and the terms on which it is judged.

use super::{Doubt, Finding, Moments, clock::Excused, state::State};
use crate::history::Time;

/// For a check with no `within`, in seconds before the time scale: the longest stretch in which it may be unknown, or
/// seem contradicted with no proof.
pub(super) const ALLOWANCE: Time = 3;

/// What all objects of a check are judged by.
#[derive(Clone)]
pub(super) struct Terms {
    /// The check's index in the plan.
    pub index: usize,
    pub within: Option<Time>,
    /// Its watches and probes.
    pub sources: Vec<String>,
    pub is_implies: bool,
    /// When judging began.
    pub opened: Time,
    /// When it stopped taking up new contradictions.
    pub closed: Option<Time>,
}

impl Terms {
    /// Faults stop only a deadline. A check that has none is judged throughout.
    pub(super) fn excused(&self) -> Excused {
        if self.within.is_some() { Excused::Check(self.index) } else { Excused::Never }
    }

    /// How long the check may go without being known to hold.
    pub(super) fn limit(&self, state: &State) -> Time {
        self.within.unwrap_or(state.scaled_seconds(ALLOWANCE))
    }

    /// Whether that limit has run out since a moment.
    pub(super) fn is_past_limit(&self, since: Time, state: &State) -> bool {
        state.ran(since.max(self.opened), self.excused()) >= self.limit(state)
    }
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    /// The first contradiction that was proved.
    first: Option<Finding>,
    /// When each was proved.
    proofs: Vec<Time>,
    /// The first reason not to pass, and the object of `each` that it is about.
    pub doubt: Option<(Doubt, Option<String>)>,
    /// How many contradictions the history shows, proved or not.
    pub contradictions: usize,
    /// How many claims no value of the witness supported.
    pub unsupported: usize,
    /// The most of the deadline that one contradiction used.
    pub longest: Time,
}

impl Findings {
    pub(super) fn has_proof(&self) -> bool {
        !self.proofs.is_empty()
    }

    pub(super) fn proved(&self) -> usize {
        self.proofs.len()
    }

    pub(super) fn prove(&mut self, finding: Finding, now: Time) {
        self.first.get_or_insert(Finding { moments: Moments { proved: now, ..finding.moments }, ..finding });
        self.proofs.push(now);
    }

    pub(super) fn doubt(&mut self, doubt: Doubt, object: Option<&str>) {
        self.doubt.get_or_insert((doubt, object.map(String::from)));
    }

    /// Takes back what was proved after a moment, and gives whether there was any.
    pub(super) fn retract(&mut self, since: Time) -> bool {
        let before = self.proofs.len();
        self.proofs.retain(|proved| *proved <= since);
        self.first.take_if(|_| self.proofs.is_empty());
        self.proofs.len() < before
    }

    pub(super) fn finding(&self) -> Option<Finding> {
        self.first.clone().map(|first| Finding { count: self.proofs.len(), ..first })
    }
}
