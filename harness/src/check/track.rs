//! Follows one check, or one object under `each`, from contradiction to proof or to its end.
//!
//! A fail needs the least that a contradiction can have lasted: from when it was recorded to when reads began that still
//! found it. A pass needs the most: from the last read before it to when its end was recorded.

use super::{
    Doubt, Finding, Moments, Rule,
    findings::{Findings, Terms},
    instant::Instants,
    state::{Change, State},
};
use crate::history::{Assessment, Standing, Time, Unknown, seconds};

#[derive(Clone, Default)]
pub(super) struct Track {
    /// The object, under `each`.
    pub title: Option<String>,
    pub standing: Standing,
    pub is_claimed: bool,
    /// The last moment at which it held, as recorded, and the earliest that this can really have been.
    held: Time,
    held_at_least: Time,
    /// The last moment at which it was unknown, and why.
    unknown: Option<(Time, Unknown)>,
    /// When it became unknown, if it is, and not because something is not there yet.
    unknown_since: Option<Time>,
    /// Counts the stretches in which it did not hold, so that one stretch is one contradiction.
    episode: usize,
    counted: Option<usize>,
    proved: Option<usize>,
    /// For a check with no deadline.
    instants: Instants,
}

/// What a track is judged by, and where its conclusions go.
pub(super) struct Bench<'a> {
    pub terms: &'a Terms,
    pub state: &'a State,
    pub findings: &'a mut Findings,
    /// Gives the claim and the witness as they stand.
    pub show: &'a dyn Fn() -> Finding,
}

impl Track {
    pub(super) fn of(title: String) -> Self {
        Self { title: Some(title), ..Self::default() }
    }

    /// When the present contradiction began.
    fn since(&self) -> Time {
        self.held.max(self.unknown.as_ref().map_or(0, |(last, _)| *last))
    }

    fn is_proved(&self) -> bool {
        self.proved == Some(self.episode)
    }

    /// Whether all that stood when the check closed has ended.
    fn is_over(&self, terms: &Terms) -> bool {
        terms.closed.is_some_and(|closed| self.standing == Standing::Holds || self.held_at_least > closed)
    }

    fn doubt(&self, doubt: Doubt, bench: &mut Bench) {
        bench.findings.doubt(doubt, self.title.as_deref());
    }

    /// Takes a new assessment.
    pub(super) fn take(&mut self, assessment: Assessment, change: Change, bench: &mut Bench) {
        let (terms, state) = (bench.terms, bench.state);
        self.instants.note_support(assessment.supported, state.now);
        if self.is_over(terms) {
            return;
        }
        self.account_for_time(bench);
        let after = change.after.max(terms.opened);
        let is_probe = state.timelines.get(change.source).is_some_and(|timeline| timeline.is_probe);
        // The pause between two samples is the writer's choice. Without a deadline, nothing is measured against it.
        let counted_from = if is_probe && terms.within.is_none() { state.now } else { after };
        match (&self.standing, &assessment.standing) {
            (Standing::Holds, _) => self.held_at_least = counted_from,
            (_, Standing::Holds) => self.episode += 1,
            // What came after the end cannot show how it was before.
            (Standing::Unknown(_), Standing::Contradicted) if terms.closed.is_some() && terms.within.is_none() => {
                self.close(bench);
                return self.standing = Standing::Holds;
            }
            _ if change.is_news => self.held_at_least = self.held_at_least.min(counted_from),
            _ => {}
        }
        self.held_at_least = self.held_at_least.max(assessment.agreed.0);
        self.held = self.held.max(assessment.agreed.1);
        self.unknown_since = match &assessment.standing {
            Standing::Unknown(unknown) if !unknown.is_early => {
                // A sample that timed out knew nothing from when it began.
                self.unknown_since.or(Some(if is_probe { state.timelines[change.source].read } else { state.now }))
            }
            _ => None,
        };
        (self.standing, self.is_claimed) = (assessment.standing, assessment.claimed);
        if self.standing == Standing::Contradicted && self.counted.replace(self.episode) != Some(self.episode) {
            bench.findings.contradictions += 1;
        }
        if terms.within.is_none() {
            self.instants.note_claim(&self.standing, self.is_claimed, Change { after, ..change }, terms, state.now);
            self.suspect(bench);
        }
        self.settle(bench);
    }

    /// For a check with no deadline: notes the values that now stand side by side, for reads to prove.
    pub(super) fn suspect(&mut self, bench: &mut Bench) {
        if bench.terms.within.is_some() || self.is_proved() || self.is_over(bench.terms) {
            return;
        }
        let what = match &self.standing {
            Standing::Contradicted => Ok(self.finding(bench)),
            Standing::Unknown(unknown)
                if self.is_claimed && bench.terms.is_implies && bench.findings.doubt.is_none() =>
            {
                Err(unknown.clone())
            }
            _ => return,
        };
        self.instants.suspect(what, self.episode, bench.terms, bench.state);
    }

    fn finding(&self, bench: &Bench) -> Finding {
        let shown = if bench.findings.has_proof() { Finding::default() } else { (bench.show)() };
        Finding { object: self.title.clone(), moments: Moments { since: self.since(), proved: 0 }, ..shown }
    }

    /// Draws the conclusions that the time up to now allows, before the standing changes.
    fn account_for_time(&mut self, bench: &mut Bench) {
        let (terms, state) = (bench.terms, bench.state);
        match &self.standing {
            Standing::Holds => return self.held = state.now,
            Standing::Unknown(unknown) => self.unknown = Some((state.now, unknown.clone())),
            Standing::Contradicted => {}
        }
        bench.findings.longest = bench.findings.longest.max(state.ran(self.held, terms.excused()));
        if bench.findings.doubt.is_none()
            && !self.is_proved()
            && let Some(doubt) = self.overrun(terms, state)
        {
            self.doubt(doubt, bench);
        }
    }

    /// Why the stretch in which it has not held is too long for a pass, if it is.
    fn overrun(&self, terms: &Terms, state: &State) -> Option<Doubt> {
        let unknown_in_stretch = self.unknown.as_ref().filter(|(last, _)| *last > self.held);
        let was_unknown = |since: Time, unknown: &Unknown| {
            let doubt = Doubt::Unknown { when: format!("from {} on", seconds(since)), unknown: unknown.clone() };
            Rule::NotKnowingIsNotHolding.applies().then_some(doubt)
        };
        let is_past_limit = terms.is_past_limit(self.held_at_least, state);
        match (terms.within, unknown_in_stretch, &self.standing) {
            (Some(_), Some((_, unknown)), _) if is_past_limit => was_unknown(self.held, unknown),
            (Some(within), None, _) if is_past_limit => Some(Doubt::NearDeadline { since: self.held, within }),
            (None, _, Standing::Unknown(unknown)) => {
                was_unknown(self.unknown_since.filter(|since| terms.is_past_limit(*since, state))?, unknown)
            }
            (None, _, Standing::Contradicted) if Rule::NothingPassedOver.applies() => {
                let probes = || terms.sources.iter().map(|name| &state.timelines[name]).filter(|one| one.is_probe);
                let is_long =
                    if unknown_in_stretch.is_some() { terms.is_past_limit(self.since(), state) } else { is_past_limit };
                let is_sampled = probes().all(|probe| probe.read >= self.since());
                (is_sampled && (is_long || probes().count() > 1)).then(|| Doubt::Unordered { since: self.since() })
            }
            _ => None,
        }
    }

    /// Draws the conclusions that the reads so far allow.
    pub(super) fn settle(&mut self, bench: &mut Bench) {
        let (terms, state) = (bench.terms, bench.state);
        if self.is_overdue(terms, state) && self.unconfirmed(terms, state).next().is_none() {
            let finding = self.finding(bench);
            bench.findings.longest = bench.findings.longest.max(state.ran(self.held, terms.excused()));
            self.prove(finding, self.episode, bench);
        }
        for (what, episode) in self.instants.proved(terms, state) {
            match what {
                Ok(finding) => self.prove(finding, episode, bench),
                Err(unknown) => {
                    self.doubt(Doubt::Unknown { when: format!("at {}", seconds(state.now)), unknown }, bench)
                }
            }
        }
        for at in self.instants.unsupported(terms, state) {
            // One that reads have proved false is counted as that.
            if self.proved.is_some_and(|proved| proved + 1 >= self.episode) {
                continue;
            }
            bench.findings.unsupported += 1;
            self.doubt(Doubt::Unsupported { at }, bench);
        }
    }

    fn prove(&mut self, finding: Finding, episode: usize, bench: &mut Bench) {
        if self.proved.is_none_or(|proved| proved < episode) {
            self.proved = Some(episode);
            bench.findings.prove(finding, bench.state.now);
        }
    }

    /// The reads that proved the present contradiction do not hold, so it must be proved again.
    pub(super) fn retract(&mut self) {
        self.proved = None;
    }

    fn is_overdue(&self, terms: &Terms, state: &State) -> bool {
        self.standing == Standing::Contradicted
            && terms.within.is_some()
            && !self.is_proved()
            && !self.is_over(terms)
            && terms.is_past_limit(self.since(), state)
    }

    /// The sources that have not been read since the present contradiction ran out of time.
    fn unconfirmed<'a>(&self, terms: &'a Terms, state: &'a State) -> impl Iterator<Item = &'a str> + use<'a> {
        let since = self.since();
        let is_early = move |read| state.clock.ran(since, read, terms.excused()) < terms.limit(state);
        terms.sources.iter().filter(move |name| is_early(state.timelines[*name].read)).map(String::as_str)
    }

    /// The sources that must be read afresh before it can be settled as things stand.
    pub(super) fn wanted<'a>(&self, terms: &'a Terms, state: &'a State) -> Vec<&'a str> {
        match self.is_overdue(terms, state) {
            true => self.unconfirmed(terms, state).collect(),
            false => state.unread_since(&terms.sources, self.instants.needs_reads_since(terms, state)).collect(),
        }
    }

    /// Whether later lines may still conclude something about what has been recorded.
    pub(super) fn is_active(&self, terms: &Terms) -> bool {
        self.instants.are_pending() || self.standing != Standing::Holds && !self.is_proved() && !self.is_over(terms)
    }

    /// Whether recording should go on for it.
    pub(super) fn is_worth_following(&self, has_time: bool, terms: &Terms, state: &State) -> bool {
        let may_still_end_well = !terms.is_past_limit(self.held, state);
        let may_be_proved = self.standing == Standing::Contradicted && terms.within.is_some();
        let never_runs_out = state.clock.stopped_by(terms.excused()).is_some_and(|outage| outage.lasts);
        let needs_time = self.is_active(terms) && (may_still_end_well || may_be_proved) && !never_runs_out;
        self.instants.are_pending() || self.is_overdue(terms, state) || needs_time && has_time
    }

    /// Recording ends, so what still stands can never be settled.
    pub(super) fn close(&mut self, bench: &mut Bench) {
        let (terms, since) = (bench.terms, self.since());
        if !self.is_active(terms) || !Rule::NothingLeftStanding.applies() {
            return;
        }
        let doubt = match (&self.standing, bench.state.clock.stopped_by(terms.excused())) {
            (Standing::Unknown(unknown), _) => Doubt::Unknown { when: "at the end".into(), unknown: unknown.clone() },
            (_, Some(outage)) => Doubt::Unhealed { since, fault: outage.what.clone() },
            _ if terms.within.is_none() => Doubt::Unordered { since },
            _ => Doubt::LeftStanding { since },
        };
        self.doubt(doubt, bench);
        self.account_for_time(bench);
    }
}
