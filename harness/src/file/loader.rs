//! Reads the files of one scenario and fills in their parameters, within limits that hold for them all together.

use super::{
    Document, Origin,
    foreign::{self, Usage},
    gather,
    mentions::{Scope, Unfilled},
    yaml::{self, PathBudget, escape},
};
use crate::{Error, Result, scenario::Variables, size::Size, text};
use serde_json::Value;
use std::collections::BTreeMap;

/// A file counts each time that it is named.
const MAX_READ: Size = Size { bytes: 64 << 20, values: 1_000_000 };

pub(super) type Parameters = BTreeMap<String, Value>;

pub(super) struct Loader {
    /// The scenario file and the fragments that are being merged, outermost first.
    scopes: Vec<Scope>,
    unfilled: Unfilled,
    room_to_read: Size,
    room_to_fill: Size,
    /// For the scenario file and its fragments, which are in memory together.
    paths: PathBudget,
}

impl Loader {
    pub(super) fn new() -> Self {
        Self {
            scopes: Vec::new(),
            unfilled: Unfilled::default(),
            room_to_read: MAX_READ,
            paths: PathBudget::default(),
            room_to_fill: Variables::MAX_GROWTH,
        }
    }

    /// How many files have been entered and not left.
    pub(super) fn depth(&self) -> usize {
        self.scopes.len()
    }

    /// Reads a scenario file or a fragment. Its parameters, which `given` overrides, hold until [`Self::leave`].
    pub(super) fn enter(&mut self, origin: &Origin, given: Parameters) -> Result<Document> {
        let mut document = Document::only(&origin.to_string(), &self.text(origin)?)?;
        document.spend_paths(&mut self.paths)?;
        let mut parameters = document.typed::<Option<Parameters>>("/parameters")?.unwrap_or_default();
        if let Some(name) = given.keys().find(|name| !parameters.contains_key(*name)) {
            let hint = text::suggestion(name, parameters.keys().map(String::as_str));
            return Err(document.error("/parameters", format!("there is no parameter `{name}`")).hint(hint));
        }
        parameters.extend(given);
        self.scopes.push(Scope { file: origin.to_string(), parameters: Variables(parameters) });
        self.fill(&mut document)?;
        foreign::read_scenario(&mut document)?;
        Ok(document)
    }

    pub(super) fn leave(&mut self) {
        self.scopes.pop();
    }

    /// The objects in a file that the one entered last names.
    pub(super) fn manifests(&mut self, origin: &Origin, usage: Usage) -> Result<Vec<Value>> {
        let (text, mut objects) = (self.text(origin)?, Vec::new());
        foreign::check_template(origin, &text)?;
        for mut document in yaml::parse(&origin.to_string(), &text)? {
            self.fill(&mut document)?;
            foreign::read_manifest(&mut document, usage)?;
            gather(&document, "", &document.value, &mut objects)?;
        }
        Ok(objects)
    }

    /// Refuses a misspelt `${name}` in any of the files. `remembered` are the names that the steps keep.
    pub(super) fn finish(self, remembered: impl Iterator<Item = String>) -> Result<()> {
        let mut later = Variables::of_run("", "");
        later.0.extend(remembered.map(|name| (name, Value::Null)));
        self.unfilled.check(&later)
    }

    fn text(&mut self, origin: &Origin) -> Result<String> {
        let text = origin.text()?;
        self.count(Size { bytes: text.len(), values: 0 }, || format!("{origin}:1:1")).map(|()| text)
    }

    fn count(&mut self, size: Size, place: impl Fn() -> String) -> Result<()> {
        self.room_to_read = self.room_to_read.checked_sub(size).ok_or_else(|| {
            Error::input(format!("{}: the scenario's files go past the limit of 64 MiB or 1,000,000 values", place()))
                .hint("a file counts each time that it is included or named")
        })?;
        Ok(())
    }

    fn fill(&mut self, document: &mut Document) -> Result<()> {
        self.count(Size::of(&document.value), || document.place(""))?;
        let unescaped = self.unfilled.note(document, &self.scopes);
        let Some(Scope { parameters, .. }) = self.scopes.last() else { return Ok(()) };
        parameters.fill_parameters(&mut document.value, &unescaped, &mut self.room_to_fill).map_err(|error| {
            let pointer: String = error.path.iter().rev().map(|key| format!("/{}", escape(key))).collect();
            document.error(&pointer, error).hint("see whether a parameter grows with each include")
        })
    }
}
