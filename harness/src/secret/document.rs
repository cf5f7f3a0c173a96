//! Hides secrets in what kwitness writes itself, so that each document stays valid and keeps its own words.

use super::{
    escape::unescaped,
    expression::{Secrecy, Sources, takes_expressions},
    hider::{Hider, edited},
    names::is_among,
    table::Table,
};
use regex::Regex;
use serde_json::{Map, Value};
use std::sync::LazyLock;

/// Keys of histories and summaries whose values are enumerated, or are what a reader finds other things by.
const KEPT: &str = "assessed backend candidates defects digest each event evidence group images inputs is kubernetes kwitness \
    names of phase product productVersion quantities scenario source started target topic verdict version within";

/// A JSON string, with the colon after it if it is a key. The last may have been cut short.
static STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""((?:[^"\\]|\\.)*)(?:"(:)?|$)"#).expect("the pattern is valid"));

/// A style sheet, a tag, or the text between tags.
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<style>.*?</style>|(<[^>]*>)|([^<]+)").expect("the pattern is valid"));

static TEXT_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#" (?:title|message|name|classname)="([^"]*)""#).expect("the pattern is valid"));

/// Hides a line of a history, a summary or a part of one. Its keys are names from the scenario or of kwitness's own,
/// and so say nothing about their values.
pub(super) fn record(table: &Table, value: &mut Value) -> bool {
    let sources = table.sources();
    Hider::twice(table, |hider| own(hider, value, &sources))
}

fn own(hider: &mut Hider, value: &mut Value, sources: &Sources) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| own(hider, item, sources)),
        Value::Object(fields) if fields.get("expression").is_some_and(Value::is_string) => {
            shown(hider, fields, sources)
        }
        Value::Object(fields) => {
            let remembered =
                fields.get("name").filter(|_| fields.get("event").is_some_and(|event| event == "remember"));
            let remembered = remembered.and_then(Value::as_str).map(|name| sources.secrecy(name));
            for (key, field) in fields {
                match (key.as_str(), remembered) {
                    ("name", Some(_)) => {}
                    ("value", Some(secrecy)) => result(hider, field, secrecy.max(Secrecy::Possible)),
                    ("object" | "value" | "data", _) => hider.json(field),
                    ("sources", _) if let Value::Object(by_name) = field => {
                        by_name.values_mut().for_each(|one| hider.json(one))
                    }
                    _ if takes_expressions(key, field) => hider.expressions(field, sources),
                    _ if is_among(key, KEPT) => {}
                    _ => own(hider, field, sources),
                }
            }
        }
        _ => hider.json(value),
    }
}

/// What an expression of this `secrecy` gave.
pub(super) fn result(hider: &mut Hider, value: &mut Value, secrecy: Secrecy) {
    match value {
        Value::String(text) => {
            let new = hider.whole(text, as_result(secrecy));
            hider.set(text, new);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| result(hider, item, secrecy)),
        Value::Object(fields) if secrecy == Secrecy::Certain => {
            fields.values_mut().for_each(|field| result(hider, field, secrecy))
        }
        _ => hider.json(value),
    }
}

/// A result may be a part of a secret, so it is not learnt. A variable that was read has been seen under its name, and
/// is known by now if it is a password.
fn as_result(secrecy: Secrecy) -> Secrecy {
    match secrecy {
        Secrecy::Certain => Secrecy::Likely,
        Secrecy::Likely => Secrecy::Possible,
        other => other,
    }
}

/// An expression with its value and those of its parts, or a selection with the fields that differ.
fn shown(hider: &mut Hider, fields: &mut Map<String, Value>, sources: &Sources) {
    let whole = fields["expression"].as_str().unwrap_or_default().to_owned();
    let is_secret_object = whole.split(' ').next() == Some("Secret");
    let secrecy = |text: &str| match text.split('.').next() {
        Some("data" | "stringData") if is_secret_object => Secrecy::Certain,
        _ if sources.is_compared(text) => Secrecy::Certain,
        _ => sources.secrecy(text),
    };
    for (key, field) in fields {
        match (key.as_str(), field) {
            ("expression", text) => hider.expressions(text, sources),
            ("value", Value::String(text)) => printed(hider, text, secrecy(&whole)),
            ("parts", Value::Array(parts)) => {
                for part in parts.iter_mut().filter_map(Value::as_array_mut) {
                    if let [expression, Value::String(text)] = &mut part[..] {
                        printed(hider, text, secrecy(expression.as_str().unwrap_or_default()));
                        hider.expressions(expression, sources);
                    }
                }
            }
            (_, other) => own(hider, other, sources),
        }
    }
}

/// A result that has been turned into text, such as `"a", expected "b"`.
fn printed(hider: &mut Hider, text: &mut String, secrecy: Secrecy) {
    let values = STRING.captures_iter(text).filter(|found| found.get(2).is_none()).filter_map(|found| found.get(1));
    let edits = values.filter(|_| secrecy > Secrecy::None).filter_map(|written| {
        let value =
            serde_json::from_str(&format!("\"{}\"", written.as_str())).unwrap_or_else(|_| written.as_str().to_owned());
        let quoted = Value::from(hider.whole(&value, as_result(secrecy))?).to_string();
        Some((written.range(), quoted[1..quoted.len() - 1].to_owned()))
    });
    let new = edited(text, edits.collect());
    let new = hider.text(new.as_deref().unwrap_or(text)).or(new);
    hider.set(text, new);
}

/// Text of any kind, or a JSON document of kwitness's own.
pub(super) fn text_or_json(table: &Table, text: &str) -> Option<String> {
    let Some(mut document) = text.starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten() else {
        return Hider::new(Some(table), None).text(text);
    };
    record(table, &mut document).then(|| format!("{document:#}{}", &text[text.trim_end().len()..]))
}

/// HTML or XML. Only text and the attributes that hold text are changed.
pub(super) fn markup(table: &Table, page: &str) -> Option<String> {
    let mut texts = Vec::new();
    for found in MARKUP.captures_iter(page) {
        texts.extend(found.get(2).map(|text| text.range()));
        let Some(tag) = found.get(1) else { continue };
        let attributes = TEXT_ATTRIBUTE.captures_iter(tag.as_str()).filter_map(|found| found.get(1));
        texts.extend(attributes.map(|value| tag.start() + value.start()..tag.start() + value.end()));
    }
    let hide = |range: std::ops::Range<usize>| {
        // Only entities are to be undone, and so the other escapes are themselves escaped first.
        let written = page[range.clone()].replace('\\', r"\\").replace('%', "%25");
        let new = Hider::new(Some(table), None).text(&unescaped(&written).unwrap_or(written))?;
        Some((range, minijinja::HtmlEscape(&new).to_string()))
    };
    edited(page, texts.into_iter().filter_map(hide).collect())
}

/// A scenario file. If anything in it is hidden, it loses its comments.
pub(super) fn scenario_file(table: &Table, text: &str) -> Option<String> {
    let Ok(Ok([written])) = crate::file::documents("", text).map(<[Value; 1]>::try_from) else {
        return Hider::new(Some(table), None).text(text);
    };
    let mut hidden = written.clone();
    super::learn_in(table, &written);
    Hider::new(Some(table), Some(&table.sources())).json(&mut hidden);
    (hidden != written).then(|| serde_saphyr::to_string(&hidden).unwrap_or_else(|_| format!("{hidden:#}\n")))
}
