//! Matches objects against partial ones, as the assert files of Chainsaw and KUTTL have them.

use crate::{api::text_at, scenario::Selection, text};
use serde_json::Value;

/// The objects that could match `partial`: the one of its name, else those with its labels.
pub(super) fn candidates(partial: &Value) -> Selection {
    let field = |key: &str| partial["metadata"][key].as_str().map(String::from);
    let labels = partial["metadata"]["labels"].as_object().filter(|_| field("name").is_none());
    let selector =
        labels.map(|labels| labels.iter().map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default())));
    Selection {
        name: field("name"),
        namespace: field("namespace"),
        selector: selector.map(|pairs| pairs.collect::<Vec<_>>().join(",")),
        ..Selection::of(text_at(partial, "/apiVersion"), text_at(partial, "/kind"))
    }
}

/// Each place in which `found` differs from `partial`, with what was expected and what was found.
///
/// Maps may have more keys. Conditions are matched by type, and other lists item by item and in length.
pub(super) fn differences(partial: &Value, found: &Value) -> Vec<(String, String)> {
    let mut differences = Vec::new();
    compare("", partial, found, &mut differences);
    differences
}

fn compare(path: &str, partial: &Value, found: &Value, differences: &mut Vec<(String, String)>) {
    match (partial, found) {
        (Value::Object(fields), Value::Object(_)) => {
            let dot = if path.is_empty() { "" } else { "." };
            fields
                .iter()
                .for_each(|(key, field)| compare(&format!("{path}{dot}{key}"), field, &found[key], differences));
        }
        (Value::Array(wanted), Value::Array(items))
            if path.ends_with("onditions") && wanted.iter().all(|one| one["type"].is_string()) =>
        {
            for one in wanted {
                let same = items.iter().find(|item| item["type"] == one["type"]).unwrap_or(&Value::Null);
                compare(&format!("{path}[{}]", text_at(one, "/type")), one, same, differences);
            }
        }
        (Value::Array(wanted), Value::Array(items)) if wanted.len() == items.len() => {
            let pairs = wanted.iter().zip(items).enumerate();
            pairs.for_each(|(index, (one, item))| compare(&format!("{path}[{index}]"), one, item, differences));
        }
        (Value::Number(wanted), Value::Number(number))
            if wanted.is_f64() != number.is_f64() && wanted.as_f64() == number.as_f64() => {}
        _ if partial == found => {}
        _ => {
            let shown =
                |value: &Value| if value.is_null() { "nothing".into() } else { text::clipped(&value.to_string(), 200) };
            differences.push((path.into(), format!("{}, expected {}", shown(found), shown(partial))));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn maps_may_have_more_and_conditions_match_by_type() {
        let conditions = json!([{"type": "A", "status": "True"}, {"type": "B", "status": "False", "reason": "Why"}]);
        let found = json!({"n": 1, "list": [{"a": 1, "b": 2}], "status": {"conditions": conditions}});
        let partial = json!({"n": 1.0, "gone": null, "list": [{"a": 1}], "status": {"conditions": [{"type": "B", "reason": "Why"}]}});
        assert_eq!(differences(&partial, &found), []);

        let partial =
            json!({"list": [], "n": "1", "status": {"conditions": [{"type": "B", "status": "True"}, {"type": "C"}]}});
        let shown: Vec<_> = differences(&partial, &found).iter().map(|(path, how)| format!("{path}: {how}")).collect();
        let expected = [
            r#"list: [{"a":1,"b":2}], expected []"#,
            r#"n: 1, expected "1""#,
            r#"status.conditions[B].status: "False", expected "True""#,
            r#"status.conditions[C]: nothing, expected {"type":"C"}"#,
        ];
        assert_eq!(shown, expected);
    }
}
