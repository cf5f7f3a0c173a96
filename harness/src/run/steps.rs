//! Takes a scenario's steps, one after another.

use super::{faults::Faults, outage::Outage, schemas::Fields, writes};
use crate::{
    CheckResult, Context, Error, Result, Scenario, Verdict,
    api::text_at,
    expr::{Expression, Shown},
    history::{Event, Goal, Partial, Plan, StepOutcome, Time, Wait},
    observe::{Recorder, Recording, Selected},
    progress,
    scenario::{Action, Compiled, Selection, Span, Step, Variables},
    wait,
};
use serde_json::Value;
use std::{collections::BTreeMap, time::Duration};

const WITHIN: Span = Span(Duration::from_secs(60));

/// Why a step did not end well.
pub(super) enum StepError {
    /// The product broke the step's promise.
    Broken(String, Option<Shown>),
    /// The step could not be done.
    Failed(Error),
}

impl<E: Into<Error>> From<E> for StepError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) struct Steps {
    pub context: Context,
    recorder: Recorder,
    variables: Variables,
    plan: Plan,
    observe: BTreeMap<String, Selection>,
    pub fields: Fields,
    pub faults: Faults,
    /// After judging, nothing is recorded any more.
    is_judged: bool,
}

impl Steps {
    pub(super) fn new(context: Context, recorder: Recorder) -> Self {
        let (variables, plan, observe, fields) = Default::default();
        let faults = Faults::new(recorder.clone());
        Self { context, recorder, variables, plan, observe, fields, faults, is_judged: false }
    }

    pub(super) fn prepare(&mut self, variables: Variables, compiled: &Compiled) {
        (self.variables, self.observe, self.plan) = (variables, compiled.observe.clone(), compiled.plan.clone());
    }

    /// Gives whether all were done. It stops at the first that is not.
    pub(super) async fn take_all(&mut self, scenario: &Scenario) -> bool {
        for (index, written) in scenario.steps.iter().enumerate() {
            let (step, since) = (self.variables.fill(written), self.recorder.now());
            step.iter().for_each(|filled| crate::secret::learn(&serde_json::json!(filled)));
            // What has been filled in may be a secret, or worked out from one.
            let what =
                step.as_ref().ok().filter(|_| !self.recorder.has_hidden_a_memory()).unwrap_or(written).describe();
            self.recorder.record(Event::Step { index, what: what.clone() });
            let _stage = progress::step(&what);
            let is_named_by = |end: fn(&crate::scenario::Check) -> &Option<String>| {
                written.name.is_some() && self.plan.checks.iter().any(|check| *end(check) == written.name)
            };
            let (opens_a_check, ends_a_check) = (is_named_by(|check| &check.from), is_named_by(|check| &check.to));
            let mut done = match step {
                Ok(step) => self.take(index, &step, scenario).await,
                Err(error) => Err(error.into()),
            };
            // A check that begins here must not be judged on what was before.
            if done.is_ok() && opens_a_check {
                done = self.recorder.catch_up(None).await.map_err(Into::into);
            }
            if let Err(StepError::Failed(error)) = &done
                && error.is_bad_input()
            {
                self.recorder.problem(error);
                return false;
            }
            let (is_done, outcome) = (done.is_ok(), outcome(done, index, &what, since));
            self.recorder.record(Event::StepEnd { index, name: written.name.clone(), outcome });
            // One that ends here must see all that was before, and nothing of the next step.
            if !is_done || ends_a_check && !self.reported(self.recorder.catch_up(None).await) {
                return false;
            }
        }
        self.reported(self.faults.all_taken().await)
    }

    /// Gives whether it went well, and otherwise records why not.
    fn reported(&self, done: Result<()>) -> bool {
        done.map_err(|error| self.recorder.problem(&error)).is_ok()
    }

    /// Takes the `finally` steps, all of them whatever happens to each.
    pub(super) async fn finally(&mut self, steps: &[Step], scenario: &Scenario) {
        self.is_judged = true;
        for (index, written) in steps.iter().enumerate() {
            let step = Step { may_be_empty: true, ..self.variables.fill(written).unwrap_or(written.clone()) };
            if let StepOutcome::Failed { why } | StepOutcome::Broken { why, .. } =
                outcome(self.take(index, &step, scenario).await, index, &written.describe(), 0)
            {
                progress::note(format!("finally: {why}"));
            }
        }
    }

    async fn take(&mut self, index: usize, step: &Step, scenario: &Scenario) -> Result<(), StepError> {
        let span = step.within.unwrap_or(WITHIN);
        let within = self.context.scaled(span.0);
        let waiting_for = |goal| Wait { index, within: span, may_be_empty: step.may_be_empty, goal };
        match &step.action {
            Action::Apply(_) | Action::Patch(_) | Action::Delete(_) => {
                writes::write(&self.context, step, |object| self.watch_first(object)).await
            }
            Action::Until(text) => {
                let result = self.recorder.wait(waiting_for(Goal::Expression(text.clone())), within).await?;
                Ok(self.precondition(result).await?)
            }
            Action::Expect(text) => {
                promise(self.recorder.wait(waiting_for(Goal::Expression(text.clone())), within).await?)
            }
            Action::ExpectObjects(objects) => {
                let (partials, selections) = self.partials(index, objects, scenario).await?;
                let wait = waiting_for(Goal::Objects(partials));
                let result = self.wait_for_objects(wait, &selections, within).await?;
                // A kind that was not served before can be checked only now.
                self.partials(index, objects, scenario).await?;
                promise(result)
            }
            Action::Hold(span) => {
                wait::sleep(self.context.scaled(span.0)).await;
                Ok(())
            }
            Action::Remember(names) => Ok(self.remember(names).await?),
            Action::Call(probe) => {
                let value = probe.read(&self.context).await?;
                let has_failed = value["status"].as_u64() >= Some(400) || value["exitCode"].as_u64() > Some(0);
                (self.context.note)("call", value.clone());
                Ok(wait::ensure(!has_failed, format!("it gave {}", crate::text::clipped(&value.to_string(), 400)))?)
            }
            Action::Fault(fault) => {
                let outage = Outage::of(fault, step.disables, &self.context, &self.plan, &self.observe).await;
                Ok(self.faults.inject(&self.context, index, step, fault, outage, within).await?)
            }
            Action::Await(name) => Ok(self.faults.taken(name).await?),
            Action::Heal(name) => Ok(self.faults.heal(name).await?),
        }
    }

    /// A kind that has only now come to be served must be watched before its first object exists.
    async fn watch_first(&self, object: Value) {
        let is_new =
            |name: &String| !self.is_judged && self.recorder.look(|judge| judge.world().has_held_nothing(name));
        let is_custom = |one: &Selection| one.kind == text_at(&object, "/kind") && one.api_version.contains('.');
        let watchers = self.observe.iter().filter(|(name, one)| is_custom(one) && is_new(name));
        let _ = self.recorder.catch_up(Some(&Vec::from_iter(watchers.map(|(name, _)| name.clone())))).await;
    }

    /// Gives the partial objects as the judge takes them, and what each of their sources selects.
    async fn partials(
        &mut self,
        index: usize,
        objects: &[Value],
        scenario: &Scenario,
    ) -> Result<(Vec<Partial>, BTreeMap<String, Selection>)> {
        let (mut partials, mut selections) = (Vec::new(), BTreeMap::<String, Selection>::new());
        for object in objects {
            let selection = Selection::of_candidates(object);
            let known = selections.iter().find(|(_, known)| **known == selection).map(|(source, _)| source.clone());
            let source = known.unwrap_or(format!("step {}.{}", index + 1, selections.len() + 1));
            let quantities = self.fields.inspect(&self.context, object).await;
            let quantities = quantities.map_err(|(key, flaw)| flaw.at(&scenario.place_of_key(&key, index)))?;
            partials.push(Partial {
                source: source.clone(),
                among: selection.to_string(),
                object: object.clone(),
                quantities,
            });
            selections.insert(source, selection);
        }
        Ok((partials, selections))
    }

    /// The candidates are watched for as long as the step lasts. In `finally`, they go into a history of their own.
    async fn wait_for_objects(
        &self,
        wait: Wait,
        selections: &BTreeMap<String, Selection>,
        within: Duration,
    ) -> Result<CheckResult> {
        let recorder = if self.is_judged { Recorder::unstored(self.context.time_scale) } else { self.recorder.clone() };
        let work = async {
            let (index, mut recording) = (wait.index, Recording::new(&recorder));
            let waited = recorder.wait(wait, within);
            for (source, selection) in selections {
                recording.watch(source, Selected::new(&self.context.api, selection));
            }
            let result = waited.await?;
            recording.drain().await?;
            Ok(recorder.look(|judge| judge.waited(index)).unwrap_or(result))
        };
        if self.is_judged { recorder.keeping_time(work).await } else { work.await }
    }

    /// An `until` that is not met says nothing about the product.
    async fn precondition(&self, result: CheckResult) -> Result<()> {
        if result.verdict == Verdict::Pass {
            return Ok(());
        }
        let seen = result.finding.and_then(|finding| finding.witness);
        let parts = seen.iter().flat_map(|seen| &seen.parts).map(|(text, value)| format!("\n  {text} is {value}"));
        let told = result.reason.unwrap_or_default() + &parts.collect::<String>();
        Err(Error::setup(told + &crate::evidence::troubles(&self.context).await)
            .hint("see the logs and events.json in the evidence, or raise the step's `within`"))
    }

    async fn remember(&mut self, names: &BTreeMap<String, String>) -> Result<()> {
        for (name, text) in names {
            let expression = Expression::compile(text, &self.plan.scope).map_err(|flaw| flaw.at(text))?;
            let value = self.recorder.remember(name, &expression).await?;
            let value = value.map_err(|outcome| Error::setup(format!("`{text}` gave {outcome}")))?;
            self.variables.0.insert(name.clone(), value);
        }
        Ok(())
    }
}

fn promise(result: CheckResult) -> Result<(), StepError> {
    let why = result.reason.unwrap_or_default();
    match result.verdict {
        Verdict::Pass => Ok(()),
        Verdict::Fail => Err(StepError::Broken(why, result.finding.and_then(|finding| finding.witness))),
        _ => Err(Error::setup(why).into()),
    }
}

fn outcome(done: Result<(), StepError>, index: usize, what: &str, since: Time) -> StepOutcome {
    match done {
        Ok(()) => StepOutcome::Done,
        Err(StepError::Broken(why, seen)) => StepOutcome::Broken { since, why, seen },
        Err(StepError::Failed(error)) => StepOutcome::Failed { why: format!("step {} ({what}): {error}", index + 1) },
    }
}
