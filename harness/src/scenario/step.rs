//! The things that a scenario does, one after another.

use super::{Selection, Span};
use crate::{Error, Result, api::titles, fault::Fault, probe::Probe, secret::hide_expression, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, time::Duration};

/// One thing that a scenario does or waits for. The steps of a scenario file have the same names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// For `from` and `to` of checks, for `heal`, and as the name of the check that an `expect` or `refused` is.
    pub(crate) name: Option<String>,
    pub(crate) action: Action,
    pub(crate) within: Option<Span>,
    pub(crate) refused: Option<String>,
    /// Whether its selector may match nothing, or its `expect` go through an empty list.
    pub(crate) may_be_empty: bool,
    pub(crate) dry_run: bool,
    /// For a fault: whether no deadline of a check runs until it is over. Unless given, the fault decides.
    pub(crate) disables: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Action {
    Apply(Vec<Value>),
    Patch(Patch),
    Delete(Delete),
    Until(String),
    Expect(String),
    /// A promise that each of these partial objects is matched by some object.
    ExpectObjects(Vec<Value>),
    Hold(Span),
    Remember(BTreeMap<String, String>),
    Fault(Box<Fault>),
    Await(String),
    Heal(String),
    Call(Box<Probe>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Patch {
    pub target: Selection,
    pub subresource: Option<String>,
    /// A JSON merge patch if it is an object, a JSON patch if it is a list.
    pub patch: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Delete {
    pub target: Selection,
    pub grace_period_seconds: Option<u32>,
    pub propagation_policy: Option<String>,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { name: None, action, within: None, refused: None, may_be_empty: false, dry_run: false, disables: None }
    }
}

impl Step {
    /// Server-side applies `objects` in order.
    pub fn apply(objects: impl IntoIterator<Item = Value>) -> Self {
        Action::Apply(objects.into_iter().collect()).into()
    }

    /// Patches each selected object: with a JSON merge patch if `patch` is an object, a JSON patch if it is a list.
    pub fn patch(target: Selection, patch: Value) -> Self {
        Action::Patch(Patch { target, subresource: None, patch }).into()
    }

    /// Deletes the selected objects, and does not wait.
    pub fn delete(target: Selection) -> Self {
        Action::Delete(Delete { target, grace_period_seconds: None, propagation_policy: None }).into()
    }

    /// Waits for a precondition. Running out of time is inconclusive.
    pub fn until(expression: impl Into<String>) -> Self {
        Action::Until(expression.into()).into()
    }

    /// Waits for what the product has promised. Running out of time fails.
    pub fn expect(expression: impl Into<String>) -> Self {
        Action::Expect(expression.into()).into()
    }

    /// Keeps recording for so long.
    pub fn hold(span: Duration) -> Self {
        Action::Hold(Span(span)).into()
    }

    /// Keeps the present value of `expression` under `name`, for later expressions and for `${name}`.
    pub fn remember(name: impl Into<String>, expression: impl Into<String>) -> Self {
        Action::Remember([(name.into(), expression.into())].into()).into()
    }

    /// Injects a fault, written as in a scenario file: `json!({"kill": {"selector": "app=web"}})`.
    pub fn fault(fault: Value) -> Result<Self> {
        Ok(Action::Fault(serde_json::from_value(fault).map_err(Error::input)?).into())
    }

    /// Undoes the fault step of this name.
    pub fn heal(step: impl Into<String>) -> Self {
        Action::Heal(step.into()).into()
    }

    /// Names the step.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the deadline of `until`, `expect` or `fault`, which is otherwise 60 s.
    #[must_use]
    pub fn within(self, within: Duration) -> Self {
        Self { within: Some(Span(within)), ..self }
    }

    /// Promises that the API server refuses this write with a message in which `pattern` is found.
    #[must_use]
    pub fn refused(self, pattern: impl Into<String>) -> Self {
        Self { refused: Some(pattern.into()), ..self }
    }

    /// Lets the selector of a patch or a deletion match nothing, or an `expect` go through an empty list.
    #[must_use]
    pub fn may_be_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    /// A key that its action has no use for, and why.
    pub(crate) fn misplaced_key(&self) -> Option<(&'static str, &'static str)> {
        let writes = matches!(self.action, Action::Apply(_) | Action::Patch(_) | Action::Delete(_));
        let waits = matches!(self.action, Action::Until(_) | Action::Expect(_) | Action::ExpectObjects(_));
        let is_fault = matches!(self.action, Action::Fault(_));
        [
            (
                self.within.is_some() && !waits && !is_fault,
                "within",
                "`within` goes only with `until`, `expect` and `fault`",
            ),
            (self.refused.is_some() && !writes, "refused", "`refused` goes only with `apply`, `patch` and `delete`"),
            (self.dry_run && !writes, "dryRun", "`dryRun` goes only with `apply`, `patch` and `delete`"),
            (
                self.may_be_empty && !matches!(self.action, Action::Patch(_) | Action::Delete(_) | Action::Expect(_)),
                "mayBeEmpty",
                "`mayBeEmpty` goes only with `patch`, `delete` and an `expect` that is an expression",
            ),
            (self.disables.is_some() && !is_fault, "disables", "`disables` goes only with `fault`"),
        ]
        .into_iter()
        .find_map(|(is_misplaced, key, why)| is_misplaced.then_some((key, why)))
    }

    /// Its name as a check, if it counts as one.
    pub(crate) fn promise(&self) -> Option<String> {
        let is_promise = self.refused.is_some() || matches!(self.action, Action::Expect(_) | Action::ExpectObjects(_));
        is_promise.then(|| self.name.clone().unwrap_or_else(|| self.describe()))
    }

    /// What it does, in one line.
    pub(crate) fn describe(&self) -> String {
        let what = match &self.action {
            Action::Apply(objects) => format!("apply {}", titles(objects)),
            Action::Patch(patch) => format!("patch {}", patch.target),
            Action::Delete(delete) => format!("delete {}", delete.target),
            Action::Until(text) => format!("until {}", hide_expression(text)),
            Action::Expect(text) => format!("expect {}", hide_expression(text)),
            Action::ExpectObjects(objects) => format!("expect {}", titles(objects)),
            Action::Hold(span) => format!("hold {span}"),
            Action::Remember(names) => format!("remember {}", names.keys().cloned().collect::<Vec<_>>().join(", ")),
            Action::Fault(fault) => fault.describe(),
            Action::Await(name) => format!("await {name}"),
            Action::Heal(name) => format!("heal {name}"),
            Action::Call(probe) => format!("call {}", probe.describe()),
        };
        let what = text::clipped(&what.split_whitespace().collect::<Vec<_>>().join(" "), 120);
        if self.refused.is_some() { format!("{what} is refused") } else { what }
    }
}
