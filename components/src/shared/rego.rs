//! Rego policies in the v0 syntax, in the form that Gatekeeper made common: a set named `violation`.

use anyhow::{Context, Result, bail};
use serde_json::Value;

/// A policy that has compiled.
#[derive(Clone)]
pub(crate) struct Rego {
    engine: regorus::Engine,
    rule: String,
}

impl Rego {
    /// Compiles a module that has a `violation` rule, with the modules that it imports.
    pub(crate) fn compile(source: &str, libraries: &[&str]) -> Result<Self> {
        let mut engine = regorus::Engine::new();
        engine.set_rego_v0(true);
        // As in OPA, a builtin that fails gives no value rather than an error.
        engine.set_strict_builtin_errors(false);
        for (index, library) in libraries.iter().enumerate() {
            engine.add_policy(format!("library-{index}.rego"), (*library).to_owned())?;
        }
        let rule = format!("{}.violation", engine.add_policy("policy.rego".into(), source.into())?);
        if !engine.has_declared_rule_rooted_at("policy.rego", "violation")? {
            bail!("the policy has no rule named violation");
        }
        engine.compile_with_entrypoint(&rule.as_str().into())?;
        Ok(Self { engine, rule })
    }

    /// The `msg` of each violation that the policy finds in `input`.
    pub(crate) fn violations(&self, input: &Value) -> Result<Vec<String>> {
        let mut engine = self.engine.clone();
        engine.set_input_json(&input.to_string())?;
        let found = engine.eval_rule(self.rule.clone())?;
        if found == regorus::Value::Undefined {
            return Ok(Vec::new());
        }
        let found = serde_json::to_value(&found)?;
        let found = found.as_array().context("violation is not a set")?;
        found.iter().map(|one| Ok(one["msg"].as_str().context("a violation has no msg")?.to_owned())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn gives_one_message_for_each_violation() {
        let source = r#"package labels
            import data.lib.words
            violation[{"msg": words.missing(key)}] { key := input.wanted[_]; not input.labels[key] }"#;
        let library = r#"package lib.words
            missing(key) = text { text := sprintf("no %v", [key]) }"#;
        let policy = Rego::compile(source, &[library]).unwrap();
        let judge = |labels| policy.violations(&json!({"wanted": ["a", "b"], "labels": labels})).unwrap();
        assert_eq!(judge(json!({})), ["no a", "no b"]);
        assert_eq!(judge(json!({"a": "1"})), ["no b"]);
        assert!(judge(json!({"a": "1", "b": "2"})).is_empty());
    }

    #[test]
    fn refuses_what_cannot_run() {
        for source in [
            "package p\nviolation[{\"msg\": \"x\"}] {",
            "package p\nviolation[{\"msg\": \"x\"}] { unbound > 1 }",
            "package p\nallow { true }",
        ] {
            assert!(Rego::compile(source, &[]).is_err(), "{source}");
        }
    }
}
