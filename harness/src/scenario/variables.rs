//! `${name}` in strings. A name that is not known is left alone, as in a shell script inside a manifest.

use crate::{Error, Result, size::Size};
use regex::Regex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::LazyLock,
};

static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\$\{[\w -]+\}").expect("the pattern is valid"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[\s;(]|\\n)(?:(\w+)=(?:[^$"']|["'][^$]|["']?\$[^{])|(?:for|read(?: -\w+)*) (\w+)(?: in |;|\n))"#)
        .expect("the pattern is valid")
});

const MAX_DEPTH: usize = 128;

/// Filling in went past a limit.
#[derive(Debug)]
pub(crate) struct TooLarge {
    /// The keys and indices that lead to the string which did it, innermost first.
    pub path: Vec<String>,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("filling in `${...}` goes past the limit of 16 MiB, 250,000 values or 128 levels")
    }
}

impl TooLarge {
    fn below(mut self, key: impl ToString) -> Self {
        self.path.push(key.to_string());
        self
    }
}

fn parse_mention(mention: &str) -> (&str, bool) {
    (mention.trim_matches(['$', '{', '}']), mention.starts_with("$$"))
}

/// Whether `written` is `known` but for case and separators, or one slip of the hand.
fn is_near(written: &str, known: &str) -> bool {
    // A name in capitals is an environment variable's, such as `HOME` beside a parameter `home`.
    let is_capitals = |name: &str| !name.contains(char::is_lowercase);
    if written.len().abs_diff(known.len()) > 4 || known.len() > 64 || is_capitals(written) && !is_capitals(known) {
        return written == known;
    }
    let [written, known] = [written, known].map(|name| name.replace(['_', '-', ' '], "").to_lowercase());
    match strsim::osa_distance(&written, &known) {
        0 => true,
        // Many short words differ in one letter, as `node` and `mode` do.
        1 if known.len() == 4 => written.len() != 4 || strsim::levenshtein(&written, &known) == 2,
        1 => known.len() > 4,
        _ => false,
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Variables(pub BTreeMap<String, Value>);

impl Variables {
    /// What filling in may add: to all the files of a scenario together, or to one step of a run.
    pub(crate) const MAX_GROWTH: Size = Size { bytes: 16 << 20, values: 250_000 };

    /// Each name that `text` mentions, and whether it is escaped as `$${name}`.
    pub(crate) fn mentions_in(text: &str) -> impl Iterator<Item = (&str, bool)> {
        MENTION.find_iter(text).map(|found| parse_mention(found.as_str()))
    }

    /// The variables that a shell script in `text` sets for itself. `color=${color}` sets nothing new.
    pub(crate) fn assigned_in(text: &str) -> impl Iterator<Item = &str> {
        ASSIGNMENT.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
    }

    /// The two that every run has.
    pub(crate) fn of_run(namespace: &str, workload: &str) -> Self {
        Self([("namespace".into(), namespace.into()), ("workload".into(), workload.into())].into())
    }

    /// Fills in the known names, and takes what that adds from `room`. Of the escapes, only those of the names in
    /// `unescaped` are removed, and the others are left for a run.
    pub(crate) fn fill_parameters(
        &self,
        value: &mut Value,
        unescaped: &BTreeSet<String>,
        room: &mut Size,
    ) -> Result<(), TooLarge> {
        Filler { known: &self.0, unescapes: &|name| unescaped.contains(name), room }.fill(value, 0)
    }

    /// `item` with the known names filled in, and `$${name}` turned into `${name}` for those and their near misses.
    pub(crate) fn fill<T: Serialize + DeserializeOwned>(&self, item: &T) -> Result<T> {
        let (mut value, mut room) = (serde_json::to_value(item).map_err(Error::input)?, Self::MAX_GROWTH);
        let mut filler = Filler { known: &self.0, unescapes: &|name| self.nearest(name).is_some(), room: &mut room };
        filler.fill(&mut value, 0).map_err(Error::input)?;
        serde_json::from_value(value).map_err(|cause| Error::input(format!("once `${{...}}` is filled in: {cause}")))
    }

    /// The known name that `name` is, or is one slip away from.
    pub(crate) fn nearest(&self, name: &str) -> Option<&str> {
        let exact = self.0.get_key_value(name).map(|(known, _)| known);
        exact.or_else(|| self.0.keys().find(|known| is_near(name, known))).map(String::as_str)
    }

    /// A mention in `text` that is not known but is one slip away from a name that is, and that name.
    pub(crate) fn slip_in<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        Self::mentions_in(text)
            .filter(|(name, is_escaped)| !is_escaped && !self.0.contains_key(*name))
            .filter_map(|(name, _)| Some((name, self.nearest(name)?)))
            .find(|(name, _)| !Self::assigned_in(text).any(|own| own == *name))
    }
}

/// One pass over a value.
struct Filler<'a> {
    known: &'a BTreeMap<String, Value>,
    unescapes: &'a dyn Fn(&str) -> bool,
    room: &'a mut Size,
}

impl Filler<'_> {
    fn fill(&mut self, value: &mut Value, depth: usize) -> Result<(), TooLarge> {
        match value {
            // A string that is nothing but one name takes that value with its type.
            Value::String(text) => {
                match text.strip_prefix("${").and_then(|rest| self.known.get(rest.strip_suffix('}')?)) {
                    Some(whole) if depth + levels(whole) > MAX_DEPTH => return Err(TooLarge { path: Vec::new() }),
                    Some(whole) => {
                        self.take(Size::of(whole))?;
                        *value = whole.clone();
                    }
                    None if text.contains("${") => *text = self.fill_text(text)?,
                    None => {}
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.fill(item, depth + 1).map_err(|error| error.below(index))?;
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields.iter_mut() {
                    self.fill(field, depth + 1).map_err(|error| error.below(key))?;
                }
                if fields.keys().any(|key| key.contains("${")) {
                    for (key, field) in std::mem::take(fields) {
                        fields.insert(self.fill_text(&key).map_err(|error| error.below(&key))?, field);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn fill_text(&mut self, text: &str) -> Result<String, TooLarge> {
        let (mut filled, mut done) = (String::new(), 0);
        for found in MENTION.find_iter(text) {
            filled += &text[done..found.start()];
            done = found.end();
            let (name, is_escaped) = parse_mention(found.as_str());
            match self.known.get(name) {
                _ if is_escaped && (self.unescapes)(name) => filled += &found.as_str()[1..],
                Some(value) if !is_escaped => {
                    let piece = value.as_str().map_or_else(|| value.to_string(), Into::into);
                    self.take(Size { bytes: piece.len(), values: 0 })?;
                    filled += &piece;
                }
                _ => filled += found.as_str(),
            }
        }
        Ok(filled + &text[done..])
    }

    fn take(&mut self, size: Size) -> Result<(), TooLarge> {
        *self.room = self.room.checked_sub(size).ok_or(TooLarge { path: Vec::new() })?;
        Ok(())
    }
}

/// How deeply lists and mappings nest in `value`.
fn levels(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(levels).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(levels).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;
    use serde_json::json;

    #[test]
    fn known_names_are_filled_and_all_else_is_left() {
        let variables = Variables([("namespace".into(), json!("ns")), ("count".into(), json!(2))].into());
        let filled =
            variables.fill(&json!({"${namespace}": ["${count}", "n${count}", "$${count}", "${HOME} $${HOME}"]}));
        assert_eq!(filled.unwrap(), json!({"ns": [2, "n2", "${count}", "${HOME} $${HOME}"]}));
        assert_eq!(variables.slip_in("${NAMESPACE} ${namesapce}"), Some(("namesapce", "namespace")));
        assert_eq!(variables.fill(&json!("$${namespaces}")).unwrap(), "${namespaces}");
    }

    #[rstest]
    #[case::in_text(json!("${text}".repeat(20)))]
    #[case::as_whole_values(json!(vec!["${list}"; 30]))]
    #[case::in_a_key(json!({"${text}".repeat(20): 1}))]
    fn a_remembered_value_cannot_multiply_past_the_limit(#[case] item: Value) {
        let known = [("text".into(), json!("x".repeat(1 << 20))), ("list".into(), json!(vec![0; 10_000]))];
        let error = Variables(known.into()).fill(&item).map(drop).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("16 MiB"), "{error}");
    }
}
