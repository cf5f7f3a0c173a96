//! Takes a scenario's steps, one after another.

use super::{READ_WITHIN, faults::Faults, matching};
use crate::{
    Context, Error, Result,
    api::{ApiError, ApiResult, JSON, MERGE_PATCH, text_at, title, write_options},
    expr::{Expression, Outcome, Scope, Shown},
    history::{Event, StepOutcome, Time},
    install,
    observe::Recorder,
    probe::Pattern,
    progress,
    scenario::{Action, Check, Compiled, Selection, Span, Step, Variables},
    wait,
};
use http::Method;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

const WITHIN: Duration = Duration::from_secs(60);

/// Why a step did not end well.
enum Stumble {
    /// The product broke the step's promise.
    Broken(String, Option<Shown>),
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stumble {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) struct Steps {
    pub context: Context,
    recorder: Recorder,
    variables: Variables,
    scope: Scope,
    observe: BTreeMap<String, Selection>,
    checks: Vec<Check>,
    pub faults: Faults,
    /// After judging, nothing is recorded any more.
    is_judged: bool,
}

impl Steps {
    pub(super) fn new(context: Context, recorder: Recorder) -> Self {
        let (variables, scope, observe, checks) = Default::default();
        let faults = Faults::new(recorder.clone());
        Self { context, recorder, variables, scope, observe, checks, faults, is_judged: false }
    }

    pub(super) fn prepare(&mut self, variables: Variables, compiled: &Compiled) {
        (self.variables, self.observe) = (variables, compiled.observe.clone());
        (self.scope, self.checks) = (compiled.plan.scope.clone(), compiled.plan.checks.clone());
    }

    /// Gives whether all were done. It stops at the first that is not.
    pub(super) async fn take_all(&mut self, steps: &[Step]) -> bool {
        for (index, written) in steps.iter().enumerate() {
            let (step, since) = (self.variables.fill(written), self.recorder.now());
            step.iter().for_each(|filled| crate::secret::learn(&json!(filled)));
            let what = step.as_ref().unwrap_or(written).describe();
            self.recorder.record(Event::Step { index, what: what.clone() });
            let _stage = progress::step(&what);
            let done = match step {
                Ok(step) => self.take_in_order(index, &step).await,
                Err(error) => Err(error.into()),
            };
            let is_done = done.is_ok();
            self.recorder.record(Event::StepEnd {
                index,
                name: written.name.clone(),
                outcome: outcome(done, index, &what, since),
            });
            if !is_done {
                return false;
            }
        }
        self.faults.all_taken().await.map_err(|error| self.recorder.problem(&error)).is_ok()
    }

    /// Checks begin and end at named steps, and must see all that had happened by then.
    async fn take_in_order(&mut self, index: usize, step: &Step) -> Result<(), Stumble> {
        self.take(index, step).await?;
        if step.name.is_some() && self.checks.iter().any(|check| check.from == step.name || check.to == step.name) {
            self.catch_up(None).await?;
        }
        Ok(())
    }

    /// Takes the `finally` steps, all of them whatever happens to each.
    pub(super) async fn finally(&mut self, steps: &[Step]) {
        self.is_judged = true;
        for (index, written) in steps.iter().enumerate() {
            let step = self.variables.fill(written).unwrap_or(written.clone());
            if let StepOutcome::Failed { why } | StepOutcome::Broken { why, .. } =
                outcome(self.take(index, &step).await, index, &step.describe(), 0)
            {
                progress::note(format!("finally: {why}"));
            }
        }
    }

    async fn catch_up(&self, sources: Option<Vec<String>>) -> Result<()> {
        self.recorder.catch_up(sources, self.context.scaled(READ_WITHIN)).await
    }

    async fn take(&mut self, index: usize, step: &Step) -> Result<(), Stumble> {
        let within = self.context.scaled(step.within.map_or(WITHIN, |within| within.0));
        match &step.action {
            Action::Apply(_) | Action::Patch(_) | Action::Delete(_) => self.write(step).await,
            Action::Until(text) => match self.wait_for(text, within).await {
                Err(Stumble::Broken(why, seen)) => {
                    let parts =
                        seen.iter().flat_map(|seen| &seen.parts).map(|(text, value)| format!("\n  {text} is {value}"));
                    let told = why + &parts.collect::<String>() + &crate::evidence::troubles(&self.context).await;
                    Err(Error::setup(told)
                        .hint("see the logs and events.json in the evidence; on a slow machine, raise --time-scale")
                        .into())
                }
                other => other,
            },
            Action::Expect(text) => self.wait_for(text, within).await,
            Action::ExpectObjects(partials) => self.wait_for_objects(partials, within).await,
            Action::Hold(span) => {
                tokio::time::sleep(self.context.scaled(span.0)).await;
                Ok(())
            }
            Action::Remember(names) => Ok(self.remember(names).await?),
            Action::Call(probe) => {
                let value = probe.read(&self.context).await.value.map_err(Error::setup)?;
                let has_failed = value["status"].as_u64() >= Some(400) || value["exitCode"].as_u64() > Some(0);
                (self.context.note)("call", value.clone());
                Ok(wait::ensure(!has_failed, format!("it gave {}", crate::text::clipped(&value.to_string(), 400)))?)
            }
            Action::Fault(fault) => Ok(self.faults.inject(&self.context, index, step, fault, within).await?),
            Action::Await(name) => Ok(self.faults.taken(name).await?),
            Action::Heal(name) => Ok(self.faults.heal(name).await?),
        }
    }

    async fn write(&self, step: &Step) -> Result<(), Stumble> {
        let is_wanted = step.refused.clone().map(Pattern).map(|pattern| pattern.finder());
        let is_unwanted = |error: &ApiError| !is_wanted.as_ref().is_some_and(|is_wanted| is_wanted(&error.to_string()));
        let written = async {
            let Action::Apply(objects) = &step.action else {
                return install::patiently(&self.context, &is_unwanted, || self.change(step)).await;
            };
            for mut object in objects.iter().cloned() {
                install::use_loaded(&self.context, &mut object);
                install::patiently(&self.context, &is_unwanted, || self.apply(&object, step.dry_run)).await?;
            }
            Ok(())
        };
        match (written.await, &step.refused) {
            (Ok(()), None) => Ok(()),
            (Ok(()), Some(pattern)) => {
                Err(Stumble::Broken(format!("it was accepted, not refused with `{pattern}`"), None))
            }
            (Err(error @ ApiError::Refused { .. }), Some(_)) if !is_unwanted(&error) => Ok(()),
            (Err(error), Some(pattern)) => {
                Err(Error::setup(format!("it was turned away, but not with `{pattern}`: {error}")).into())
            }
            (Err(error), None) => Err(error.into()),
        }
    }

    async fn apply(&self, object: &Value, dry_run: bool) -> ApiResult<()> {
        // A kind that has only now come to be served must be watched before its first object exists.
        let (api_version, kind) = (text_at(object, "/apiVersion"), text_at(object, "/kind"));
        self.context.api.resource(api_version, kind).await?;
        let is_new =
            |name: &String| !self.is_judged && self.recorder.look(|judge| judge.world().has_held_nothing(name));
        let watchers =
            self.observe.iter().filter(|(name, one)| one.kind == kind && one.api_version.contains('.') && is_new(name));
        let _ = self.catch_up(Some(watchers.map(|(name, _)| name.clone()).collect())).await;
        install::apply_one(&self.context, object, dry_run).await
    }

    /// A patch or a deletion.
    async fn change(&self, step: &Step) -> ApiResult<()> {
        let api = &self.context.api;
        let (target, method, suffix, media, body) = match &step.action {
            Action::Patch(patch) => {
                let subresource = patch.subresource.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
                let media = if patch.patch.is_array() { "application/json-patch+json" } else { MERGE_PATCH };
                (
                    &patch.target,
                    Method::PATCH,
                    format!("{subresource}?{}", write_options(step.dry_run)),
                    media,
                    patch.patch.clone(),
                )
            }
            Action::Delete(delete) => {
                let options = json!({
                    "gracePeriodSeconds": delete.grace_period_seconds,
                    "propagationPolicy": delete.propagation_policy.as_deref().unwrap_or("Background"),
                    "dryRun": step.dry_run.then_some(["All"]),
                });
                (&delete.target, Method::DELETE, String::new(), JSON, options)
            }
            _ => return Ok(()),
        };
        let objects = api.list(target).await?;
        if objects.is_empty() && (method == Method::PATCH || target.name.is_some()) && !self.is_judged {
            return Err(ApiError::Refused { code: 404, message: format!("there is no {target}") });
        }
        for object in objects {
            match api
                .send(method.clone(), &format!("{}{suffix}", api.paths(&object).await?.1), Some((media, &body)))
                .await
            {
                Err(error) if error.is_absent() && method == Method::DELETE => {}
                other => drop(other?),
            }
        }
        Ok(())
    }

    async fn fresh(&self, text: &str) -> Result<(Arc<Expression>, Vec<String>)> {
        let expression = Expression::compile(text, &self.scope).map_err(|flaw| flaw.at(text))?;
        let sources: Vec<_> = expression.reads().iter().cloned().collect();
        self.catch_up(Some(sources.clone())).await.map(|()| (expression.into(), sources))
    }

    async fn wait_for(&self, text: &str, within: Duration) -> Result<(), Stumble> {
        let (expression, sources) = self.fresh(text).await?;
        let mut met = self.recorder.once_true(expression.clone());
        if tokio::time::timeout(within, &mut met).await.is_ok() {
            return Ok(());
        }
        // It may have come true in time, with the news still on its way.
        let caught_up = self.catch_up(Some(sources)).await;
        self.recorder.stop_waiting();
        if met.try_recv().is_ok() {
            return Ok(());
        }
        caught_up?;
        match self.recorder.look(|judge| (expression.evaluate(judge.world()), expression.show(judge.world()))) {
            (Outcome::Unread(why) | Outcome::Error(why), _) => {
                Err(Error::setup(format!("it was unknown after {}: {why}", Span(within))).into())
            }
            (_, seen) => Err(Stumble::Broken(format!("it did not come true within {}", Span(within)), Some(seen))),
        }
    }

    async fn wait_for_objects(&self, partials: &[Value], within: Duration) -> Result<(), Stumble> {
        let began = Instant::now();
        for partial in partials {
            loop {
                let is_last_look = began.elapsed() > within;
                let nearest = self.context.api.list(&matching::candidates(partial)).await.map(|found| {
                    found
                        .iter()
                        .map(|object| (title(object), matching::differences(partial, object)))
                        .min_by_key(|(_, all)| all.len())
                });
                match nearest {
                    Ok(Some((_, differences))) if differences.is_empty() => break,
                    nearest if is_last_look => {
                        let (value, parts) = nearest?
                            .map_or(("nothing (there is none)".into(), Vec::new()), |(title, all)| {
                                (format!("{title}, which differs"), all)
                            });
                        let seen = Shown { expression: matching::candidates(partial).to_string(), value, parts };
                        return Err(Stumble::Broken(format!("nothing matched within {}", Span(within)), Some(seen)));
                    }
                    _ => wait::pause(began).await,
                }
            }
        }
        Ok(())
    }

    async fn remember(&mut self, names: &BTreeMap<String, String>) -> Result<()> {
        for (name, text) in names {
            let (expression, _) = self.fresh(text).await?;
            match self.recorder.look(|judge| expression.evaluate(judge.world())) {
                Outcome::Value(value) => {
                    self.variables.0.insert(name.clone(), value.clone());
                    self.recorder.record(Event::Remember { name: name.clone(), value });
                }
                other => return Err(Error::setup(format!("`{text}` gave {other}"))),
            }
        }
        Ok(())
    }
}

fn outcome(done: Result<(), Stumble>, index: usize, what: &str, since: Time) -> StepOutcome {
    match done {
        Ok(()) => StepOutcome::Done,
        Err(Stumble::Broken(why, seen)) => StepOutcome::Broken { since, why, seen },
        Err(Stumble::Failed(error)) => StepOutcome::Failed { why: format!("step {} ({what}): {error}", index + 1) },
    }
}
