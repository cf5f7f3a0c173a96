//! The few places in which kubectl reads YAML otherwise than our parser does.

use granit_parser::{Event, Parser, ScalarStyle};
use serde::de::IgnoredAny;
use serde_json::Value;

/// Makes documents of JSON objects that stand one after another, as `jq` prints them. Lines keep their numbers.
pub(super) fn separated(text: &str) -> String {
    let (mut stream, mut starts) = (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>(), Vec::new());
    while let Some(Ok(_)) = stream.next() {
        starts.push(text.len() - text[stream.byte_offset()..].trim_start().len());
    }
    if starts.pop() != Some(text.len()) || !text.trim_start().starts_with('{') {
        return text.into();
    }
    let marker = |at: usize| if text[..at].ends_with('\n') { "--- " } else { "\n--- " };
    with_insertions(text, starts.into_iter().map(|at| (at, marker(at))))
}

/// Quotes the bare words that are text to kubectl alone, such as `nO` or the commit `1e40012`.
pub(super) fn quoted(text: &str) -> String {
    let events = Parser::new_from_str(text).map_while(Result::ok);
    let ranges = events.filter_map(|(event, span)| match event {
        Event::Scalar(word, ScalarStyle::Plain, _, None) if is_text(&word) => span.byte_range(),
        _ => None,
    });
    with_insertions(text, ranges.flat_map(|range| [(range.start, "'"), (range.end, "'")]))
}

fn is_text(word: &str) -> bool {
    let is_keyword =
        ["true", "false", "yes", "no", "on", "off", "null"].iter().any(|one| word.eq_ignore_ascii_case(one));
    let has_odd_case = || word.contains(char::is_lowercase) && word[1..].contains(char::is_uppercase);
    is_keyword && has_odd_case() || word.parse::<f64>().is_ok_and(|number| !number.is_finite())
}

fn with_insertions<'a>(text: &str, insertions: impl Iterator<Item = (usize, &'a str)>) -> String {
    let (mut whole, mut done) = (String::with_capacity(text.len()), 0);
    for (at, inserted) in insertions {
        whole.extend([&text[done..at], inserted]);
        done = at;
    }
    whole + &text[done..]
}

/// Turns `1.0` and `1e3` into integers, which is how kubectl sends them.
pub(super) fn round_whole_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round_whole_numbers),
        Value::Object(fields) => fields.values_mut().for_each(round_whole_numbers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e18) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}
