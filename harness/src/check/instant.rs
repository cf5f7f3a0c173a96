//! For a check with no deadline, where one moment is enough: which seeming contradictions were real.

use super::{
    Finding, Rule,
    findings::Terms,
    order::{self, Overlap},
    state::{Change, State},
};
use crate::history::{Cause, Standing, Time, Unknown};

/// A contradiction, or why the witness of a claim was unknown.
pub(super) type Suspected = Result<Finding, Unknown>;

/// Values that stood side by side in the history, and would settle the check if they really did.
#[derive(Clone)]
struct Candidate {
    /// For each source, the index of its stretch.
    stretches: Vec<usize>,
    episode: usize,
    what: Suspected,
}

/// A stretch that is no pass unless the lag between sources can explain it.
#[derive(Clone)]
struct Unexplained {
    /// The earliest that it can have begun, and when that was recorded.
    after: Time,
    began: Time,
    /// For a contradiction, the source whose change began it: a change in any other would explain it. For a claim,
    /// nothing: a true witness would.
    source: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Instants {
    candidates: Vec<Candidate>,
    claim: Option<Unexplained>,
    contradiction: Option<Unexplained>,
    /// Those that are over, each with when it ended. What explains one may be on its way until all sources are read.
    ended: Vec<(Unexplained, Time)>,
    /// The last moment at which the witness was true, or the end of time while it is.
    supported_until: Time,
    /// When the last one that nothing explained had ended.
    reported_until: Time,
}

impl Instants {
    pub(super) fn note_support(&mut self, is_supported: bool, now: Time) {
        self.supported_until = if is_supported { Time::MAX } else { self.supported_until.min(now) };
    }

    /// Notes where claims and contradictions begin and end. One watch alone has an exact order, and needs none of this.
    pub(super) fn note_claim(
        &mut self,
        standing: &Standing,
        is_claimed: bool,
        change: Change,
        terms: &Terms,
        now: Time,
    ) {
        if terms.sources.len() < 2 || !Rule::NothingPassedOver.applies() {
            return;
        }
        let stretches = [
            (&mut self.claim, is_claimed && terms.is_implies, None),
            (&mut self.contradiction, *standing == Standing::Contradicted, Some(change.source)),
        ];
        for (stretch, stands, source) in stretches {
            if stands {
                stretch.get_or_insert_with(|| Unexplained {
                    after: change.after,
                    began: now,
                    source: source.map(Into::into),
                });
            } else {
                self.ended.extend(stretch.take().map(|stretch| (stretch, now)));
            }
        }
    }

    pub(super) fn suspect(&mut self, what: Suspected, episode: usize, terms: &Terms, state: &State) {
        // A source that cannot be read is unknown whatever the order. Only a missing object may be a watch's lag.
        if what.as_ref().is_err_and(|unknown| unknown.cause == Cause::Unread) {
            return;
        }
        let stretches = terms.sources.iter().map(|name| state.timelines[name].present()).collect::<Option<_>>();
        self.candidates.extend(stretches.map(|stretches| Candidate { stretches, episode, what }));
    }

    /// Takes out the candidates that reads have settled, and gives those that they proved, each with its episode.
    pub(super) fn proved(&mut self, terms: &Terms, state: &State) -> Vec<(Suspected, usize)> {
        let mut proved = Vec::new();
        for candidate in std::mem::take(&mut self.candidates) {
            match order::overlap_of(&terms.sources, &candidate.stretches, &state.timelines) {
                Overlap::Proved => proved.push((candidate.what, candidate.episode)),
                Overlap::Pending => self.candidates.push(candidate),
                Overlap::Unprovable => {}
            }
        }
        proved
    }

    /// Takes out the stretches that are explained or never will be, and gives when each of the latter began.
    pub(super) fn unsupported(&mut self, terms: &Terms, state: &State) -> Vec<Time> {
        let is_explained = |stretch: &Unexplained| match &stretch.source {
            None => self.supported_until > stretch.after,
            Some(source) => {
                terms.sources.iter().any(|other| other != source && state.timelines[other].changed > stretch.after)
            }
        };
        self.ended.retain(|(stretch, _)| !is_explained(stretch));
        let due = self.ended.extract_if(.., |(_, ended)| state.are_read_since(&terms.sources, *ended));
        // A false claim is both a claim and a contradiction, and counts once.
        let is_another = |(stretch, ended): &(Unexplained, Time)| {
            std::mem::replace(&mut self.reported_until, *ended) <= stretch.began
        };
        due.filter(is_another).map(|(stretch, _)| stretch.began).collect()
    }

    pub(super) fn are_pending(&self) -> bool {
        !self.candidates.is_empty() || !self.ended.is_empty()
    }

    /// The moment since which every source must have been read, for all that is pending to be settled.
    pub(super) fn needs_reads_since(&self, terms: &Terms, state: &State) -> Time {
        let stretches = self.candidates.iter().flat_map(|candidate| terms.sources.iter().zip(&candidate.stretches));
        let arrivals = stretches.map(|(name, index)| state.timelines[name].stretch(*index).arrived);
        arrivals.chain(self.ended.iter().map(|(_, ended)| *ended)).max().unwrap_or_default()
    }
}
