//! Writes a scenario as one file that needs no other.

use crate::{
    Result, Scenario,
    error::Doing,
    scenario::{Action, Step},
};
use serde_json::{Value, json};

/// The text of a file that reads as `scenario` does.
pub(crate) fn write(scenario: &Scenario) -> Result<String> {
    let steps = |steps: &[Step]| steps.iter().map(step).collect::<Value>();
    let parts = [
        ("apiVersion", json!("kwitness/v1")),
        ("kind", json!("Scenario")),
        ("name", json!(scenario.name)),
        ("summary", json!(scenario.summary)),
        ("product", json!(scenario.product)),
        ("cluster", settings(json!(scenario.cluster))),
        ("requires", settings(json!(scenario.requires))),
        ("alone", json!(scenario.alone)),
        ("failFast", json!(scenario.fail_fast)),
        ("install", json!(scenario.install)),
        ("trace", json!(scenario.trace)),
        ("observe", json!(scenario.observe)),
        ("probes", scenario.probes.iter().map(|(name, probe)| (name.clone(), settings(json!(probe)))).collect()),
        ("define", json!(scenario.define)),
        ("steps", steps(&scenario.steps)),
        ("finally", steps(&scenario.finally)),
        ("checks", json!(scenario.checks)),
    ];
    let written = parts.into_iter().filter(|(_, value)| !is_default(value)).map(|(key, value)| {
        let mut part = json!({key: value});
        super::foreign::escape_scenario(&mut part);
        serde_saphyr::to_string(&part)
    });
    written.collect::<Result<String, _>>().doing("write the scenario")
}

fn is_default(value: &Value) -> bool {
    [Value::Null, json!(false), json!([]), json!({})].contains(value)
}

/// A mapping of settings, less those that say nothing.
fn settings(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !is_default(value)));
    value
}

fn step(step: &Step) -> Value {
    let with = |target, more: Value| {
        let mut whole = json!(target);
        more.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(key, value)| whole[key] = value.clone());
        whole
    };
    let (key, action) = match &step.action {
        Action::Apply(objects) => ("apply", json!(objects)),
        Action::Patch(patch) => {
            let key = if patch.patch.is_array() { "json" } else { "merge" };
            ("patch", with(&patch.target, json!({key: patch.patch, "subresource": patch.subresource})))
        }
        Action::Delete(delete) => (
            "delete",
            with(
                &delete.target,
                json!({"gracePeriodSeconds": delete.grace_period_seconds, "propagationPolicy": delete.propagation_policy}),
            ),
        ),
        Action::Until(text) => ("until", json!(text)),
        Action::Expect(text) => ("expect", json!(text)),
        Action::ExpectObjects(objects) => ("expect", json!(objects)),
        Action::Hold(span) => ("hold", json!(span)),
        Action::Remember(names) => ("remember", json!(names)),
        Action::Fault(fault) => ("fault", json!(fault)),
        Action::Await(name) => ("await", json!(name)),
        Action::Heal(name) => ("heal", json!(name)),
        Action::Call(probe) => ("call", settings(json!(probe))),
    };
    let mut written = settings(
        json!({"name": step.name, "within": step.within, "refused": step.refused, "mayBeEmpty": step.may_be_empty, "dryRun": step.dry_run}),
    );
    step.disables.into_iter().for_each(|disables| written["disables"] = disables.into());
    written[key] = action;
    written
}
