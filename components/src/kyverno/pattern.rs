//! Validation patterns: wildcards, `|`, `!`, comparisons, and the anchors `(key)`, `=(key)` and `X(key)`.

use super::variables::text;
use regex::Regex;
use serde_json::Value;

/// Whether `text` fits a pattern in which `*` is any run of characters and `?` is one.
pub(super) fn wildcard(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern == text;
    }
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    Regex::new(&format!("(?s)^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}

/// The path of the first place at which `found` departs from `pattern`.
pub(super) fn departure(pattern: &Value, found: &Value) -> Option<String> {
    let below = |step: &str, pattern, found| departure(pattern, found).map(|rest| format!("/{step}{rest}"));
    match (pattern, found) {
        (Value::Object(wanted), Value::Object(_)) => {
            let is_unmet = |(key, pattern): (&String, &Value)| {
                anchored(key, "(").is_some_and(|key| departure(pattern, &found[key]).is_some())
            };
            if wanted.iter().any(is_unmet) {
                return None;
            }
            wanted.iter().filter(|(key, _)| anchored(key, "(").is_none()).find_map(|(key, pattern)| {
                match (anchored(key, "=("), anchored(key, "X(")) {
                    (Some(optional), _) => below(optional, pattern, found.get(optional)?),
                    (_, Some(forbidden)) => found.get(forbidden).map(|_| format!("/{forbidden}/")),
                    _ => below(key, pattern, &found[key]),
                }
            })
        }
        (Value::Array(wanted), Value::Array(items)) => {
            items.iter().enumerate().find_map(|(index, item)| below(&index.to_string(), wanted.first()?, item))
        }
        (Value::String(wanted), Value::String(_) | Value::Number(_) | Value::Bool(_)) => {
            (!wanted.split('|').any(|choice| fits(choice.trim(), &text(found)))).then(|| "/".into())
        }
        _ => (pattern != found).then(|| "/".into()),
    }
}

fn anchored<'a>(key: &'a str, opening: &str) -> Option<&'a str> {
    key.strip_prefix(opening)?.strip_suffix(')')
}

fn fits(choice: &str, found: &str) -> bool {
    let operand = choice.trim_start_matches(['<', '>', '=', '!']);
    let order = || found.parse::<f64>().ok()?.partial_cmp(&operand.trim().parse().ok()?);
    match &choice[..choice.len() - operand.len()] {
        "!" => !wildcard(operand, found),
        ">" => order().is_some_and(|order| order.is_gt()),
        ">=" => order().is_some_and(|order| order.is_ge()),
        "<" => order().is_some_and(|order| order.is_lt()),
        "<=" => order().is_some_and(|order| order.is_le()),
        _ => wildcard(choice, found),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn names_the_place_that_departs() {
        let found =
            json!({"replicas": 2, "note": "", "items": [{"image": "a:1"}, {"image": "b:latest", "pull": "No"}]});
        for (pattern, expected) in [
            (json!({"replicas": ">=2", "note": "*"}), None),
            (json!({"replicas": "<2 | >2"}), Some("/replicas/")),
            (json!({"note": "?*"}), Some("/note/")),
            (json!({"absent": {"deep": "*"}}), Some("/absent/")),
            (json!({"=(absent)": 1, "X(other)": null}), None),
            (json!({"=(replicas)": 1}), Some("/replicas/")),
            (json!({"X(note)": null}), Some("/note/")),
            (json!({"items": [{"image": "!*:latest"}]}), Some("/items/1/image/")),
            (json!({"items": [{"(image)": "*:latest", "pull": "No"}]}), None),
            (json!({"items": [{"(image)": "*:latest", "pull": "Always"}]}), Some("/items/1/pull/")),
        ] {
            assert_eq!(departure(&pattern, &found).as_deref(), expected, "{pattern}");
        }
    }
}
