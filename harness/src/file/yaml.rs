//! YAML as kubectl reads it, with the place of every value.

use super::dialect;
use crate::{Error, Result, stack::stacked, text};
use granit_parser::{Event, Parser, ScalarStyle};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;
use std::collections::HashMap;

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 1_000_000;
const LIMITS: &str = "a file may nest 64 levels deep and hold 1,000,000 values, with its aliases expanded";

/// Lines and columns by JSON pointer. A key's own place is under its pointer followed by `#`.
type Places = HashMap<String, (usize, usize)>;

/// Limits the length of all pointers together, since a long key is repeated in the pointer of every value below it.
#[derive(Default)]
pub(super) struct PathBudget(usize);

impl PathBudget {
    pub(super) fn spend(&mut self, pointer: &str, place: impl Fn() -> String) -> Result<()> {
        self.0 += pointer.len();
        if self.0 <= 256 << 20 {
            return Ok(());
        }
        Err(Error::input(format!("{}: long keys stand above too many values", place()))
            .hint("the paths of all values in a file and its fragments may add up to 256 MiB"))
    }
}

/// One document of a file.
pub(crate) struct Document {
    name: String,
    pub value: Value,
    places: Places,
}

pub(crate) fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The documents of `text` that are not empty.
pub(super) fn parse(name: &str, text: &str) -> Result<Vec<Document>> {
    let text = &dialect::separated(text.trim_start_matches('\u{feff}'));
    check_expansion(name, text)?;
    let options = || {
        serde_saphyr::options! {
            legacy_octal_numbers: true,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_depth: MAX_DEPTH,
                max_nodes: MAX_NODES,
                max_events: 4 * MAX_NODES,
                max_documents: 10_000,
                enforce_alias_anchor_ratio: false,
            },
        }
    };
    let read = || serde_saphyr::from_multiple_with_options::<Value>(&dialect::quoted(text), options());
    let mut values = stacked(|| read().map_err(|error| refusal(name, text, &error)))?;
    values.iter_mut().for_each(dialect::round_whole_numbers);
    let documents = values
        .into_iter()
        .filter(|value| !value.is_null())
        .zip(places(name, text)?.into_iter().chain(std::iter::repeat_with(Places::new)));
    Ok(documents.map(|(value, places)| Document { name: name.into(), value, places }).collect())
}

/// Counts what the aliases would expand to without expanding them, so that a bomb is refused at once.
fn check_expansion(name: &str, text: &str) -> Result<()> {
    let (mut total, mut sizes, mut open) = (0, HashMap::new(), Vec::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match event {
            Event::Scalar(..) => total += 1,
            Event::Alias(anchor) => total += sizes.get(&anchor).unwrap_or(&1),
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                open.push((anchor, total));
                total += 1;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                sizes.extend(open.pop().map(|(anchor, before)| (anchor, total - before)));
            }
            _ => {}
        }
        if total > MAX_NODES {
            let (line, column) = (span.start.line(), span.start.col() + 1);
            return Err(Error::input(format!("{name}:{line}:{column}: there are too many values")).hint(LIMITS));
        }
    }
    Ok(())
}

fn refusal(name: &str, text: &str, error: &serde_saphyr::Error) -> Error {
    let place = error.location().map_or(name.into(), |at| format!("{name}:{}:{}", at.line(), at.column()));
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default().split(", set ").next().unwrap_or_default();
    let hint = if cause.contains("duplicate") {
        "keep one of the two"
    } else if ["budget", "limit", "exceeded"].iter().any(|word| cause.contains(word)) {
        LIMITS
    } else if text.trim_start().starts_with("```") {
        "remove the lines of ``` that came with it from Markdown"
    } else if text.contains('\u{a0}') {
        "the file holds a no-break space (U+00A0), as text copied from a web page may; put a plain space in its place"
    } else {
        "check the indentation, and quote text that holds `: ` or ` #`, or begins with `{`, `[`, `!`, `*` or a quote"
    };
    Error::input(format!("{place}: {}", text::clipped(cause, 300))).hint(hint)
}

/// The places in each document that is not empty. What an alias brings in has the alias's place.
fn places(name: &str, text: &str) -> Result<Vec<Places>> {
    enum Open {
        List(usize),
        Map(Option<String>),
    }
    let (mut documents, mut open) = (Vec::<Places>::new(), Vec::<(String, Open)>::new());
    let mut budget = PathBudget::default();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let (scalar, opens) = match &event {
            Event::Scalar(text, ..) => (text.to_string(), None),
            Event::Alias(..) => (String::new(), None),
            Event::SequenceStart(..) => (String::new(), Some(Open::List(0))),
            Event::MappingStart(..) => (String::new(), Some(Open::Map(None))),
            Event::SequenceEnd | Event::MappingEnd => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        let pointer = match open.last_mut() {
            None if matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..))
                && matches!(&*scalar, "" | "~" | "null" | "Null" | "NULL") =>
            {
                continue;
            }
            None => {
                documents.push(Places::new());
                String::new()
            }
            Some((parent, Open::List(next))) => format!("{parent}/{}", std::mem::replace(next, *next + 1)),
            Some((parent, Open::Map(key))) => match key.take() {
                Some(key) => format!("{parent}/{key}"),
                None => format!("{parent}/{}#", key.insert(escape(&scalar))),
            },
        };
        let (line, column) = (span.start.line(), span.start.col() + 1);
        budget.spend(&pointer, || format!("{name}:{line}:{column}"))?;
        if let Some(document) = documents.last_mut() {
            document.insert(pointer.clone(), (line, column));
        }
        open.extend(opens.map(|kind| (pointer, kind)));
    }
    Ok(documents)
}

impl Document {
    /// The one document of a file of ours.
    pub(crate) fn only(name: &str, text: &str) -> Result<Self> {
        let mut documents = parse(name, text)?.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(Error::input(format!("{name}:1:1: the file is empty"))),
            (_, Some(second)) => {
                Err(second.error("", "a second document begins here").hint("move it to a file of its own"))
            }
        }
    }

    /// `file:line:column` of the value at `pointer`, or of the nearest that holds it.
    pub(crate) fn place(&self, mut pointer: &str) -> String {
        loop {
            match (self.places.get(pointer), pointer.rsplit_once('/')) {
                (Some((line, column)), _) => return format!("{}:{line}:{column}", self.name),
                (None, Some((parent, _))) => pointer = parent,
                (None, None) => return self.name.clone(),
            }
        }
    }

    /// Takes the pointers that this document keeps from `budget`.
    pub(super) fn spend_paths(&self, budget: &mut PathBudget) -> Result<()> {
        self.places.keys().try_for_each(|pointer| budget.spend(pointer, || self.place("")))
    }

    pub(crate) fn error(&self, pointer: &str, cause: impl std::fmt::Display) -> Error {
        Error::input(format!("{}: {cause}", self.place(pointer)))
    }

    /// The value at `pointer` as a `T`.
    pub(crate) fn typed<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        serde_path_to_error::deserialize(self.value.pointer(pointer).unwrap_or(&Value::Null)).map_err(|error| {
            let mut pointer = pointer.to_owned();
            for segment in error.path() {
                match segment {
                    Segment::Seq { index } => pointer += &format!("/{index}"),
                    Segment::Map { key } | Segment::Enum { variant: key } => pointer += &format!("/{}", escape(key)),
                    Segment::Unknown => {}
                }
            }
            let cause = error.into_inner().to_string();
            let mut quoted = cause.split('`').skip(1).step_by(2);
            let Some(wrong) = quoted.next().filter(|_| cause.starts_with("unknown ")) else {
                let cause =
                    cause.replace("missing field", "this needs").replace("struct ", "").replace("a sequence", "a list");
                let error = self.error(&pointer, text::clipped(&cause, 300));
                let is_bare = self.value.pointer(&pointer).is_some_and(|one| one.is_number() || one.is_boolean());
                return if is_bare && cause.ends_with("a string") { error.hint("put it in quotes") } else { error };
            };
            let own = format!("/{}", escape(wrong));
            let keys = [format!("{pointer}#"), format!("{pointer}{own}#")];
            let key = keys.iter().find(|key| key.ends_with(&format!("{own}#")) && self.places.contains_key(*key));
            let what = if key.is_some() { "key" } else { "value" };
            let error = self
                .error(key.unwrap_or(&pointer), format!("`{}` is not a known {what} here", text::clipped(wrong, 80)));
            error.hint(text::suggestion(wrong, quoted))
        })
    }
}
