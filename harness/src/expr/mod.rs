//! CEL expressions over what a scenario observes.

mod functions;
mod incomplete;
mod link;
mod loops;
pub(crate) mod quantity;
mod schema;
mod tally;
mod tree;
mod typing;
mod value;
mod view;
mod world;

pub(crate) use loops::Loops;
pub(crate) use schema::Schemas;
pub(crate) use view::{Item, Previous, View};
pub(crate) use world::World;

use cel::{ExecutionError, IdedExpr, context::VariableResolver};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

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
    /// The names that stand for one object of a watched list, each with that list.
    #[serde(skip)]
    pub each: BTreeMap<String, String>,
}

impl Scope {
    /// The bound name of a source, a remembered name or an object of `each`, and what it stands for.
    fn bind(&self, name: &str) -> Option<(String, Kind)> {
        match self.each.get(name) {
            Some(list) => Some((format!("${list} item"), Kind::Object)),
            None => Some((format!("${name}"), *self.names.get(name)?)),
        }
    }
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
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    text: String,
    /// As it was written, which is what types are checked on.
    tree: IdedExpr,
    /// The same, with quantities compared by value.
    runnable: IdedExpr,
    /// The same again, in the form that is quick for long lists.
    tallied: Option<tally::Tallied>,
    /// With the items that lack a field taken to fail their loop's test, and to pass it.
    assuming: OnceLock<[IdedExpr; 2]>,
    bound: BTreeSet<String>,
    reads: BTreeSet<String>,
    /// The definitions and the paths of fields that it uses, by their text.
    parts: Vec<(String, IdedExpr)>,
}

impl Expression {
    /// Parses `text`, resolves its names and checks its types as far as they are known without a cluster.
    pub(crate) fn compile(text: &str, scope: &Scope) -> Result<Self, Flaw> {
        let link::Linked { tree, bound, mut parts } = link::link(text, scope)?;
        typing::infer(&tree, scope, &Schemas::default())?;
        let mut runnable = tree.clone();
        parts.iter_mut().map(|(_, part)| part).chain([&mut runnable]).for_each(quantity::compare_by_value);
        let is_list = |bound: &str| bound.starts_with('$') && scope.names[link::source_of(bound)] == Kind::List;
        let reads_item = bound.iter().any(|name| name.contains(" item"));
        let tallied = if reads_item { None } else { tally::Tallied::of(&runnable, &is_list) };
        let reads = bound.iter().map(|name| link::source_of(name).to_owned()).collect();
        Ok(Self { text: text.into(), tree, runnable, tallied, assuming: OnceLock::new(), bound, reads, parts })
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

    /// Whether it reads a list other than through the name that `each` gives to one of its objects.
    pub(crate) fn reads_all_of(&self, list: &str) -> bool {
        self.bound.iter().any(|name| link::source_of(name) == list && !name.contains(" item"))
    }

    /// The sources of which it reads the `previous()` version.
    pub(crate) fn reads_previous(&self) -> impl Iterator<Item = &str> {
        self.bound.iter().filter(|name| name.ends_with(" previous")).map(|name| link::source_of(name))
    }

    /// Whether it is one entry of a resource list, and so a quantity.
    pub(crate) fn is_quantity(&self) -> bool {
        quantity::is_resource(&self.tree)
    }

    pub(crate) fn evaluate<'a>(&self, view: impl Into<View<'a>>) -> Outcome {
        let view = view.into();
        let tallied = self.tallied.as_ref().filter(|_| matches!(view.previous, Previous::Known));
        let quick = tallied.and_then(|tallied| tallied.evaluate(view.world));
        quick.map_or_else(|| self.evaluate_part(&self.runnable, &view), Outcome::Value)
    }

    /// Its value if the items that lack a field that a loop reads all fail that loop's test, or all pass it.
    pub(crate) fn evaluate_assuming(&self, view: &View, they_pass: bool) -> Outcome {
        let both =
            self.assuming.get_or_init(|| [false, true].map(|answer| incomplete::assuming(&self.runnable, answer)));
        self.evaluate_part(&both[usize::from(they_pass)], view)
    }

    fn evaluate_part(&self, tree: &IdedExpr, view: &View) -> Outcome {
        let world = view.world;
        let error = match resolve(tree, view) {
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

    pub(crate) fn show<'a>(&self, view: impl Into<View<'a>>) -> Shown {
        let view = view.into();
        let expression = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = self.parts.iter().filter(|(text, _)| *text != expression).take(6);
        let parts = parts.map(|(text, tree)| (text.clone(), self.evaluate_part(tree, &view).to_string())).collect();
        Shown { value: self.evaluate(view).to_string(), expression, parts }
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
