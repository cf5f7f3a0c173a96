//! Judges one request by the rules of one policy.

use super::{
    Defect,
    conditions::as_list,
    pattern::departure,
    policy::{Action, Policy, Rule, Test},
    variables::{fill, fill_text, search, text},
};
use crate::shared::Defects;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Pass,
    Fail,
    Error,
    Skip,
}

/// One entry of a report's `results`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Finding {
    pub policy: String,
    pub rule: String,
    pub result: Outcome,
    pub message: String,
}

impl Finding {
    pub(super) fn is_violation(&self) -> bool {
        matches!(self.result, Outcome::Fail | Outcome::Error)
    }
}

/// The object that an admission request is about.
pub(super) fn subject(request: &Value) -> &Value {
    if request["object"].is_null() { &request["oldObject"] } else { &request["object"] }
}

/// A finding for each rule that covers the subject of `request`.
pub(super) fn judge(policy: &Policy, request: &Value, defects: &Defects<Defect>) -> Vec<Finding> {
    let context = json!({"request": request});
    let heeds_preconditions = !(policy.action == Action::Audit && defects.has(Defect::AuditIgnoresPreconditions));
    let apply = |rule: &Rule| match rule.preconditions.hold(&context)? {
        false if heeds_preconditions => Ok((Outcome::Skip, "preconditions not met".into())),
        _ => {
            let (outcome, detail) = run(&rule.validate, &context, &request["object"])?;
            let said = || fill_text(&rule.validate.message, &context).map(|message| text(&message) + &detail);
            anyhow::Ok((outcome, if outcome == Outcome::Fail { said()? } else { detail }))
        }
    };
    let finding = |rule: &Rule| {
        let (result, message) = apply(rule).unwrap_or_else(|error| (Outcome::Error, format!("{error:#}")));
        Finding { policy: policy.name().into(), rule: rule.name.clone(), result, message }
    };
    policy.rules.iter().filter(|rule| rule.covers(subject(request))).map(finding).collect()
}

/// `target` is what patterns are held against: the object, or the element of a `foreach`.
fn run(test: &Test, context: &Value, target: &Value) -> Result<(Outcome, String)> {
    let passed = (Outcome::Pass, "the rule passed".to_owned());
    if let Some(deny) = &test.deny {
        return Ok(if deny.conditions.hold(context)? { (Outcome::Fail, String::new()) } else { passed });
    }
    let mut outcome = (Outcome::Skip, "there was nothing to judge".to_owned());
    for each in &test.foreach {
        let mut context = context.clone();
        for (index, element) in as_list(&search(&each.list, &context)?).iter().enumerate() {
            (context["element"], context["elementIndex"]) = (element.clone(), index.into());
            if each.preconditions.hold(&context)? {
                match run(each, &context, element)? {
                    failed @ (Outcome::Fail, _) => return Ok(failed),
                    (Outcome::Skip, _) => {}
                    _ => outcome = passed.clone(),
                }
            }
        }
    }
    for pattern in test.pattern.iter().chain(&test.any_pattern).filter(|_| !target.is_null()) {
        match departure(&fill(pattern, context)?, target) {
            Some(path) => outcome = (Outcome::Fail, format!(" (at {path})")),
            None => return Ok(passed),
        }
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drop_all(action: &str, dropped: &str) -> Policy {
        let rule = json!({
            "name": "require-drop-all",
            "match": {"any": [{"resources": {"kinds": ["Pod"]}}]},
            "exclude": {"resources": {"names": ["exempt-*"]}},
            "preconditions": {"all": [
                {"key": "{{ request.operation || 'BACKGROUND' }}", "operator": "NotEquals", "value": "DELETE"},
            ]},
            "validate": {"message": "{{ request.object.metadata.name }} must drop ALL", "foreach": [{
                "list": "request.object.spec.[ephemeralContainers, initContainers, containers][]",
                "deny": {"conditions": {"all": [{"key": "ALL", "operator": "AnyNotIn", "value": dropped}]}},
            }]},
        });
        Policy::read(&json!({"spec": {"validationFailureAction": action, "rules": [rule]}})).unwrap()
    }

    fn pod(name: &str, init: Value) -> Value {
        let safe = json!({"securityContext": {"capabilities": {"drop": ["ALL"]}}});
        json!({"kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [safe], "initContainers": init}})
    }

    #[test]
    fn only_audit_with_the_switch_accuses_a_compliant_pod_that_is_deleted() {
        let spellings = [
            "{{ element.securityContext.capabilities.drop || '' }}",
            "{{ element.securityContext.capabilities.drop[].to_upper(@) || `[]` }}",
        ];
        for dropped in spellings {
            for (action, switch, on_delete) in [
                ("audit", None, Outcome::Skip),
                ("Enforce", Some(Defect::AuditIgnoresPreconditions), Outcome::Skip),
                ("audit", Some(Defect::AuditIgnoresPreconditions), Outcome::Fail),
            ] {
                let ask = |request| judge(&drop_all(action, dropped), &request, &switch.into_iter().collect());
                let create = |pod| ask(json!({"operation": "CREATE", "object": pod}));
                assert_eq!(create(pod("web", Value::Null))[0].result, Outcome::Pass);
                let failed = &create(pod("web", json!([{"name": "init"}])))[0];
                assert_eq!((failed.result, &*failed.message), (Outcome::Fail, "web must drop ALL"));
                assert_eq!(create(pod("exempt-1", json!([{"name": "init"}]))), []);
                assert_eq!(
                    ask(json!({"operation": "DELETE", "oldObject": pod("web", Value::Null)}))[0].result,
                    on_delete
                );
            }
        }
    }

    #[test]
    fn a_policy_that_asks_for_more_is_refused() {
        let (pods, deny) = (json!({"resources": {"kinds": ["Pod"]}}), json!({"deny": {}}));
        for (rule, why) in [
            (json!({"name": "r", "match": pods, "validate": deny, "mutate": {}}), "unknown field `mutate`"),
            (json!({"name": "r", "match": pods, "validate": {}}), "needs a pattern"),
            (json!({"name": "r", "match": {}, "validate": deny}), "matches no kind"),
            (json!({"name": "r", "match": {"resources": {"kinds": ["Node"]}}, "validate": deny}), "not cover Node"),
        ] {
            let error = Policy::read(&json!({"spec": {"rules": [rule]}})).err().expect(why).to_string();
            assert!(error.contains(why), "{error}");
        }
    }
}
