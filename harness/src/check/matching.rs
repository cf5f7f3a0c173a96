//! Matches objects against partial ones, as the assert files of Chainsaw and KUTTL have them.

use crate::{
    api::{text_at, title},
    expr::{Shown, quantity},
    history::Partial,
    text,
};
use serde_json::Value;
use std::collections::BTreeMap;

/// Each place in which an object differs from a partial one, with what was found and what was expected.
type Differences = Vec<(String, String)>;

/// The partial objects of one `expect`, each with how its candidates differ from it, by their titles.
#[derive(Clone)]
pub(super) struct Matcher(Vec<(Partial, BTreeMap<String, Differences>)>);

impl Matcher {
    pub(super) fn new(partials: &[Partial]) -> Self {
        Self(partials.iter().map(|partial| (partial.clone(), BTreeMap::new())).collect())
    }

    /// Takes in a version of a candidate: its last, if it `is_deleted`.
    pub(super) fn change(&mut self, source: &str, object: &Value, is_deleted: bool) {
        for (partial, candidates) in self.0.iter_mut().filter(|(partial, _)| partial.source == source) {
            let name = &partial.object["metadata"]["name"];
            if is_deleted {
                candidates.remove(&title(object));
            } else if name.is_null() || *name == object["metadata"]["name"] {
                candidates.insert(title(object), differences(partial, object));
            }
        }
    }

    fn unmatched(&self) -> Option<&(Partial, BTreeMap<String, Differences>)> {
        self.0.iter().find(|(_, candidates)| !candidates.values().any(Vec::is_empty))
    }

    pub(super) fn is_met(&self) -> bool {
        self.unmatched().is_none()
    }

    /// The first partial object that nothing matches, against the candidate that comes nearest.
    pub(super) fn show(&self) -> Shown {
        let Some((partial, candidates)) = self.unmatched() else {
            return Shown {
                expression: "the objects".into(),
                value: "a hidden value differs".into(),
                parts: Vec::new(),
            };
        };
        let (value, parts) = match candidates.iter().min_by_key(|(_, differences)| differences.len()) {
            Some((title, differences)) => (format!("{title}, which differs"), differences.clone()),
            None => ("nothing (there is none)".into(), Vec::new()),
        };
        Shown { expression: partial.among.clone(), value, parts }
    }
}

/// Maps may have more keys. Conditions are matched by type, and other lists item by item and in length.
fn differences(partial: &Partial, found: &Value) -> Differences {
    let mut comparison = Comparison { quantities: &partial.quantities, differences: Vec::new() };
    comparison.compare("", "", &partial.object, found);
    comparison.differences
}

struct Comparison<'a> {
    quantities: &'a [String],
    differences: Differences,
}

/// Whether a partial value asks only that things be missing.
fn asks_for_nothing(partial: &Value) -> bool {
    match partial {
        Value::Object(fields) => !fields.is_empty() && fields.values().all(asks_for_nothing),
        // Kubernetes leaves out a list that is empty.
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    }
}

impl Comparison<'_> {
    /// `path` is the place as people write it, and `pointer` the same place within the partial object.
    fn compare(&mut self, path: &str, pointer: &str, partial: &Value, found: &Value) {
        let is_conditions = |wanted: &[Value]| {
            path.ends_with("onditions") && !wanted.is_empty() && wanted.iter().all(|one| one["type"].is_string())
        };
        let is_same_quantity =
            || quantity::value_of(partial).is_some_and(|wanted| Some(wanted) == quantity::value_of(found));
        match (partial, found) {
            (Value::Object(fields), Value::Object(_)) => {
                let dot = if path.is_empty() { "" } else { "." };
                for (key, field) in fields {
                    self.compare(
                        &format!("{path}{dot}{key}"),
                        &format!("{pointer}/{}", crate::file::escape(key)),
                        field,
                        &found[key],
                    );
                }
            }
            (Value::Array(wanted), Value::Array(items)) if is_conditions(wanted) => {
                for (index, one) in wanted.iter().enumerate() {
                    let same = items.iter().find(|item| item["type"] == one["type"]).unwrap_or(&Value::Null);
                    self.compare(
                        &format!("{path}[{}]", text_at(one, "/type")),
                        &format!("{pointer}/{index}"),
                        one,
                        same,
                    );
                }
            }
            (Value::Array(wanted), Value::Array(items)) if wanted.len() == items.len() => {
                for (index, (one, item)) in wanted.iter().zip(items).enumerate() {
                    self.compare(&format!("{path}[{index}]"), &format!("{pointer}/{index}"), one, item);
                }
            }
            (Value::Number(wanted), Value::Number(number))
                if wanted.is_f64() != number.is_f64() && is_same_quantity() => {}
            (_, Value::Null) if asks_for_nothing(partial) => {}
            _ if partial == found || self.quantities.iter().any(|one| one == pointer) && is_same_quantity() => {}
            _ => {
                let shown = |value: &Value| {
                    if value.is_null() { "nothing".into() } else { text::clipped(&value.to_string(), 200) }
                };
                self.differences.push((path.into(), format!("{}, expected {}", shown(found), shown(partial))));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;
    use serde_json::json;

    fn differences(partial: &Value, found: &Value) -> Differences {
        let (source, among, quantities) = (String::new(), String::new(), vec!["/used/cpu".into()]);
        super::differences(&Partial { source, among, object: partial.clone(), quantities }, found)
    }

    #[rstest]
    #[case(json!({"labels": {"gone": null}}), json!({}), true)]
    #[case(json!({"labels": {"gone": null, "kept": "a"}}), json!({}), false)]
    #[case(json!({"status": {}}), json!({}), false)]
    #[case(json!({"conditions": []}), json!({"conditions": [{"type": "Ready"}]}), false)]
    #[case(json!({"status": {"conditions": []}}), json!({}), true)]
    #[case(json!({"used": {"cpu": "1000m"}}), json!({"used": {"cpu": "1"}}), true)]
    #[case(json!({"used": {"cpu": 0.5}}), json!({"used": {"cpu": "500m"}}), true)]
    #[case(json!({"used": {"cpu": "1001m"}}), json!({"used": {"cpu": "1"}}), false)]
    #[case(json!({"data": {"cpu": "1000m"}}), json!({"data": {"cpu": "1"}}), false)]
    fn nulls_empty_lists_and_quantities(#[case] partial: Value, #[case] found: Value, #[case] matches: bool) {
        assert_eq!(differences(&partial, &found).is_empty(), matches);
    }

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
