//! Keeps credentials out of all that is printed or stored, since evidence is uploaded and shared.
//!
//! A secret is found by position: in a Secret's data, under a name such as `password`, in a URL. It is then noted in
//! one table for the whole process, and if it is distinctive, it is also hidden by value wherever else it stands.
//! Its placeholder, such as `REDACTED-3`, is numbered by first appearance and so says nothing about it. To hide
//! something twice changes nothing.

mod document;
mod escape;
mod expression;
mod hider;
mod inputs;
mod names;
mod scan;
mod sweep;
mod table;

pub(crate) use inputs::learn_inputs;

use crate::Result;
use expression::Sources;
use hider::Hider;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    borrow::Cow,
    path::Path,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};
use table::Table;

/// What every placeholder begins with.
pub(crate) const HIDDEN: &str = "REDACTED";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

static TABLE: LazyLock<Table> = LazyLock::new(Table::default);
static ARE_SHOWN: AtomicBool = AtomicBool::new(false);

/// The flag that turns hiding off.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "secrets")]
pub(crate) struct Options {
    /// Keeps the real values of secrets in all output and evidence; for test data only
    #[arg(long, global = true, env = "KWITNESS_SHOW_SECRETS", value_parser = clap::builder::BoolishValueParser::new())]
    show_secrets: bool,
}

impl Options {
    /// Makes it hold for the whole process.
    pub(crate) fn apply(&self) {
        ARE_SHOWN.store(self.show_secrets, Ordering::Relaxed);
    }
}

/// Nothing if secrets are to be shown.
fn table() -> Option<&'static Table> {
    (!ARE_SHOWN.load(Ordering::Relaxed)).then(|| &*TABLE)
}

/// Notes the secrets in any JSON, such as objects or a scenario, so that they are hidden by value from now on.
pub(crate) fn learn(value: &Value) {
    table().inspect(|table| learn_in(table, value));
}

fn learn_in(table: &Table, value: &Value) {
    table.add_sources(Sources::of(value));
    Hider::new(Some(table), Some(&table.sources())).json(&mut value.clone());
}

/// Learns and hides the secrets in JSON from a cluster or a probe, and gives whether it changed. Keys stay as they are.
pub(crate) fn hide(value: &mut Value) -> bool {
    table().is_some_and(|table| Hider::twice(table, |hider| hider.json(value)))
}

/// Learns and hides the secrets in a message or a log.
pub(crate) fn hide_text(text: &str) -> Cow<'_, str> {
    changed(text, |table| Hider::new(Some(table), None).text(text))
}

/// Hides secrets in the string literals of a CEL expression. It still compiles, and reads the same names and fields.
pub(crate) fn hide_expression(text: &str) -> String {
    changed(text, |table| Hider::new(Some(table), None).expression(text, &table.sources())).into()
}

/// Hides secrets in the words of a command.
pub(crate) fn hide_arguments(words: Vec<String>) -> Vec<String> {
    let mut words = Value::from(words);
    hide(&mut words);
    serde_json::from_value(words).expect("strings stay strings")
}

/// Hides a record of kwitness's own, such as a line of a history or a judgement, and gives whether it changed. Its
/// enumerated values stay, and its expressions are hidden as expressions.
///
/// # Panics
/// If `record` cannot be turned into JSON and back.
pub(crate) fn hide_record<T: Serialize + DeserializeOwned>(record: &mut T) -> bool {
    let Some(table) = table() else { return false };
    let mut value = serde_json::to_value(&*record).expect("records are JSON");
    let has_changed = document::record(table, &mut value);
    if has_changed {
        *record = serde_json::from_value(value).expect("hiding keeps a record's shape");
    }
    has_changed
}

/// Hides the whole text of a file or of standard output. `ending` is that of the file's name, and tells its format.
pub(crate) fn hide_document<'a>(text: &'a str, ending: &str) -> Cow<'a, str> {
    changed(text, |table| match ending {
        "html" | "xml" => document::markup(table, text),
        "yaml" | "yml" => document::scenario_file(table, text),
        _ => document::text_or_json(table, text),
    })
}

fn changed<'a>(text: &'a str, hide: impl FnOnce(&Table) -> Option<String>) -> Cow<'a, str> {
    table().and_then(hide).map_or(text.into(), Cow::Owned)
}

/// Puts plain `REDACTED` in the place of each secret that its position shows, in a scenario's expressions too.
/// The result depends on nothing but `value`, even under `--show-secrets`, so a digest of it can be published.
pub(crate) fn mask(value: &mut Value) {
    Hider::new(None, Some(&Sources::of(value))).json(value);
}

/// Drops `managedFields` and kubectl's copy of the object, at any depth. They are large and say nothing new.
pub(crate) fn trim(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(trim),
        Value::Object(fields) => {
            if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
                metadata.remove("managedFields");
                metadata.get_mut("annotations").and_then(Value::as_object_mut).map(|all| all.remove(LAST_APPLIED));
            }
            fields.values_mut().for_each(trim);
        }
        _ => {}
    }
}

/// The last pass over one run's evidence. Make it before the first line is written.
pub(crate) struct Sweep {
    learnt: usize,
}

impl Sweep {
    pub(crate) fn begin() -> Self {
        Self { learnt: TABLE.count() }
    }

    /// Hides what has been learnt since, in all the evidence in `folder`. Nothing may be writing there any more.
    /// If nothing has been learnt, no file is read. `hide_history` is called on `folder` if the history needs it.
    pub(crate) fn finish(self, folder: &Path, hide_history: fn(&Path) -> Result<()>) -> Result<()> {
        table()
            .filter(|table| table.count() > self.learnt)
            .map_or(Ok(()), |table| sweep::sweep(table, folder, hide_history))
    }
}

#[cfg(test)]
mod tests;
