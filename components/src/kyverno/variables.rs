//! JMESPath, and `{{ }}` in the strings of a rule.

use anyhow::{Context, Result, ensure};
use jmespath::{
    Rcvar, Runtime, Variable,
    functions::{ArgumentType, CustomFunction, Signature},
};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("the pattern is valid"));

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut runtime = Runtime::new();
    runtime.register_builtin_functions();
    for (name, change) in [("to_upper", str::to_uppercase as fn(&str) -> String), ("to_lower", str::to_lowercase)] {
        let function = CustomFunction::new(
            Signature::new(vec![ArgumentType::String], None),
            Box::new(move |arguments: &[Rcvar], _: &mut jmespath::Context| {
                Ok(Rcvar::new(Variable::String(change(arguments[0].as_string().map_or("", String::as_str)))))
            }),
        );
        runtime.register_function(name, Box::new(function));
    }
    runtime
});

pub(super) fn search(path: &str, context: &Value) -> Result<Value> {
    let found = RUNTIME.compile(path.trim()).and_then(|expression| expression.search(context));
    Ok(serde_json::to_value(&*found.with_context(|| format!("evaluating {path}"))?)?)
}

/// A scalar as it reads inside a string.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `value` with every `{{ }}` filled in. A string that is nothing but one keeps the type of what was found.
pub(super) fn fill(value: &Value, context: &Value) -> Result<Value> {
    match value {
        Value::String(written) => fill_text(written, context),
        Value::Array(items) => items.iter().map(|item| fill(item, context)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| Ok((key.clone(), fill(field, context)?))).collect(),
        other => Ok(other.clone()),
    }
}

pub(super) fn fill_text(written: &str, context: &Value) -> Result<Value> {
    let (mut filled, mut done) = (String::new(), 0);
    for mention in MENTION.find_iter(written) {
        let mut path = written[mention.start() + 2..mention.end() - 2].to_owned();
        // A deletion has no new object, so variables see the old one. The `list` of a `foreach` does not.
        if context["request"]["operation"] == "DELETE" {
            path = path.replace("request.object", "request.oldObject");
        }
        let found = search(&path, context)?;
        ensure!(!found.is_null(), "{} has no value", path.trim());
        if mention.len() == written.len() {
            return Ok(found);
        }
        filled += &written[done..mention.start()];
        filled += &text(&found);
        done = mention.end();
    }
    Ok((filled + &written[done..]).into())
}
