//! Takes a history line by line, live or from a file, and keeps the verdict so far.

use super::{
    CheckResult, Finding, Judgement, Moments, Verdict,
    clock::Outage,
    order::Timeline,
    state::{Change, State, in_seconds},
    trial::Trial,
    verdict::{HELD_SO_FAR, NOT_REACHED},
    waiting::{Ending, Waiting},
};
use crate::{
    Result,
    expr::{Kind, Scope, World},
    history::{Assessed, Event, FaultPhase, Goal, Header, Line, Plan, StepOutcome, Time, Wait},
    scenario::{Check, Span},
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// How late a version is taken to be at most, in a history that has no steady reads to show it.
const ASSUMED_LAG: Span = Span(Duration::from_millis(500));

#[derive(Clone, Default)]
pub(crate) struct Judge {
    /// All of the result but its verdicts.
    about: Judgement,
    scope: Scope,
    state: State,
    trials: Vec<Trial>,
    /// The steps that count as checks, by index, as their ends were recorded.
    promises: BTreeMap<usize, CheckResult>,
    /// The steps that have waited, by index. Only the last can still be waiting.
    waits: BTreeMap<usize, Waiting>,
    /// Each probe's last sample.
    samples: BTreeMap<String, Result<Value, String>>,
    faults: Vec<(String, Time)>,
    step_began: Time,
    is_skipped: bool,
    is_ready: bool,
    closing: Option<Time>,
    is_stopped: bool,
    has_ended: bool,
}

impl Judge {
    /// Fails only on an expression that does not compile.
    pub(crate) fn feed(&mut self, line: &Line) -> Result<()> {
        self.state.now = line.t;
        self.state.made.clear();
        self.state.given = line.assessed.iter().map(|one| ((one.check, one.object), one.assessment.clone())).collect();
        match &line.event {
            Event::Header(header) => self.header(header),
            Event::Cluster { backend, kubernetes, .. } => {
                (self.about.backend, self.about.kubernetes) = (Some(backend.clone()), Some(kubernetes.clone()));
            }
            Event::Skipped { why } => {
                self.is_skipped = true;
                self.about.problems.push(why.clone());
            }
            Event::Plan(plan) => self.plan(plan)?,
            Event::Ready => self.is_ready = true,
            Event::Step { .. } => self.step_began = line.t,
            Event::Wait(wait) => self.wait(wait)?,
            Event::StepEnd { index, name, outcome } => self.step_end(*index, name.as_deref(), outcome),
            Event::Fault { index, what, phase: FaultPhase::Begun, disables, checks, lasts, .. } => {
                self.faults.push((what.clone(), line.t));
                if *disables {
                    let (what, checks) = (what.clone(), checks.clone());
                    self.state.clock.stop(Outage { step: *index, what, checks, lasts: *lasts, from: line.t, to: None });
                }
            }
            Event::Fault { index, phase: FaultPhase::Healed, .. } => self.state.clock.resume(*index, line.t),
            Event::Stall { lost, .. } => self.state.clock.stall(*lost, line.t),
            Event::Remember { name, value } => {
                self.state.world.set(name, value);
                self.tell(Change { source: name, after: line.t, is_news: true, is_new_object: false }, None);
            }
            Event::Put { source, .. } | Event::Delete { source, .. } if self.is_stopped => {
                let problem = format!("a version of `{source}` came after judging had ended, so its watch was behind");
                self.about.problems.extend((!self.about.problems.contains(&problem)).then_some(problem));
            }
            Event::Put { source, object } => self.watched(source, Some((object, false))),
            Event::Delete { source, object } => self.watched(source, Some((object, true))),
            Event::Read { source, began } => self.read(source, *began),
            Event::Late { source, since } => self.retract(source, *since),
            Event::Gap { source, why } => self.gap(source, why),
            Event::Sample { source, began, value, unknown } => {
                self.sample(source, *began, unknown.clone().map_or_else(|| Ok(value.clone()), Err));
            }
            Event::Images { images } => {
                self.about.images.extend(images.iter().cloned());
                self.about.images.sort();
                self.about.images.dedup();
            }
            Event::Problem { message, bad_input } => {
                self.about.problems.push(message.clone());
                self.about.bad_input |= bad_input;
            }
            Event::Closing => self.closing = Some(line.t),
            Event::Settling => self.trials.iter_mut().for_each(|trial| trial.end_at(line.t, &self.state)),
            Event::Stop => {
                self.trials.iter_mut().for_each(|trial| trial.close(self.closing.unwrap_or(line.t), &self.state));
                self.is_stopped = true;
            }
            Event::End => self.has_ended = true,
            Event::Fault { .. } | Event::Note { .. } | Event::Other => {}
        }
        for trial in self.trials.iter_mut().filter(|_| self.is_ready) {
            trial.open_if_due(&mut self.state);
            trial.settle(&self.state);
        }
        self.waits.values_mut().next_back().into_iter().for_each(|wait| wait.settle(&mut self.state));
        Ok(())
    }

    fn header(&mut self, header: &Header) {
        let Header {
            scenario, product, target, product_version, defects, candidates, inputs, again, time_scale, ..
        } = header.clone();
        self.about = Judgement {
            scenario,
            product,
            target,
            product_version,
            defects,
            candidates,
            inputs,
            again,
            ..Judgement::default()
        };
        self.state.time_scale = if time_scale > 0.0 { time_scale } else { 1.0 };
    }

    fn plan(&mut self, plan: &Plan) -> Result<()> {
        (self.scope, self.state.world, self.state.is_paced) = (plan.scope.clone(), World::new(&plan.scope), plan.paced);
        let timeline = |(name, kind): (&String, &Kind)| (name.clone(), Timeline::new(*kind == Kind::Probe));
        self.state.timelines = plan.scope.names.iter().map(timeline).collect();
        let trial = |(index, check): (_, &Check)| {
            Trial::new(index, check, &plan.scope, &self.state).map_err(|flaw| flaw.at(&check.name))
        };
        self.trials = plan.checks.iter().enumerate().map(trial).collect::<Result<_>>()?;
        let unreached = |name: &String| CheckResult {
            name: name.clone(),
            reason: Some(NOT_REACHED.into()),
            ..CheckResult::default()
        };
        self.promises = plan.promises.iter().map(|(index, name)| (*index, unreached(name))).collect();
        Ok(())
    }

    fn wait(&mut self, wait: &Wait) -> Result<()> {
        if let Goal::Objects(partials) = &wait.goal {
            for partial in partials {
                self.state.world.add(&partial.source, Kind::List);
                self.state.timelines.insert(partial.source.clone(), Timeline::new(false));
            }
        }
        let (number, is_promise) = (self.trials.len() + wait.index, self.promises.contains_key(&wait.index));
        let waiting = Waiting::new(wait, number, is_promise, &self.scope, &self.state);
        self.waits.insert(wait.index, waiting.map_err(|flaw| flaw.at(&format!("step {}", wait.index + 1)))?);
        Ok(())
    }

    fn step_end(&mut self, index: usize, name: Option<&str>, outcome: &StepOutcome) {
        let (verdict, reason, finding) = match outcome.clone() {
            StepOutcome::Done => (Verdict::Pass, None, None),
            StepOutcome::Broken { since, why, seen } => {
                let moments = Moments { since, proved: self.state.now };
                (Verdict::Fail, Some(why), Some(Finding { witness: seen, moments, count: 1, ..Finding::default() }))
            }
            StepOutcome::Failed { why } => (Verdict::Inconclusive, Some(why), None),
        };
        match self.promises.get_mut(&index) {
            Some(promise) => {
                *promise =
                    CheckResult { name: promise.name.clone(), verdict, reason, finding, ..CheckResult::default() }
            }
            None => self.about.problems.extend(reason),
        }
        // A wait that was given up on must not be settled by what comes after its step.
        if self.waits.get(&index).is_some_and(|wait| wait.ending.is_none()) {
            self.waits.remove(&index);
        }
        // Without steady reads, the sources were read before a step's end was written down, and not after.
        let done = if self.state.is_paced { self.state.now } else { self.step_began };
        if let (Some(name), Verdict::Pass) = (name, verdict) {
            self.trials.iter_mut().for_each(|trial| trial.step_ended(name, done, &self.state));
        }
    }

    /// The step that is waiting, if one is.
    fn waiting(&self) -> Option<&Waiting> {
        self.waits.values().next_back().filter(|wait| wait.ending.is_none())
    }

    /// Tells a change to all that read its source.
    fn tell(&mut self, change: Change, object: Option<(&Value, bool)>) {
        for trial in self.trials.iter_mut().filter(|trial| trial.reads(change.source)) {
            trial.take(change, object, &mut self.state);
        }
        let waiting = self.waits.values_mut().next_back().filter(|wait| wait.ending.is_none());
        if let Some(wait) = waiting.filter(|wait| wait.reads(change.source)) {
            wait.take(change.source, object, &mut self.state);
        }
    }

    /// A watch has a new version of an object, with whether it is its last, or has lost or regained its value.
    fn watched(&mut self, source: &str, object: Option<(&Value, bool)>) {
        let (now, assumed_lag) = (self.state.now, self.state.scaled(ASSUMED_LAG));
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        let is_new_object =
            object.is_some_and(|(object, is_deleted)| self.state.world.change(source, object, is_deleted));
        timeline.begin(now);
        timeline.changed = now;
        timeline.values += usize::from(object.is_some());
        timeline.objects += usize::from(is_new_object);
        let after =
            if self.state.is_paced { timeline.read } else { timeline.read.max(now.saturating_sub(assumed_lag)) };
        self.tell(Change { source, after, is_news: true, is_new_object }, object);
    }

    fn read(&mut self, source: &str, began: Time) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        timeline.confirm(began, self.state.now);
        if !self.state.world.is_read(source) {
            self.state.world.set_unread(source, None);
            self.watched(source, None);
        }
    }

    fn retract(&mut self, source: &str, since: Time) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        timeline.retract(since);
        for trial in self.trials.iter_mut().filter(|trial| trial.reads(source)) {
            trial.retract(source, since, &self.state);
        }
        self.waits.values_mut().filter(|wait| wait.reads(source)).for_each(|wait| wait.retract(source, since));
    }

    fn gap(&mut self, source: &str, why: &str) {
        self.state.world.set_unread(source, Some("has a gap in its watch".into()));
        self.trials.iter_mut().filter(|trial| trial.reads(source)).for_each(|trial| trial.gap(source, why));
        self.waits.values_mut().filter(|wait| wait.reads(source)).for_each(|wait| wait.gap(source, why));
        self.watched(source, None);
    }

    fn sample(&mut self, source: &str, began: Time, value: Result<Value, String>) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        let (after, is_news) = (timeline.read, self.samples.get(source) != Some(&value));
        timeline.confirm(began, self.state.now);
        timeline.begin(self.state.now);
        timeline.values += 1;
        if is_news {
            timeline.changed = self.state.now;
            match &value {
                Ok(value) => self.state.world.set(source, value),
                Err(why) => self.state.world.set_unread(source, Some(format!("could not be read: {why}"))),
            }
            self.samples.insert(source.into(), value);
        }
        self.tell(Change { source, after, is_news, is_new_object: false }, None);
    }

    /// The assessments that the last line led to, each with whether the line had to give it.
    pub(super) fn assessed(&self) -> impl Iterator<Item = &(Assessed, bool)> {
        self.state.made.iter()
    }

    pub(crate) fn world(&self) -> &World {
        &self.state.world
    }

    /// When the latest read of `source` began, if it has been read.
    pub(crate) fn last_read(&self, source: &str) -> Time {
        self.state.timelines.get(source).map_or(0, |timeline| timeline.read)
    }

    /// Lets time pass with no line, for the questions below. It concludes nothing.
    pub(crate) fn advance(&mut self, now: Time) {
        self.state.now = now;
    }

    /// How much time the machine has lost so far.
    pub(crate) fn lost(&self) -> Time {
        self.state.clock.lost_by(self.state.now)
    }

    /// The sources of which a fresh read is needed.
    pub(crate) fn wanted(&self) -> BTreeSet<&str> {
        let of_the_step = self.waiting().into_iter().flat_map(|wait| wait.wanted(&self.state));
        self.trials.iter().flat_map(|trial| trial.wanted(&self.state)).chain(of_the_step).collect()
    }

    /// How the step with this index has ended, if it waited and the history has settled it.
    pub(crate) fn waited(&self, index: usize) -> Option<CheckResult> {
        self.waits.get(&index)?.result("")
    }

    /// How long the step that is waiting has been kept from its end by sources that do not answer.
    pub(crate) fn kept_waiting(&self) -> Duration {
        Duration::from_micros(self.waiting().map_or(0, |wait| wait.kept_waiting(&self.state)))
    }

    /// How long recording must go on after the last step.
    pub(crate) fn tail(&self) -> Duration {
        Duration::from_micros(self.trials.iter().map(Trial::tail).max().unwrap_or_default())
    }

    /// The longest deadline of the checks that are still judged.
    pub(crate) fn longest_deadline(&self) -> Duration {
        Duration::from_micros(self.trials.iter().map(Trial::deadline).max().unwrap_or_default())
    }

    /// After `Settling`: whether more recording could still settle a check. In a hurry, only a control is given time.
    pub(crate) fn is_worth_following(&self, is_hurried: bool) -> bool {
        let has_time = |trial: &Trial| !is_hurried || !trial.check.control_for.is_empty();
        self.trials.iter().any(|trial| trial.is_worth_following(has_time(trial), &self.state))
    }

    /// Whether a verdict rests on the last reads of a source.
    pub(crate) fn relies_on(&self, source: &str) -> bool {
        let has_missed = |wait: &&Waiting| matches!(wait.ending, Some(Ending::Missed(_)));
        self.trials.iter().any(|trial| trial.reads(source))
            || self.waits.values().filter(has_missed).any(|wait| wait.reads(source))
    }

    /// The results of the steps that count as checks.
    fn promised(&self) -> impl Iterator<Item = CheckResult> {
        let judged = |index, name| self.waits.get(index)?.result(name);
        self.promises
            .iter()
            .map(move |(index, recorded)| judged(index, &recorded.name).unwrap_or_else(|| recorded.clone()))
    }

    /// Whether a check that is no control has been contradicted.
    pub(crate) fn has_failed(&self) -> bool {
        self.trials.iter().any(|trial| trial.has_failed() && trial.check.control_for.is_empty())
            || self.promises.values().any(|promise| promise.verdict == Verdict::Fail)
    }

    /// Whether the run would be a failure if it ended now. A contradiction whose control has yet to hold is none.
    pub(crate) fn would_fail(&self) -> bool {
        self.has_failed() && self.judgement().verdict == Verdict::Fail
    }

    /// Whether the history has had its last line.
    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether something other than a check keeps the run from passing.
    pub(crate) fn has_problems(&self) -> bool {
        !self.about.problems.is_empty()
    }

    pub(crate) fn judgement(&self) -> Judgement {
        let mut checks: Vec<_> =
            self.trials.iter().map(|trial| trial.result(&self.state)).chain(self.promised()).collect();
        let void = |check: &mut CheckResult, why: String| {
            (check.verdict, check.reason, check.advice) = (Verdict::Inconclusive, Some(why), None);
        };
        // A control may itself rest on a control.
        for (index, control) in std::iter::repeat_n(self.trials.iter().enumerate(), self.trials.len()).flatten() {
            if !control.check.control_for.is_empty() && checks[index].verdict != Verdict::Pass {
                checks[index].verdict = Verdict::Inconclusive;
                let resting = checks.iter_mut().filter(|check| control.check.control_for.contains(&check.name));
                for check in resting {
                    void(check, format!("its control, \"{}\", did not hold", control.check.name));
                    check.advice =
                        Some("see why the control did not hold; until it does, this check shows nothing".into());
                }
            }
        }
        let mut problems = self.about.problems.clone();
        if !self.has_ended || problems.is_empty() && !self.is_stopped {
            problems.push("the run was cut short".into());
        }
        let was_all_done =
            problems.is_empty() && checks[self.trials.len()..].iter().all(|promise| promise.verdict == Verdict::Pass);
        for (index, check) in checks.iter_mut().enumerate() {
            if self.about.bad_input {
                void(check, "the scenario has a mistake".into());
            } else if check.verdict == Verdict::Pass && index < self.trials.len() && !was_all_done {
                void(check, HELD_SO_FAR.into());
            }
            if let Some(finding) = &mut check.finding {
                finding.fault = self.faults.iter().rfind(|(_, begun)| *begun < finding.moments.proved).cloned();
            }
        }
        let worst = checks.iter().map(|check| check.verdict).max().unwrap_or_default();
        let verdict = match worst {
            _ if self.is_skipped => Verdict::Skipped,
            Verdict::Pass if !problems.is_empty() => Verdict::Inconclusive,
            worst => worst,
        };
        let (seconds, stalled_seconds) = (in_seconds(self.state.now), in_seconds(self.lost()));
        Judgement { verdict, checks, problems, seconds, stalled_seconds, ..self.about.clone() }
    }
}
