//! Label selectors.

use super::{items, text_at};
use serde_json::Value;

/// Whether the labels of `object` satisfy a `LabelSelector`. A null or empty selector matches everything, and an
/// unknown operator nothing.
pub(crate) fn matches(selector: &Value, object: &Value) -> bool {
    let labels = &object["metadata"]["labels"];
    let holds = |expression: &Value| {
        let label = labels.get(text_at(expression, "/key"));
        let listed = label.is_some_and(|label| items(&expression["values"]).contains(label));
        match text_at(expression, "/operator") {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => false,
        }
    };
    selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && items(&selector["matchExpressions"]).iter().all(holds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn follows_the_rules_of_kubernetes() {
        let object = json!({"metadata": {"labels": {"app": "web"}}});
        let one = |key, operator| json!({"matchExpressions": [{"key": key, "operator": operator, "values": ["web"]}]});
        for (selector, expected) in [
            (Value::Null, true),
            (json!({"matchLabels": {"app": "web"}}), true),
            (json!({"matchLabels": {"app": "web", "tier": "gold"}}), false),
            (one("app", "In"), true),
            (one("tier", "In"), false),
            (one("app", "NotIn"), false),
            (one("tier", "NotIn"), true),
            (one("app", "Exists"), true),
            (one("app", "DoesNotExist"), false),
            (one("app", "Resembles"), false),
        ] {
            assert_eq!(matches(&selector, &object), expected, "{selector}");
        }
    }
}
