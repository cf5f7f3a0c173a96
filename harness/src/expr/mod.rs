//! CEL expressions over what a scenario observes.

mod functions;
mod link;
mod schema;
mod tally;
mod typing;
mod value;
mod world;

pub(crate) use schema::Schemas;
pub(crate) use world::World;

use cel::{ExecutionError, IdedExpr, context::VariableResolver};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Kind {
    /// One watched object, null while it is absent.
    Object,
    /// Watched objects.
    List,
    /// A sampled value.
    Probe,
    /// A value that a step keeps.
    Remembered,
}

/// The names that expressions may use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub names: BTreeMap<String, Kind>,
    pub define: BTreeMap<String, String>,
}

/// What is wrong with an expression.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flaw {
    pub message: String,
    pub suggestion: Option<String>,
}

impl Flaw {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), suggestion: None }
    }

    fn unknown<'a>(message: String, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { message, suggestion: Some(crate::text::suggestion(wrong, known)) }
    }

    /// The error for the user, who wrote the expression at `place`.
    pub(crate) fn at(self, place: &str) -> crate::Error {
        self.suggestion.into_iter().fold(crate::Error::input(format!("{place}: {}", self.message)), crate::Error::hint)
    }
}

/// What an expression gave.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Value(Value),
    /// It reads into an object that does not exist.
    Absent(String),
    /// It reads a field or an index that is missing.
    Missing(String),
    /// It reads a source that has no known value.
    Unread(String),
    /// It cannot be evaluated, as when it divides by zero.
    Error(String),
}

impl Outcome {
    pub(crate) fn is(&self, truth: bool) -> bool {
        matches!(self, Self::Value(Value::Bool(value)) if *value == truth)
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(value) => f.write_str(&value::brief(value)),
            Self::Absent(why) | Self::Missing(why) => write!(f, "nothing ({why})"),
            Self::Unread(why) | Self::Error(why) => write!(f, "unknown ({why})"),
        }
    }
}

/// An expression with its value and the values of its parts, for a reader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub expression: String,
    pub value: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<(String, String)>,
}

/// A compiled expression.
#[derive(Debug)]
pub(crate) struct Expression {
    text: String,
    tree: IdedExpr,
    /// The same, in the form that is quick for long lists.
    tallied: Option<tally::Tallied>,
    reads: BTreeSet<String>,
    /// The definitions and the paths of fields that it uses, by their text.
    parts: Vec<(String, IdedExpr)>,
}

impl Expression {
    /// Parses `text`, resolves its names and checks its types as far as they are known without a cluster.
    pub(crate) fn compile(text: &str, scope: &Scope) -> Result<Self, Flaw> {
        let link::Linked { tree, reads, parts } = link::link(text, scope)?;
        typing::infer(&tree, scope, &Schemas::default())?;
        let is_list = |bound: &str| bound.starts_with('$') && scope.names[link::source_of(bound)] == Kind::List;
        Ok(Self { text: text.into(), tallied: tally::Tallied::of(&tree, &is_list), tree, reads, parts })
    }

    /// As [`Self::compile`], for an expression that must be true or false.
    pub(crate) fn condition(text: &str, scope: &Scope) -> Result<Self, Flaw> {
        let compiled = Self::compile(text, scope)?;
        compiled.check_condition(scope, &Schemas::default()).map(|()| compiled)
    }

    /// Checks that it can be true or false, and that the fields it reads are in `schemas`.
    pub(crate) fn check_condition(&self, scope: &Scope, schemas: &Schemas) -> Result<(), Flaw> {
        typing::infer(&self.tree, scope, schemas)?.must_be_condition("the expression")
    }

    /// Checks that the fields it reads are in `schemas`.
    pub(crate) fn check_fields(&self, scope: &Scope, schemas: &Schemas) -> Result<(), Flaw> {
        typing::infer(&self.tree, scope, schemas).map(drop)
    }

    /// Checks that it could ever equal `other`.
    pub(crate) fn check_comparable(&self, other: &Self, scope: &Scope, schemas: &Schemas) -> Result<(), Flaw> {
        typing::infer(&self.tree, scope, schemas)?.must_compare_with(&typing::infer(&other.tree, scope, schemas)?)
    }

    /// The observed, sampled and remembered names that it reads, through definitions too.
    pub(crate) fn reads(&self) -> &BTreeSet<String> {
        &self.reads
    }

    pub(crate) fn evaluate(&self, world: &World) -> Outcome {
        let quick = self.tallied.as_ref().and_then(|tallied| tallied.evaluate(world));
        quick.map_or_else(|| self.evaluate_part(&self.tree, world), Outcome::Value)
    }

    fn evaluate_part(&self, tree: &IdedExpr, world: &World) -> Outcome {
        let error = match resolve(tree, world) {
            Ok(found) => return found.map_or_else(Outcome::Error, Outcome::Value),
            Err(error) => error,
        };
        let absent = || self.reads.iter().find(|name| world.is_absent(name));
        match error {
            ExecutionError::UndeclaredReference(name) => Outcome::Unread(world.why_unread(link::source_of(&name))),
            ExecutionError::NoSuchKey(key) => Outcome::Missing(format!("there is no field `{key}`")),
            ExecutionError::IndexOutOfBounds(_) => Outcome::Missing("the list is too short".into()),
            _ if let Some(name) = absent() => Outcome::Absent(format!("`{name}` does not exist")),
            error if error.to_string().contains("null") => Outcome::Missing("it reads into a null".into()),
            error => Outcome::Error(error.to_string()),
        }
    }

    pub(crate) fn show(&self, world: &World) -> Shown {
        let expression = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = self.parts.iter().filter(|(text, _)| *text != expression).take(6);
        let parts = parts.map(|(text, tree)| (text.clone(), self.evaluate_part(tree, world).to_string())).collect();
        Shown { value: self.evaluate(world).to_string(), expression, parts }
    }
}

/// The inner error is for a value that JSON cannot hold.
fn resolve(tree: &IdedExpr, names: &dyn VariableResolver) -> Result<Result<Value, String>, ExecutionError> {
    let mut context = cel::Context::with_env(functions::environment());
    context.set_variable_resolver(names);
    cel::Value::resolve_val(tree, &context).map(|found| value::to_json(found.as_ref()))
}

#[cfg(test)]
mod tests;
