//! An `until` or `expect` step, judged from the history by the clock that checks go by.

use super::{
    Basis, CheckResult, Doubt, Finding, Moments, Rule, Verdict, assess,
    clock::Excused,
    matching::Matcher,
    order::{self, Overlap},
    state::{Counts, State, in_seconds},
};
use crate::{
    expr::{Expression, Flaw, Kind, Loops, Outcome, Scope, Shown, View},
    history::{self, Assessment, Goal, Standing, Time},
    scenario::Span,
};
use serde_json::Value;
use std::{collections::BTreeSet, time::Duration};

#[derive(Clone)]
enum Target {
    /// With its loops, unless they may be empty.
    Expression(Box<Expression>, Option<Loops>),
    Objects(Matcher),
}

/// How a wait ended.
#[derive(Clone)]
pub(super) enum Ending {
    Met,
    Missed(Box<Finding>),
    Unsettled(Doubt),
}

#[derive(Clone)]
pub(super) struct Waiting {
    /// Its number among the assessed checks.
    number: usize,
    /// An `until` needs no proof, since it can neither pass nor fail a run.
    is_promise: bool,
    within: Time,
    sources: Vec<String>,
    target: Target,
    began: Time,
    /// When the history had caught up with the step's beginning. The deadline runs from then.
    started: Option<(Time, Counts)>,
    assessment: Assessment,
    is_hidden: bool,
    /// The list whose emptiness keeps it from being met.
    empty_list: Option<String>,
    /// The stretches, one of each source, that seemed to meet it in time, and since when it has seemed so.
    candidates: Vec<Vec<usize>>,
    met_since: Option<Time>,
    /// How much of the deadline had gone when it first seemed to be met.
    took: Option<Time>,
    /// Why it cannot be said to have been missed.
    doubt: Option<Doubt>,
    pub ending: Option<Ending>,
    basis: Option<Basis>,
}

impl Waiting {
    pub(super) fn new(
        wait: &history::Wait,
        number: usize,
        is_promise: bool,
        scope: &Scope,
        state: &State,
    ) -> Result<Self, Flaw> {
        let (target, sources): (_, BTreeSet<_>) = match &wait.goal {
            Goal::Objects(partials) => {
                (Target::Objects(Matcher::new(partials)), partials.iter().map(|one| one.source.clone()).collect())
            }
            Goal::Expression(text) => {
                let expression = Expression::compile(text, scope)?;
                let counts_loops = is_promise && !wait.may_be_empty && Rule::NothingVacuous.applies();
                let loops = counts_loops.then(|| Loops::of(&expression));
                let sources = expression.reads().iter().filter(|name| scope.names[*name] != Kind::Remembered);
                let sources = sources.cloned().collect();
                (Target::Expression(expression.into(), loops), sources)
            }
        };
        Ok(Self {
            number,
            is_promise,
            within: state.scaled(wait.within),
            sources: sources.into_iter().collect(),
            target,
            began: state.now,
            started: None,
            assessment: Assessment::default(),
            is_hidden: false,
            empty_list: None,
            candidates: Vec::new(),
            met_since: None,
            took: None,
            doubt: None,
            ending: None,
            basis: None,
        })
    }

    pub(super) fn reads(&self, source: &str) -> bool {
        self.sources.iter().any(|name| name == source)
    }

    /// Takes in news of a source that it reads. `object` is a watch's new version, with whether it is its last.
    pub(super) fn take(&mut self, source: &str, object: Option<(&Value, bool)>, state: &mut State) {
        if let (Target::Objects(matcher), Some((object, is_deleted))) = (&mut self.target, object) {
            matcher.change(source, object, is_deleted);
        }
        if self.started.is_some() {
            self.assess(state);
        }
    }

    fn evaluate(&mut self, state: &State) -> Assessment {
        let view = View::from(&state.world);
        let outcome = match &mut self.target {
            Target::Objects(matcher) => match self.sources.iter().find(|name| !state.world.is_read(name)) {
                Some(unread) => Outcome::Unread(state.world.why_unread(unread)),
                None => Outcome::Value(matcher.is_met().into()),
            },
            Target::Expression(expression, loops) => {
                let outcome = assess::evaluate(expression, &view);
                if let Some(loops) = loops {
                    loops.note_the_past(&view);
                    loops.note(&view);
                    self.empty_list = loops.always_empty(&view).map(String::from);
                }
                outcome
            }
        };
        let standing = match outcome {
            _ if outcome.is(true) => Standing::Holds,
            Outcome::Unread(_) | Outcome::Error(_) => assess::unknown("expression", &outcome),
            _ => Standing::Contradicted,
        };
        Assessment {
            exercised: standing == Standing::Holds && self.empty_list.is_none(),
            standing,
            ..Assessment::default()
        }
    }

    fn assess(&mut self, state: &mut State) {
        let own = self.evaluate(state);
        (self.assessment, self.is_hidden) = state.adopt(self.number, 0, own);
        if !self.assessment.exercised {
            return self.met_since = None;
        }
        let took = self.ran(state.now, state);
        if self.met_since.is_none() && took > self.within && self.is_promise {
            return self.doubt = Some(Doubt::JustInOrLate { within: self.within });
        }
        self.took.get_or_insert(took);
        self.met_since.get_or_insert(state.now);
        self.doubt = Some(Doubt::Fleeting { at: state.now });
        self.candidates.extend(self.sources.iter().map(|name| state.timelines[name].present()).collect::<Option<_>>());
    }

    fn ran(&self, until: Time, state: &State) -> Time {
        self.started.map_or(0, |(started, _)| state.clock.ran(started, until, Excused::Step))
    }

    /// The sources that have not been read since the deadline ran out.
    fn unconfirmed<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a str> {
        let is_early = |read: Time| self.ran(read, state) < self.within;
        self.sources.iter().filter(move |name| is_early(state.timelines[*name].read)).map(String::as_str)
    }

    /// Whether reads show that the values which met it stood at one moment.
    fn is_proved(&mut self, state: &State) -> bool {
        let overlap = |stretches: &Vec<usize>| order::overlap_of(&self.sources, stretches, &state.timelines);
        self.candidates.retain(|stretches| overlap(stretches) != Overlap::Unprovable);
        let needs_no_proof = !self.is_promise || self.sources.len() < 2 || !Rule::OneJudge.applies();
        self.met_since.is_some_and(|since| needs_no_proof || state.are_read_since(&self.sources, since))
            || self.candidates.iter().any(|stretches| overlap(stretches) == Overlap::Proved)
    }

    /// Draws the conclusions that the time and the reads so far allow.
    pub(super) fn settle(&mut self, state: &mut State) {
        if self.ending.is_some() || !state.are_read_since(&self.sources, self.began) && self.started.is_none() {
            return;
        }
        if self.started.is_none() {
            self.started = Some((state.now, state.counts(&self.sources)));
            self.assess(state);
        }
        let is_pending = |this: &Self| this.met_since.is_some() || !this.candidates.is_empty();
        let is_overdue = (self.sources.is_empty() || self.ran(state.now, state) >= self.within)
            && self.unconfirmed(state).next().is_none();
        if self.is_proved(state) {
            self.end(Ending::Met, state);
        } else if is_overdue && !is_pending(self) {
            self.end(self.miss(state), state);
        }
    }

    fn miss(&self, state: &State) -> Ending {
        let doubt = match (&self.assessment.standing, &self.empty_list) {
            (Standing::Unknown(unknown), _) => {
                Some(Doubt::Unknown { when: format!("after {}", self.deadline()), unknown: unknown.clone() })
            }
            (Standing::Holds, Some(list)) => Some(Doubt::Vacuous { list: list.clone() }),
            _ => self.doubt.clone(),
        };
        doubt.map_or_else(
            || {
                let moments = Moments { since: self.began, proved: state.now };
                let finding = Finding { witness: Some(self.show(state)), moments, count: 1, ..Finding::default() };
                let is_hidden = self.is_hidden && matches!(self.target, Target::Expression(..));
                Ending::Missed(if is_hidden { finding.of_hidden_values() } else { finding }.into())
            },
            Ending::Unsettled,
        )
    }

    fn show(&self, state: &State) -> Shown {
        match &self.target {
            Target::Expression(expression, _) => expression.show(&state.world),
            Target::Objects(matcher) => matcher.show(),
        }
    }

    fn end(&mut self, ending: Ending, state: &State) {
        let took = self.took.filter(|_| matches!(ending, Ending::Met)).unwrap_or(self.within);
        self.basis = self.started.map(|(_, counts)| Basis {
            deadline_seconds: Some(in_seconds(self.within)),
            longest_seconds: in_seconds(took),
            ..state.basis(&self.sources, counts)
        });
        self.ending = Some(ending);
    }

    /// A watch has lost versions, one of which may have met it.
    pub(super) fn gap(&mut self, source: &str, why: &str) {
        self.doubt = Some(Doubt::Gap { source: source.into(), why: why.into() });
    }

    /// The reads of `source` that began after `since` do not hold, nor then does a miss that they proved.
    pub(super) fn retract(&mut self, source: &str, since: Time) {
        if matches!(&self.ending, Some(Ending::Missed(finding)) if finding.moments.proved > since) {
            self.ending = Some(Ending::Unsettled(Doubt::Late { source: source.into() }));
        }
    }

    /// The sources of which a fresh read is needed.
    pub(super) fn wanted<'a>(&'a self, state: &'a State) -> Vec<&'a str> {
        let stretches = self.candidates.iter().flat_map(|stretches| self.sources.iter().zip(stretches));
        let arrivals = stretches.map(|(name, index)| state.timelines[name].stretch(*index).arrived);
        let needed = arrivals.chain(self.met_since).fold(self.began, Time::max);
        let is_overdue = self.started.is_some() && self.ran(state.now, state) >= self.within;
        // A sample that is first taken at the deadline could not show that it came true in time.
        let is_due = |name: &&str| {
            state.timelines[*name].is_probe && state.now - state.timelines[*name].read >= self.within / 10
        };
        let due = self.sources.iter().map(String::as_str).filter(is_due);
        state
            .unread_since(&self.sources, needed)
            .chain(self.unconfirmed(state).filter(|_| is_overdue))
            .chain(due)
            .collect()
    }

    /// How long it has waited for nothing but reads: those before its deadline begins, or those after it has run out.
    pub(super) fn kept_waiting(&self, state: &State) -> Time {
        match self.started {
            None => state.ran(self.began, Excused::Never),
            Some(_) => self.ran(state.now, state).saturating_sub(self.within),
        }
    }

    fn deadline(&self) -> Span {
        Span(Duration::from_micros(self.within))
    }

    /// Nothing until it has ended.
    pub(super) fn result(&self, name: &str) -> Option<CheckResult> {
        let result = CheckResult { name: name.into(), basis: self.basis.clone(), ..CheckResult::default() };
        Some(match self.ending.as_ref()? {
            Ending::Met => CheckResult { verdict: Verdict::Pass, ..result },
            Ending::Unsettled(doubt) => result.doubted(doubt, None),
            Ending::Missed(finding) => {
                let what =
                    if matches!(self.target, Target::Objects(_)) { "nothing matched" } else { "it did not come true" };
                let reason = Some(format!("{what} within {}", self.deadline()));
                CheckResult { verdict: Verdict::Fail, reason, finding: Some(*finding.clone()), ..result }
            }
        })
    }
}
