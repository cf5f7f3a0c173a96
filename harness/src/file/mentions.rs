//! Points out a `${name}` that would be left as it is, but was most likely meant to be filled in.

use super::{Document, yaml::escape};
use crate::{Error, Result, scenario::Variables};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// How many different unknown names of one document are looked at.
const MAX_NAMES: usize = 1000;

/// The parameters of one file.
pub(super) struct Scope {
    pub file: String,
    pub parameters: Variables,
}

/// The first mention of each name that no parameter filled in. They are judged once the remembered names are known.
#[derive(Default)]
pub(super) struct Unfilled(BTreeMap<String, Mention>);

struct Mention {
    place: String,
    /// What to say if it is close to a parameter.
    hint: Option<String>,
}

/// What one document does with names.
#[derive(Default)]
struct Names {
    /// With the pointer of the first mention.
    unknown: BTreeMap<String, String>,
    /// Those written as `$${name}`.
    escaped: BTreeSet<String>,
    /// Those that a script or a container's `env` sets.
    assigned: BTreeSet<String>,
}

impl Unfilled {
    /// Notes the unknown names in `document`. The last of `scopes` is its own, and the others include that file.
    ///
    /// Gives the names whose `$${name}` is an escape for the sake of a parameter.
    pub(super) fn note(&mut self, document: &Document, scopes: &[Scope]) -> BTreeSet<String> {
        let mut names = Names::default();
        let Some((own, outer)) = scopes.split_last() else { return names.escaped };
        names.collect(&document.value, &mut String::new(), &own.parameters);
        let hint = |name: &str| match own.parameters.nearest(name) {
            Some(near) => Some(format!("did you mean `${{{near}}}`?")),
            None => outer.iter().rev().find_map(|Scope { file, parameters }| {
                let near = parameters.nearest(name)?;
                Some(format!(
                    "`{near}` is a parameter of {file} only: declare it in {}, and pass it in `with`",
                    own.file
                ))
            }),
        };
        for (name, pointer) in names.unknown.into_iter().filter(|(name, _)| !names.assigned.contains(name)) {
            if self.0.get(&name).is_none_or(|earlier| earlier.hint.is_none()) {
                let mention = Mention { place: document.place(&pointer), hint: hint(&name) };
                self.0.insert(name, mention);
            }
        }
        let of_run = Variables::of_run("", "");
        names.escaped.retain(|name| !of_run.0.contains_key(name) && hint(name).is_some());
        names.escaped
    }

    /// Refuses a mention that is close to a parameter or to one of `later`, the names that a run fills in.
    pub(super) fn check(self, later: &Variables) -> Result<()> {
        for (name, Mention { place, hint }) in self.0.into_iter().filter(|(name, _)| !later.0.contains_key(name)) {
            if let Some(hint) = hint.or_else(|| Some(format!("did you mean `${{{}}}`?", later.nearest(&name)?))) {
                return Err(Error::input(format!("{place}: `${{{name}}}` stands for nothing"))
                    .hint(format!("{hint} (`$${{{name}}}` keeps it as text)")));
            }
        }
        Ok(())
    }
}

impl Names {
    fn collect(&mut self, value: &Value, pointer: &mut String, known: &Variables) {
        let length = pointer.len();
        match value {
            Value::String(text) => {
                if pointer.ends_with("/name") && pointer.rsplit('/').nth(2) == Some("env") {
                    self.assigned.insert(text.clone());
                }
                self.collect_text(text, || pointer.clone(), known);
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    pointer.extend(["/", &index.to_string()]);
                    self.collect(item, pointer, known);
                    pointer.truncate(length);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    pointer.extend(["/", &escape(key)]);
                    self.collect_text(key, || format!("{pointer}#"), known);
                    self.collect(field, pointer, known);
                    pointer.truncate(length);
                }
            }
            _ => {}
        }
    }

    fn collect_text(&mut self, text: &str, pointer: impl Fn() -> String, known: &Variables) {
        if !text.contains("${") {
            return;
        }
        self.assigned.extend(Variables::assigned_in(text).map(Into::into));
        for (name, is_escaped) in Variables::mentions_in(text) {
            if self.unknown.len() + self.escaped.len() >= MAX_NAMES && !known.0.contains_key(name) {
                continue;
            }
            if is_escaped {
                self.escaped.insert(name.into());
            } else if !known.0.contains_key(name) {
                self.unknown.entry(name.into()).or_insert_with(&pointer);
            }
        }
    }
}
