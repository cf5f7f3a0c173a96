//! `${name}` in strings. A name that is not known is left alone, as in a shell script inside a manifest.

use regex::{Captures, Regex};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{collections::BTreeMap, sync::LazyLock};

static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\$?)\$\{(\w+)\}").expect("the pattern is valid"));

#[derive(Clone, Debug, Default)]
pub(crate) struct Variables(pub BTreeMap<String, Value>);

impl Variables {
    /// The two that every run has.
    pub(crate) fn of_run(namespace: &str, workload: &str) -> Self {
        Self([("namespace".into(), namespace.into()), ("workload".into(), workload.into())].into())
    }

    /// Fills in the known names, and leaves `$${name}` for a later pass.
    pub(crate) fn fill_keeping_escapes(&self, value: &mut Value) {
        self.fill_value(value, false);
    }

    /// `item` with the known names filled in, and `$${name}` turned into `${name}` for those names.
    pub(crate) fn fill<T: Serialize + DeserializeOwned>(&self, item: &T) -> crate::Result<T> {
        let mut value = serde_json::to_value(item).map_err(crate::Error::input)?;
        self.fill_value(&mut value, true);
        serde_json::from_value(value)
            .map_err(|cause| crate::Error::input(format!("once `${{...}}` is filled in: {cause}")))
    }

    fn fill_value(&self, value: &mut Value, unescape: bool) {
        match value {
            // A string that is nothing but one name takes that value with its type.
            Value::String(text) => match text.strip_prefix("${").and_then(|rest| self.0.get(rest.strip_suffix('}')?)) {
                Some(whole) => *value = whole.clone(),
                None => *text = self.fill_text(text, unescape),
            },
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_value(item, unescape)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.fill_value(field, unescape));
                if fields.keys().any(|key| key.contains("${")) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(key, field)| (self.fill_text(&key, unescape), field))
                        .collect();
                }
            }
            _ => {}
        }
    }

    fn fill_text(&self, text: &str, unescape: bool) -> String {
        let filled = |found: &Captures| match (self.0.get(&found[2]), found[1].is_empty()) {
            (Some(Value::String(text)), true) => text.clone(),
            (Some(other), true) => other.to_string(),
            (Some(_), false) if unescape => found[0][1..].into(),
            _ => found[0].into(),
        };
        MENTION.replace_all(text, filled).into()
    }

    /// A mention in `text` that is not known but is one slip away from a name that is, and that name.
    pub(crate) fn slip_in<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let mentions = MENTION.captures_iter(text).filter(|found| found[1].is_empty());
        mentions
            .filter_map(|found| found.get(2))
            .map(|name| name.as_str())
            .filter(|name| !self.0.contains_key(*name))
            .find_map(|name| {
                let near = self.0.keys().find(|known| known.len() > 4 && strsim::osa_distance(known, name) == 1)?;
                Some((name, near.as_str()))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn known_names_are_filled_and_all_else_is_left() {
        let variables = Variables([("namespace".into(), json!("ns")), ("count".into(), json!(2))].into());
        let filled =
            variables.fill(&json!({"${namespace}": ["${count}", "n${count}", "$${count}", "${HOME} $${HOME}"]}));
        assert_eq!(filled.unwrap(), json!({"ns": [2, "n2", "${count}", "${HOME} $${HOME}"]}));
        assert_eq!(variables.slip_in("${NAMESPACE} ${namesapce}"), Some(("namesapce", "namespace")));
    }
}
