//! Checks as they are declared. The `check` module judges them.

use super::Span;
use crate::expr::{Expression, Flaw, Scope};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, time::Duration};

/// A law that is judged over the whole history. Its expressions are CEL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) form: Form,
    /// A name and an observed list. Each object of the list is judged by itself, under that name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) each: BTreeMap<String, String>,
    /// Whether it counts as exercised although a list that it goes through never held anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_be_empty: bool,
    /// Required for `equals`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) within: Option<Span>,
    /// Judging begins when the step of this name has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) from: Option<String>,
    /// Judging ends when the step of this name has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) to: Option<String>,
    /// The checks that rest on this one. If there are any, this is a control: it cannot fail the scenario, and unless
    /// it holds they are all inconclusive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) control_for: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Form {
    Implies { claim: String, implies: String },
    Equals { claim: String, equals: String },
    Always { always: String },
}

impl Check {
    fn new(name: impl Into<String>, form: Form) -> Self {
        let (each, control_for) = Default::default();
        Self { name: name.into(), form, each, may_be_empty: false, within: None, from: None, to: None, control_for }
    }

    /// Fails when `claim` is true and `witness` is false.
    pub fn implies(name: impl Into<String>, claim: impl Into<String>, witness: impl Into<String>) -> Self {
        Self::new(name, Form::Implies { claim: claim.into(), implies: witness.into() })
    }

    /// Fails when, for a whole `within`, `claim` matches no value that `witness` had in that time.
    pub fn equals(
        name: impl Into<String>,
        claim: impl Into<String>,
        witness: impl Into<String>,
        within: Duration,
    ) -> Self {
        Self::new(name, Form::Equals { claim: claim.into(), equals: witness.into() }).within(within)
    }

    /// Fails when `expression` is false.
    pub fn always(name: impl Into<String>, expression: impl Into<String>) -> Self {
        Self::new(name, Form::Always { always: expression.into() })
    }

    /// Fails only on a contradiction that lasts this long.
    #[must_use]
    pub fn within(self, within: Duration) -> Self {
        Self { within: Some(Span(within)), ..self }
    }

    /// Judges each object of the observed `list` by itself. The expressions read it as `name`.
    #[must_use]
    pub fn each(self, name: impl Into<String>, list: impl Into<String>) -> Self {
        Self { each: [(name.into(), list.into())].into(), ..self }
    }

    /// Lets the check pass although a list that it goes through never held anything.
    #[must_use]
    pub fn may_be_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    /// Judges only from the end of the named step.
    #[must_use]
    pub fn from(self, step: impl Into<String>) -> Self {
        Self { from: Some(step.into()), ..self }
    }

    /// Judges only up to the end of the named step.
    #[must_use]
    pub fn to(self, step: impl Into<String>) -> Self {
        Self { to: Some(step.into()), ..self }
    }

    /// Makes this a control for the named check: it fails nothing, and unless it holds that check is inconclusive.
    #[must_use]
    pub fn control_for(mut self, check: impl Into<String>) -> Self {
        self.control_for.push(check.into());
        self
    }

    /// The scenario's scope, with the name that `each` gives.
    pub(crate) fn scope(&self, scope: &Scope) -> Scope {
        Scope { each: self.each.clone(), ..scope.clone() }
    }

    /// Compiles the claim, if there is one, and the witness. An error comes with the text that it is about.
    pub(crate) fn compile(&self, scope: &Scope) -> Result<(Option<Expression>, Expression), (&str, Flaw)> {
        let is_equals = matches!(self.form, Form::Equals { .. });
        let compile = if is_equals { Expression::compile } else { Expression::condition };
        let ((claim, witness), scope) = (self.form.texts(), self.scope(scope));
        let compiled = |text| compile(text, &scope).map_err(|flaw| (text, flaw));
        Ok((claim.map(compiled).transpose()?, compiled(witness)?))
    }
}

impl Form {
    /// The claim, if there is one, and the witness.
    pub(crate) fn texts(&self) -> (Option<&str>, &str) {
        match self {
            Self::Implies { claim, implies: witness } | Self::Equals { claim, equals: witness } => {
                (Some(claim), witness)
            }
            Self::Always { always } => (None, always),
        }
    }
}
