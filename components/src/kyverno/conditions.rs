//! The conditions of `preconditions` and `deny`.

use super::{
    pattern::wildcard,
    variables::{fill, text},
};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

/// With no conditions at all, it holds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Conditions {
    any: Vec<Condition>,
    all: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Condition {
    key: Value,
    operator: Operator,
    value: Value,
}

#[derive(Deserialize)]
enum Operator {
    Equals,
    NotEquals,
    AnyIn,
    AllIn,
    AnyNotIn,
    AllNotIn,
    GreaterThan,
    LessThan,
}

impl Conditions {
    pub(super) fn hold(&self, context: &Value) -> Result<bool> {
        let each = |list: &[Condition]| list.iter().map(|one| one.holds(context)).collect::<Result<Vec<_>>>();
        Ok((self.any.is_empty() || each(&self.any)?.contains(&true)) && !each(&self.all)?.contains(&false))
    }
}

impl Condition {
    fn holds(&self, context: &Value) -> Result<bool> {
        let (key, value) = (fill(&self.key, context)?, fill(&self.value, context)?);
        let is_listed = |key: &Value| as_list(&value).iter().any(|value| equal(key, value));
        let mut listed = as_list(&key).iter().map(is_listed);
        let number = |one: &Value| text(one).parse::<f64>().with_context(|| format!("{one} is not a number"));
        Ok(match self.operator {
            Operator::Equals => equal(&key, &value),
            Operator::NotEquals => !equal(&key, &value),
            Operator::AnyIn => listed.any(|found| found),
            Operator::AllIn => listed.all(|found| found),
            Operator::AnyNotIn => listed.any(|found| !found),
            Operator::AllNotIn => listed.all(|found| !found),
            Operator::GreaterThan => number(&key)? > number(&value)?,
            Operator::LessThan => number(&key)? < number(&value)?,
        })
    }
}

/// Anything but a list, even null, is a list of one.
pub(super) fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn equal(key: &Value, value: &Value) -> bool {
    match (key, value) {
        (Value::String(key), Value::String(value)) => wildcard(value, key),
        _ => key == value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_operator_holds_for_one_key_and_not_for_another() {
        for (operator, value, holding, failing) in [
            ("Equals", json!("go*"), json!("gold"), json!("tin")),
            ("NotEquals", json!(1), json!(2), json!(1)),
            ("AnyIn", json!(["a"]), json!(["a", "b"]), json!("b")),
            ("AllIn", json!(["a"]), json!("a"), json!(["a", "b"])),
            ("AnyNotIn", json!(["a"]), json!(["a", "b"]), json!("a")),
            ("AllNotIn", json!(["a"]), json!("b"), json!(["a", "b"])),
            ("GreaterThan", json!(2), json!(3), json!(2)),
            ("LessThan", json!(2), json!("1"), json!(2)),
        ] {
            let written = json!({"any": [{"key": "{{ it }}", "operator": operator, "value": value}]});
            let conditions = Conditions::deserialize(written).unwrap();
            assert!(conditions.hold(&json!({"it": holding})).unwrap(), "{operator}");
            assert!(!conditions.hold(&json!({"it": failing})).unwrap(), "{operator}");
            assert!(conditions.hold(&json!({})).is_err(), "{operator}");
        }
    }
}
