//! Takes a history line by line, live or from a file, and keeps the verdict so far.

use super::{
    CheckResult, Finding, Judgement, Moments, Verdict,
    order::Timeline,
    trial::{State, Trial},
    verdict::{HELD_SO_FAR, NOT_REACHED},
};
use crate::{
    Result,
    expr::World,
    history::{Event, FaultPhase, Header, Line, Plan, StepOutcome, Time},
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

#[derive(Default)]
pub(crate) struct Judge {
    /// All of the result but its verdicts.
    about: Judgement,
    time_scale: f64,
    state: State,
    trials: Vec<Trial>,
    promises: BTreeMap<usize, CheckResult>,
    /// Each probe's last sample and its version.
    samples: BTreeMap<String, (Result<Value, String>, Option<String>)>,
    faults: Vec<(String, Time)>,
    is_skipped: bool,
    is_ready: bool,
    closing: Option<Time>,
    is_stopped: bool,
    has_ended: bool,
}

impl Judge {
    /// Fails only on a plan that does not compile.
    pub(crate) fn feed(&mut self, line: &Line) -> Result<()> {
        self.state.now = line.t;
        // Deadlines that have run out since the last line did so under the old values.
        self.each(Trial::settle);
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
            Event::StepEnd { index, name, outcome } => self.step_end(*index, name.as_ref(), outcome),
            Event::Fault { index, what, phase: FaultPhase::Begun, disables, .. } => {
                self.faults.push((what.clone(), line.t));
                if *disables {
                    self.state.clock.stop(*index, line.t);
                }
            }
            Event::Fault { index, phase: FaultPhase::Healed, .. } => self.state.clock.resume(*index, line.t),
            Event::Remember { name, value } => {
                self.state.world.set(name, value);
                self.assess(name);
            }
            Event::Put { source, object } | Event::Delete { source, object } => {
                self.state.world.change(source, object, matches!(line.event, Event::Delete { .. }));
                if self.state.world.is_read(source) {
                    self.changed(source);
                }
            }
            Event::Read { source, began } => self.read(source, *began),
            Event::Gap { source, why } => {
                self.state.world.set_unread(source, Some("has a gap in its watch".into()));
                let readers = self.trials.iter_mut().filter(|trial| trial.reads(source));
                readers.for_each(|trial| trial.cast_doubt(format!("the watch of `{source}` lost versions: {why}")));
                self.changed(source);
            }
            Event::Sample { source, began, value, unknown, version } => {
                self.sample(source, *began, unknown.clone().map_or_else(|| Ok(value.clone()), Err), version.clone());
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
            Event::Stop => {
                let closing = self.closing.unwrap_or(line.t);
                self.each(|trial, state| trial.close(state, closing));
                self.is_stopped = true;
            }
            Event::End => self.has_ended = true,
            Event::Step { .. } | Event::Fault { .. } | Event::Note { .. } | Event::Other => {}
        }
        if self.is_ready {
            self.each(Trial::open_if_due);
        }
        Ok(())
    }

    fn each(&mut self, act: impl Fn(&mut Trial, &State)) {
        self.trials.iter_mut().for_each(|trial| act(trial, &self.state));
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
        self.time_scale = if time_scale > 0.0 { time_scale } else { 1.0 };
    }

    fn plan(&mut self, plan: &Plan) -> Result<()> {
        self.state.world = World::new(&plan.scope);
        self.state.timelines = plan.scope.names.keys().map(|name| (name.clone(), Timeline::default())).collect();
        let trial = |check| Trial::new(check, &plan.scope, self.time_scale).map_err(|flaw| flaw.at(&check.name));
        self.trials = plan.checks.iter().map(trial).collect::<Result<_>>()?;
        let unreached = |name: &String| CheckResult {
            name: name.clone(),
            reason: Some(NOT_REACHED.into()),
            ..CheckResult::default()
        };
        self.promises = plan.promises.iter().map(|(index, name)| (*index, unreached(name))).collect();
        Ok(())
    }

    fn step_end(&mut self, index: usize, name: Option<&String>, outcome: &StepOutcome) {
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
        if name.is_some() && verdict == Verdict::Pass {
            self.each(|trial, state| {
                trial.may_open |= trial.check.from.as_ref() == name;
                if trial.check.to.as_ref() == name {
                    trial.close(state, 0);
                }
            });
        }
    }

    fn assess(&mut self, name: &str) {
        self.trials.iter_mut().filter(|trial| trial.reads(name)).for_each(|trial| trial.assess(&self.state));
    }

    fn changed(&mut self, source: &str) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        timeline.begin(self.state.now, true);
        timeline.changed = self.state.now;
        self.assess(source);
    }

    fn read(&mut self, source: &str, began: Time) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        timeline.confirm(began);
        if !self.state.world.is_read(source) {
            self.state.world.set_unread(source, None);
            self.changed(source);
        }
        self.each(Trial::settle);
    }

    fn sample(&mut self, source: &str, began: Time, value: Result<Value, String>, version: Option<String>) {
        let Some(timeline) = self.state.timelines.get_mut(source) else { return };
        let (same_value, same_version) = match self.samples.get(source) {
            Some((last, last_version)) => (*last == value, version.is_some() && *last_version == version),
            None => (false, false),
        };
        if same_value && same_version {
            return self.read(source, began);
        }
        timeline.read = began;
        timeline.begin(self.state.now, version.is_some());
        if !same_value {
            timeline.changed = self.state.now;
        }
        match &value {
            Ok(value) => self.state.world.set(source, value),
            Err(why) => self.state.world.set_unread(source, Some(format!("could not be read: {why}"))),
        }
        self.samples.insert(source.into(), (value, version));
        self.assess(source);
    }

    pub(crate) fn world(&self) -> &World {
        &self.state.world
    }

    /// When the latest read of `source` began, if it has been read.
    pub(crate) fn last_read(&self, source: &str) -> Time {
        self.state.timelines.get(source).map_or(0, |timeline| timeline.read)
    }

    /// The sources of which a fresh read is needed at `now`.
    pub(crate) fn wanted(&mut self, now: Time) -> BTreeSet<String> {
        self.state.now = now;
        self.trials.iter().flat_map(|trial| trial.unconfirmed(&self.state)).map(Into::into).collect()
    }

    /// Whether a contradiction is waiting for nothing but such reads.
    pub(crate) fn awaits_proof(&self) -> bool {
        self.trials.iter().any(|trial| trial.awaits_proof(&self.state))
    }

    /// How long recording must go on after the last step.
    pub(crate) fn tail(&self) -> Duration {
        Duration::from_micros(self.trials.iter().map(Trial::tail).max().unwrap_or_default())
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
        let mut checks: Vec<_> = self.trials.iter().map(Trial::result).chain(self.promises.values().cloned()).collect();
        let void =
            |check: &mut CheckResult, why: String| (check.verdict, check.reason) = (Verdict::Inconclusive, Some(why));
        // A control may itself rest on a control.
        for (index, control) in std::iter::repeat_n(self.trials.iter().enumerate(), self.trials.len()).flatten() {
            if !control.check.control_for.is_empty() && checks[index].verdict != Verdict::Pass {
                checks[index].verdict = Verdict::Inconclusive;
                let resting = checks.iter_mut().filter(|check| control.check.control_for.contains(&check.name));
                resting.for_each(|check| void(check, format!("its control, \"{}\", did not hold", control.check.name)));
            }
        }
        let mut problems = self.about.problems.clone();
        if !self.has_ended || problems.is_empty() && !self.is_stopped {
            problems.push("the run was cut short".into());
        }
        let was_all_done =
            problems.is_empty() && self.promises.values().all(|promise| promise.verdict == Verdict::Pass);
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
        let seconds = (self.state.now / 1000) as f64 / 1000.0;
        Judgement { verdict, checks, problems, seconds, ..self.about.clone() }
    }
}
