//! One check, followed through a history: when it is judged, on which objects, and with what result.

use super::{
    Basis, CheckResult, Doubt, Finding, Rule, Verdict,
    assess::{Assessor, Subject},
    clock::Excused,
    findings::{Findings, Terms},
    state::{Change, Counts, State, in_seconds},
    track::{Bench, Track},
};
use crate::{
    api::{text_at, title},
    expr::{Expression, Flaw, Item, Kind, Scope},
    history::{Assessment, Standing, Time, Unknown, seconds},
    scenario::{Check, Form},
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Its `from` has not passed.
    Early,
    /// It opens once all that it needs has been remembered.
    Due,
    Open,
    /// It is open until all its sources have been read since this moment.
    Ending(Time),
    /// It takes up no new contradiction, and follows those that stand.
    Following,
    Closed,
}

/// The whole check, or one object under `each`.
#[derive(Clone, Default)]
struct Entry {
    subject: Subject,
    track: Track,
    /// Whether its assessment came from values that the history hides.
    is_hidden: bool,
    is_deleted: bool,
}

/// Adds up the time in which at least one entry was in some state.
#[derive(Clone, Default)]
struct Stopwatch {
    entries: usize,
    since: Time,
    total: Time,
}

impl Stopwatch {
    fn switch(&mut self, was: bool, is: bool, state: &State) {
        (self.total, self.since) = (self.read(state), state.now);
        self.entries = self.entries + usize::from(is) - usize::from(was);
    }

    fn read(&self, state: &State) -> Time {
        self.total + if self.entries > 0 { state.ran(self.since, Excused::Never) } else { 0 }
    }
}

#[derive(Clone)]
pub(super) struct Trial {
    pub check: Check,
    terms: Terms,
    assessor: Assessor,
    remembered: Vec<String>,
    /// The list of `each`.
    list: Option<String>,
    phase: Phase,
    /// By number. Without `each` there is just one.
    entries: BTreeMap<usize, Entry>,
    /// The numbers of the objects that exist, by UID, and how many there have been.
    numbers: HashMap<String, usize>,
    numbered: usize,
    /// The entries that have something to settle.
    active: BTreeSet<usize>,
    /// See [`Subject::unchanged`].
    unchanged: Vec<String>,
    findings: Findings,
    is_exercised: bool,
    at_opening: Counts,
    claimed: Stopwatch,
    unknown: Stopwatch,
    /// The same, less the time in which something was only not there yet, with the latest reason.
    lacking: (Stopwatch, Option<Unknown>),
    /// Set when it closes.
    basis: Option<Basis>,
}

impl Trial {
    pub(super) fn new(index: usize, check: &Check, scope: &Scope, state: &State) -> Result<Self, Flaw> {
        let (assessor, list) = (Assessor::new(check, scope)?, check.each.values().next().cloned());
        let reads: BTreeSet<_> = assessor.expressions().flat_map(Expression::reads).chain(&list).cloned().collect();
        let (remembered, sources) =
            reads.into_iter().partition(|name| scope.names.get(name) == Some(&Kind::Remembered));
        let within = check.within.map(|within| state.scaled(within)).filter(|within| *within > 0);
        let is_implies = matches!(check.form, Form::Implies { .. });
        Ok(Self {
            terms: Terms { index, within, sources, is_implies, opened: 0, closed: None },
            phase: if check.from.is_some() { Phase::Early } else { Phase::Due },
            check: check.clone(),
            entries: list.is_none().then(Default::default).into_iter().collect(),
            unchanged: assessor.expressions().flat_map(Expression::reads_previous).map(String::from).collect(),
            assessor,
            remembered,
            list,
            numbers: HashMap::new(),
            numbered: 0,
            active: BTreeSet::new(),
            findings: Findings::default(),
            is_exercised: false,
            at_opening: Counts::default(),
            claimed: Stopwatch::default(),
            unknown: Stopwatch::default(),
            lacking: Default::default(),
            basis: None,
        })
    }

    pub(super) fn reads(&self, name: &str) -> bool {
        self.terms.sources.iter().chain(&self.remembered).any(|read| read == name)
    }

    fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Open | Phase::Ending(_))
    }

    fn is_judged(&self) -> bool {
        self.is_open() || self.phase == Phase::Following
    }

    /// A named step has ended, and all that it did shows in reads that begin at `done`.
    pub(super) fn step_ended(&mut self, name: &str, done: Time, state: &State) {
        if self.check.from.as_deref() == Some(name) && self.phase == Phase::Early {
            self.phase = Phase::Due;
        }
        if self.check.to.as_deref() == Some(name) {
            self.end_at(done, state);
        }
    }

    /// Begins judging, if its `from` has passed and all that it needs has been remembered.
    pub(super) fn open_if_due(&mut self, state: &mut State) {
        if self.phase == Phase::Due && self.remembered.iter().all(|name| state.world.is_read(name)) {
            (self.phase, self.terms.opened, self.at_opening) =
                (Phase::Open, state.now, state.counts(&self.terms.sources));
            self.entries.values_mut().for_each(|entry| entry.subject.unchanged = self.unchanged.clone());
            self.assess_all(Change { source: "", after: state.now, is_news: true, is_new_object: false }, state);
        }
    }

    /// Takes in news of something that it reads. `object` is a watch's new version, with whether it is its last.
    pub(super) fn take(&mut self, change: Change, object: Option<(&Value, bool)>, state: &mut State) {
        let own = object.filter(|_| self.list.as_deref() == Some(change.source));
        let number = own.and_then(|(object, is_deleted)| self.follow_object(object, is_deleted));
        if !self.is_judged() {
            return;
        }
        self.doubt_if_unconfirmed(change, state);
        if own.is_none() {
            self.unchanged.retain(|source| source != change.source);
            return self.assess_all(change, state);
        }
        // While a watch lists again, it has no value. All its objects are assessed once it has one.
        if !state.world.is_read(change.source) {
            return;
        }
        let reads_all = self.assessor.expressions().any(|expression| expression.reads_all_of(change.source));
        let others: Vec<_> =
            if reads_all { self.entries.keys().copied().collect() } else { self.active.iter().copied().collect() };
        for other in others.into_iter().filter(|other| Some(*other) != number) {
            match reads_all {
                true => self.assess(other, change, false, state),
                // Its values are the same, and are now part of another version of the list.
                false => self.on_track(other, state, Track::suspect),
            }
        }
        number.into_iter().for_each(|number| self.assess(number, change, true, state));
    }

    /// Keeps the entry of an object of `each` up to date, and gives its number.
    fn follow_object(&mut self, object: &Value, is_deleted: bool) -> Option<usize> {
        let identity = format!("{} {}", text_at(object, "/metadata/uid"), title(object));
        let Some(&number) = self.numbers.get(&identity) else {
            if is_deleted || matches!(self.phase, Phase::Following | Phase::Closed) {
                return None;
            }
            let mut subject = Subject::of(Item::new(object));
            subject.unchanged = self.unchanged.clone();
            self.numbered += 1;
            self.numbers.insert(identity, self.numbered);
            self.entries.insert(self.numbered, Entry { subject, track: Track::of(title(object)), ..Entry::default() });
            return Some(self.numbered);
        };
        let entry = self.entries.get_mut(&number)?;
        if is_deleted {
            entry.is_deleted = true;
            self.numbers.remove(&identity);
            if !self.is_judged() {
                self.entries.remove(&number);
            }
        } else if let Some(item) = &mut entry.subject.item {
            item.change(object);
        }
        Some(number)
    }

    /// A contradiction could hide in a long stretch before `change`, if no read shows what the source was in it.
    fn doubt_if_unconfirmed(&mut self, change: Change, state: &State) {
        let Some(timeline) = state.timelines.get(change.source).filter(|_| self.is_open()) else { return };
        let others = self.terms.sources.iter().filter(|name| *name != change.source);
        let has_other_changed = others.clone().any(|name| state.timelines[name].changed > change.after);
        let could_hide = match timeline.is_probe {
            true => {
                self.terms.within.is_some()
                    && (self.claimed.entries > 0 || self.claimed.since > change.after || others.count() == 0)
            }
            // Alone, a watch has every version in its order, however late. Its contradictions are timed by their track.
            false => has_other_changed,
        };
        if could_hide && self.terms.is_past_limit(change.after, state) && Rule::NotKnowingIsNotHolding.applies() {
            self.findings
                .doubt(Doubt::Unconfirmed { source: change.source.into(), from: change.after, to: state.now }, None);
        }
    }

    fn assess_all(&mut self, change: Change, state: &mut State) {
        for number in self.entries.keys().copied().collect::<Vec<_>>() {
            self.assess(number, change, self.list.as_deref() != Some(change.source), state);
        }
    }

    /// `is_about_it` is false for news of another object of the same list.
    fn assess(&mut self, number: usize, change: Change, is_about_it: bool, state: &mut State) {
        let Some(entry) = self.entries.get_mut(&number) else { return };
        if is_about_it {
            entry.subject.unchanged.retain(|source| source != change.source);
        }
        let own = match entry.is_deleted {
            true => Assessment::default(),
            false => self.assessor.assess(&mut entry.subject, &state.world, change, state.now),
        };
        let assessment;
        (assessment, entry.is_hidden) = state.adopt(self.terms.index, number, own);
        self.is_exercised |= assessment.exercised && self.is_open();
        self.on_track(number, state, |track, bench| track.take(assessment, change, bench));
    }

    /// Does something to an entry's track, and keeps up with what that changes.
    fn on_track(&mut self, number: usize, state: &State, act: impl FnOnce(&mut Track, &mut Bench)) {
        let Some(Entry { subject, track, is_hidden, is_deleted }) = self.entries.get_mut(&number) else { return };
        let show = || {
            let finding = self.assessor.show(subject, &state.world);
            if *is_hidden { finding.of_hidden_values() } else { finding }
        };
        let flags = |track: &Track| match &track.standing {
            Standing::Unknown(unknown) => [track.is_claimed, true, !unknown.is_early],
            _ => [track.is_claimed, false, false],
        };
        let before = flags(track);
        act(track, &mut Bench { terms: &self.terms, state, findings: &mut self.findings, show: &show });
        let stopwatches = [&mut self.claimed, &mut self.unknown, &mut self.lacking.0];
        for (stopwatch, (was, is)) in stopwatches.into_iter().zip(before.into_iter().zip(flags(track))) {
            if was != is {
                stopwatch.switch(was, is, state);
            }
        }
        if let Standing::Unknown(unknown) = &track.standing {
            self.lacking.1 = Some(unknown.clone());
        }
        if track.is_active(&self.terms) {
            self.active.insert(number);
        } else {
            self.active.remove(&number);
            if *is_deleted {
                self.entries.remove(&number);
            }
        }
    }

    fn on_active(&mut self, state: &State, act: impl Fn(&mut Track, &mut Bench)) {
        for number in self.active.clone() {
            self.on_track(number, state, &act);
        }
    }

    /// Draws the conclusions that the time and the reads so far allow.
    pub(super) fn settle(&mut self, state: &State) {
        if !self.is_judged() {
            return;
        }
        self.on_active(state, Track::settle);
        if matches!(self.phase, Phase::Ending(end) if state.are_read_since(&self.terms.sources, end)) {
            (self.phase, self.terms.closed) = (Phase::Following, Some(state.now));
        }
        if self.phase == Phase::Following && (self.active.is_empty() || !Rule::NothingLeftStanding.applies()) {
            self.close(0, state);
        }
    }

    /// Stops taking up new contradictions, once the history holds all that had happened by `end`.
    pub(super) fn end_at(&mut self, end: Time, state: &State) {
        match self.phase {
            Phase::Early | Phase::Due => self.phase = Phase::Closed,
            Phase::Open => self.phase = Phase::Ending(end),
            _ => {}
        }
        self.settle(state);
    }

    /// Ends judging for good. A check that is still open must have been read up to `end`.
    pub(super) fn close(&mut self, end: Time, state: &State) {
        if !self.is_judged() {
            return self.phase = Phase::Closed;
        }
        self.on_active(state, Track::close);
        let end = if let Phase::Ending(own) = self.phase { own } else { end };
        if let Some(source) = state.unread_since(&self.terms.sources, end).next().filter(|_| self.is_open()) {
            self.findings.doubt(Doubt::Unfinished { source: source.into() }, None);
        }
        let (lacking, judged) = (self.lacking.0.read(state), state.ran(self.terms.opened, Excused::Never));
        let is_mostly_unknown = self.terms.within.is_none() && lacking >= self.terms.limit(state).max(judged / 2);
        if let Some(unknown) =
            self.lacking.1.take().filter(|_| is_mostly_unknown && Rule::NotKnowingIsNotHolding.applies())
        {
            self.findings.doubt(
                Doubt::Unknown { when: format!("for {} of {}", seconds(lacking), seconds(judged)), unknown },
                None,
            );
        }
        (self.basis, self.phase) = (self.measure(state), Phase::Closed);
    }

    /// A watch has lost versions.
    pub(super) fn gap(&mut self, source: &str, why: &str) {
        if self.is_judged() {
            self.findings.doubt(Doubt::Gap { source: source.into(), why: why.into() }, None);
        }
    }

    /// The reads of `source` that began after `since` do not hold, nor then do the proofs or the end that needed them.
    pub(super) fn retract(&mut self, source: &str, since: Time, state: &State) {
        let needs_reads = self.terms.within.is_some() || self.terms.sources.len() > 1;
        let was_proved = needs_reads && self.findings.retract(since);
        if was_proved || self.terms.closed.is_some_and(|closed| closed > since) {
            self.findings.doubt(Doubt::Late { source: source.into() }, None);
        }
        if was_proved {
            for number in self.entries.keys().copied().collect::<Vec<_>>() {
                self.on_track(number, state, |track, _| track.retract());
            }
        }
    }

    /// The sources of which a fresh read is needed.
    pub(super) fn wanted<'a>(&'a self, state: &'a State) -> Vec<&'a str> {
        if !self.is_judged() {
            return Vec::new();
        }
        let Terms { sources, within, .. } = &self.terms;
        let timelines = || sources.iter().map(|name| (name.as_str(), &state.timelines[name]));
        let is_unordered = within.is_none() && sources.len() > 1;
        // With no deadline, a claim that lasts one write can be proved only between two reads of the others.
        let changed = timelines().map(|(_, timeline)| timeline.changed).max().filter(|_| is_unordered);
        let end = if let Phase::Ending(end) = self.phase { Some(end) } else { None };
        let mut wanted: Vec<_> = state.unread_since(sources, changed.max(end).unwrap_or_default()).collect();
        // Steady reads keep what a pass must allow for well below the limit.
        let quarter = self.terms.limit(state) / 4;
        for (name, timeline) in timelines() {
            let pace = match (timeline.is_probe, within) {
                (false, Some(within)) => {
                    (within / 10).min(state.scaled_seconds(1)).max(quarter.min(4 * timeline.read_took))
                }
                (false, None) if is_unordered => quarter,
                (true, _) if within.is_some() || self.lacking.0.entries > 0 => quarter,
                _ => continue,
            };
            wanted.extend((state.now.saturating_sub(timeline.read) >= pace).then_some(name));
        }
        wanted.extend(self.active.iter().flat_map(|number| self.entries[number].track.wanted(&self.terms, state)));
        wanted
    }

    /// Whether recording should go on for it, once it has been told to end. Unless it `has_time`, only reads are waited for.
    pub(super) fn is_worth_following(&self, has_time: bool, state: &State) -> bool {
        let is_worth = |number| self.entries[number].track.is_worth_following(has_time, &self.terms, state);
        self.is_open() || self.phase == Phase::Following && self.active.iter().any(is_worth)
    }

    /// Its deadline, if it is still being judged.
    pub(super) fn deadline(&self) -> Time {
        self.terms.within.filter(|_| self.is_judged()).unwrap_or_default()
    }

    /// How long recording must go on after the last step for this check.
    pub(super) fn tail(&self) -> Time {
        if self.phase == Phase::Open { self.deadline() } else { 0 }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.findings.has_proof()
    }

    fn measure(&self, state: &State) -> Option<Basis> {
        let (Findings { contradictions, unsupported, longest, .. }, within) = (&self.findings, self.terms.within);
        let unproved = contradictions.saturating_sub(self.findings.proved());
        let basis = || Basis {
            claimed_seconds: self.terms.is_implies.then(|| in_seconds(self.claimed.read(state))),
            deadline_seconds: within.map(in_seconds),
            longest_seconds: within.map_or(0.0, |within| in_seconds(within.min(*longest))),
            unknown_seconds: in_seconds(self.unknown.read(state)),
            unordered: if within.is_some() { 0 } else { unproved.saturating_sub(*unsupported) },
            unsupported: *unsupported,
            ..state.basis(&self.terms.sources, self.at_opening)
        };
        self.basis.clone().or(self.is_judged().then(basis))
    }

    pub(super) fn result(&self, state: &State) -> CheckResult {
        let result =
            CheckResult { name: self.check.name.clone(), basis: self.measure(state), ..CheckResult::default() };
        match (self.findings.finding(), &self.findings.doubt) {
            (Some(finding), _) => {
                let reason = Some(self.failure(&finding));
                CheckResult { verdict: Verdict::Fail, reason, finding: Some(finding), ..result }
            }
            (None, Some((doubt, object))) => result.doubted(doubt, object.as_deref()),
            (None, None) if self.is_exercised => CheckResult { verdict: Verdict::Pass, ..result },
            (None, None) => match (&self.list, &result.basis) {
                (_, None) => CheckResult { reason: Some(super::verdict::NOT_REACHED.into()), ..result },
                (Some(_), _) if self.check.may_be_empty && self.numbered == 0 => {
                    CheckResult { verdict: Verdict::Pass, ..result }
                }
                (Some(list), _) if self.numbered == 0 => result.doubted(&Doubt::Vacuous { list: list.clone() }, None),
                _ => result.doubted(&self.assessor.why_idle(), None),
            },
        }
    }

    fn failure(&self, finding: &Finding) -> String {
        let what = match (&self.check.form, self.terms.within.map(seconds)) {
            (Form::Equals { .. }, Some(within)) => {
                format!("for {within}, the claim matched nothing that the witness saw")
            }
            (Form::Equals { .. }, None) => "the claim differed from the witness".into(),
            (Form::Always { .. }, Some(within)) => format!("it was false for {within}"),
            (Form::Always { .. }, None) => "it was false".into(),
            (Form::Implies { .. }, Some(within)) => format!("for {within}, the claim was true and the witness false"),
            (Form::Implies { .. }, None) => "the claim was true while the witness was false".into(),
        };
        finding.object.iter().map(|object| format!("{object}: ")).collect::<String>() + &what
    }
}
