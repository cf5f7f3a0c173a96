//! Puts placeholders in the place of secrets, in text, in expressions and in a cluster's JSON.

use super::{
    HIDDEN,
    escape::unescaped,
    expression::{Literal, Secrecy, Sources, takes_expressions},
    names::{Holds, holds},
    scan::{Part, Parts, Usage, credentials, scan},
    table::{Table, decoded},
};
use serde_json::{Map, Value};
use std::{borrow::Cow, ops::Range};

/// How deep JSON within strings within JSON is followed.
const MAX_DEPTH: usize = 4;

/// One pass over a value. A method that gives text gives nothing if there is nothing to change.
pub(super) struct Hider<'a> {
    /// Without one, secrets are found by position only, and all get the same placeholder.
    table: Option<&'a Table>,
    /// Set if the JSON may be a scenario, and so hold expressions.
    sources: Option<&'a Sources>,
    /// Whether it changes the JSON. A pass that does not only learns.
    writes: bool,
    /// How many values needed changing.
    changes: usize,
    depth: usize,
}

/// Whether it is a placeholder, or one with punctuation after it.
fn is_hidden(value: &str) -> bool {
    value.strip_prefix(HIDDEN).is_some_and(|rest| !rest.contains(char::is_alphabetic))
}

/// `text` with each range replaced. They are in order and do not overlap.
pub(super) fn edited(text: &str, edits: Vec<(Range<usize>, String)>) -> Option<String> {
    if edits.is_empty() {
        return None;
    }
    let (mut new, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        new.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    Some(new + &text[copied..])
}

/// What is to stand in a stretch of text.
enum Edit {
    /// The placeholder of this value.
    Hide(String),
    Put(String),
}

impl<'a> Hider<'a> {
    pub(super) fn new(table: Option<&'a Table>, sources: Option<&'a Sources>) -> Self {
        Self { table, sources, writes: true, changes: 0, depth: 0 }
    }

    /// Runs `pass` to learn, then again to hide, since a value may come before the position that shows it to be
    /// secret. Gives whether anything changed.
    pub(super) fn twice(table: &'a Table, mut pass: impl FnMut(&mut Self)) -> bool {
        let (mut learner, mut hider) =
            (Self { writes: false, ..Self::new(Some(table), None) }, Self::new(Some(table), None));
        pass(&mut learner);
        if learner.changes > 0 {
            pass(&mut hider);
        }
        hider.changes > 0
    }

    /// Stores `new` in `slot`, if there is something new.
    pub(super) fn set<T: From<String>>(&mut self, slot: &mut T, new: Option<String>) {
        if let Some(new) = new {
            self.changes += 1;
            if self.writes {
                *slot = new.into();
            }
        }
    }

    fn placeholder(&self, value: &str) -> String {
        self.table.map_or(HIDDEN.into(), |table| table.placeholder(value))
    }

    /// Learns a secret, what it is the base64 of, and the credentials in it if it is a URL or a whole file.
    fn learn(&mut self, value: &str) {
        if self.table.is_some_and(|table| table.learn(value)) && self.depth < MAX_DEPTH && value.len() < 1 << 16 {
            self.depth += 1;
            decoded(value).inspect(|plain| self.learn(plain));
            self.text(value);
            self.depth -= 1;
        }
    }

    /// The placeholder for all of `value`, if its `secrecy` asks for one.
    pub(super) fn whole(&mut self, value: &str, secrecy: Secrecy) -> Option<String> {
        match secrecy {
            _ if value.is_empty() || is_hidden(value) => return None,
            Secrecy::Certain => self.learn(value),
            Secrecy::Likely => {}
            Secrecy::Possible if self.table.is_some_and(|table| table.knows(value)) => {}
            Secrecy::Possible | Secrecy::None => return self.text(value),
        }
        Some(self.placeholder(value))
    }

    pub(super) fn text(&mut self, text: &str) -> Option<String> {
        self.replace(text, scan(text, Usage::Text), true)
    }

    /// Hides `parts` of `text`, which `may_be_escaped`, and the values that are looked for everywhere.
    fn replace(&mut self, text: &str, parts: Parts, may_be_escaped: bool) -> Option<String> {
        let (mut edits, mut json) = (Vec::new(), Vec::new());
        for (range, part) in parts {
            let value = &text[range.clone()];
            match part {
                Part::Json(mut inner) if self.depth < MAX_DEPTH => {
                    let mut hider = Self { writes: true, changes: 0, depth: self.depth + 1, ..*self };
                    hider.json(&mut inner);
                    edits.extend((hider.changes > 0).then(|| (range.clone(), Edit::Put(inner.to_string()))));
                    json.push(range);
                }
                Part::Json(_) => {}
                // What follows a placeholder in a text that was hidden before is no secret.
                _ if value.is_empty() || is_hidden(value) || may_be_escaped && value.starts_with(HIDDEN) => {}
                Part::Doubtful => {
                    let is_known = |table: &Table| value.len() > 3 && table.knows(value) && !table.is_public(value);
                    edits.extend(self.table.is_some_and(is_known).then(|| (range, Edit::Hide(value.into()))));
                }
                Part::Secret | Part::Login => {
                    let plain = unescaped(value).filter(|_| may_be_escaped).unwrap_or_else(|| value.into());
                    let login = decoded(value).filter(|_| part == Part::Login).unwrap_or_default();
                    [&plain, value]
                        .into_iter()
                        .chain(login.split_once(':').map(|(_, password)| password))
                        .for_each(|one| self.learn(one));
                    edits.push((range, Edit::Hide(plain)));
                }
            }
        }
        for (range, value) in self.table.map(|table| table.find(text)).unwrap_or_default() {
            // Within JSON only strings were changed, so that it stays valid.
            let around = json.get(json.partition_point(|json| json.end < range.end));
            if !around.is_some_and(|json| json.start <= range.start && *json != range) {
                edits.push((range, Edit::Hide(value)));
            }
        }
        self.apply(text, edits)
    }

    /// Edits that overlap are hidden as one, so that no end of either is left.
    fn apply(&self, text: &str, mut edits: Vec<(Range<usize>, Edit)>) -> Option<String> {
        if edits.is_empty() {
            return None;
        }
        edits.sort_by_key(|(range, edit)| (range.start, std::cmp::Reverse(range.end), matches!(edit, Edit::Put(_))));
        let mut apart: Vec<(Range<usize>, Edit)> = Vec::new();
        for (range, edit) in edits {
            match apart.last_mut() {
                Some((last, _)) if range.end <= last.end => {}
                Some((last, both)) if range.start < last.end => {
                    last.end = range.end;
                    *both = Edit::Hide(text[last.clone()].into());
                }
                _ => apart.push((range, edit)),
            }
        }
        let written = apart.into_iter().map(|(range, edit)| match edit {
            Edit::Hide(value) => (range, self.placeholder(&value)),
            Edit::Put(new) => (range, new),
        });
        edited(text, written.collect())
    }

    /// Changes only the contents of string literals.
    pub(super) fn expression(&mut self, text: &str, sources: &Sources) -> Option<String> {
        let hide = |Literal { contents, is_raw, secrecy }| {
            let written: &str = &text[Range::clone(&contents)];
            let is_escaped = !is_raw && written.contains('\\');
            let value = is_escaped.then(|| unescaped(written)).flatten().map_or(Cow::Borrowed(written), Cow::Owned);
            let new = self.whole(&value, secrecy)?;
            let needs_escapes = !is_raw && new.contains(['\\', '"', '\'', '\n', '\r']);
            Some((contents, if needs_escapes { new.escape_debug().to_string() } else { new }))
        };
        edited(text, sources.literals(text).into_iter().filter_map(hide).collect())
    }

    /// An expression, or a map from names to expressions.
    pub(super) fn expressions(&mut self, value: &mut Value, sources: &Sources) {
        value.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(|one| self.expressions(one, sources));
        let new = value.as_str().and_then(|text| self.expression(text, sources));
        self.set(value, new);
    }

    /// Any JSON that is not kwitness's own.
    pub(super) fn json(&mut self, value: &mut Value) {
        self.within(value, false);
    }

    /// `is_secret` says that the value is a Secret or a patch of one, although it may not say so itself.
    fn within(&mut self, value: &mut Value, is_secret: bool) {
        match value {
            Value::String(text) => {
                let new = self.text(text);
                self.set(text, new);
            }
            Value::Array(items) => self.list(items, is_secret, Usage::Text),
            Value::Object(fields) => self.object(fields, is_secret),
            _ => {}
        }
    }

    /// A list, which may be the arguments of a command.
    pub(super) fn list(&mut self, items: &mut [Value], is_secret: bool, usage: Usage) {
        let mut flag = String::new();
        for item in items {
            let Value::String(word) = item else {
                self.within(item, is_secret);
                continue;
            };
            let is_flag = word.starts_with('-') && !word.contains('\n');
            let new = match (flag.as_str(), holds(&flag).filter(|_| !is_flag)) {
                (_, Some(holds)) => self.replace(word, credentials(word, holds), false),
                ("-u" | "--user", _) => {
                    self.text(&format!("-u {word}")).and_then(|new| Some(new.strip_prefix("-u ")?.into()))
                }
                ("--set" | "--set-string", _) => self.replace(word, scan(word, Usage::HelmValues), true),
                _ => self.replace(word, scan(word, if is_flag { Usage::Argument } else { usage }), true),
            };
            flag.clear();
            if is_flag && !word.contains(['=', ' ']) {
                flag += word;
            }
            self.set(word, new);
        }
    }

    fn object(&mut self, fields: &mut Map<String, Value>, mut is_secret: bool) {
        // What the field `value` holds, in an item of `env` or of headers, or in a JSON patch.
        let (mut named, mut patches_data) = (None, false);
        for (key, field) in &*fields {
            match (key.as_bytes(), field) {
                ([b'k', b'i', b'n', b'd'], Value::String(kind)) => {
                    is_secret |= kind == "Secret" || kind == "SecretList"
                }
                ([b't', b'y', b'p', b'e'], Value::String(kind)) => {
                    is_secret |= kind == "Opaque" || kind.starts_with("kubernetes.io/")
                }
                ([b't', b'a', b'r', b'g', b'e', b't'], target) => is_secret |= target["kind"] == "Secret",
                ([b'n' | b'N', b'a', b'm', b'e'] | [b'k', b'e', b'y'], Value::String(name)) => {
                    named = named.or(holds(name))
                }
                ([b'p', b'a', b't', b'h'], Value::String(path)) if fields.contains_key("op") => {
                    let first = path.split('/').nth(1);
                    patches_data = first == Some("stringData") || is_secret && first == Some("data");
                    named = holds(path);
                }
                _ => {}
            }
        }
        for (key, field) in fields {
            if let Some(sources) = self.sources.filter(|_| takes_expressions(key, field)) {
                self.expressions(field, sources);
                continue;
            }
            match (key.as_str(), &mut *field) {
                ("name" | "namespace" | "image", Value::String(name)) => {
                    self.table.inspect(|table| table.publish(name));
                    self.json(field);
                }
                ("stringData", _) => self.all(field),
                ("data", _) if is_secret => self.all(field),
                ("value", _) if patches_data => self.all(field),
                ("value" | "Value", _) if let Some(holds) = named => self.credential(field, holds),
                ("set", Value::Array(pairs)) => self.list(pairs, false, Usage::HelmValues),
                ("observe" | "probes" | "each", Value::Object(by_name)) => {
                    by_name.values_mut().for_each(|one| self.json(one))
                }
                _ if let Some(holds) = holds(key) => self.credential(field, holds),
                _ => self.within(field, is_secret && matches!(key.as_str(), "items" | "patch" | "merge" | "json")),
            }
        }
    }

    /// Every value in it is secret.
    fn all(&mut self, value: &mut Value) {
        let new = match &mut *value {
            Value::Array(items) => return items.iter_mut().for_each(|item| self.all(item)),
            Value::Object(fields) => return fields.values_mut().for_each(|field| self.all(field)),
            Value::String(text) => self.whole(text, Secrecy::Certain),
            Value::Number(number) => self.whole(&number.to_string(), Secrecy::Certain),
            Value::Null | Value::Bool(_) => None,
        };
        self.set(value, new);
    }

    /// The value of a field whose name says what it `holds`.
    fn credential(&mut self, value: &mut Value, holds: Holds) {
        match value {
            Value::String(text) => {
                let new = self.replace(text, credentials(text, holds), false);
                self.set(text, new);
            }
            Value::Number(_) if holds == Holds::Password => self.all(value),
            Value::Array(items) => items.iter_mut().for_each(|item| self.credential(item, holds)),
            Value::Object(fields) => {
                fields.get_mut("value").into_iter().for_each(|inner| self.credential(inner, holds));
                self.object(fields, false);
            }
            _ => {}
        }
    }
}
