//! The syntax of Chainsaw and KUTTL is refused, and text that only resembles it is kept.

use super::{HEAD, applied, bad_input::assert_says, lint, lint_body};
use crate::{file::write, scenario::Action};
use rstest::rstest;
use serde_json::{Value, json};

/// The ways in which a scenario names `m.yaml`.
const NAMED: [&str; 4] = [
    "steps: [expect: {file: m.yaml}]",
    "steps: [expect: [m.yaml]]",
    "steps: [apply: m.yaml, expect: true]",
    "install: [manifests: m.yaml]\nsteps: [expect: true]",
];

/// A manifest whose fifth line is `entry`.
fn manifest(entry: &str) -> String {
    format!("apiVersion: a.example/v1\nkind: Thing\nmetadata: {{name: a}}\nspec:\n  {entry}")
}

#[rstest]
#[case("a: ($namespace)", 6)]
#[case("a: [($values.image.tag)]", 7)]
#[case("a: (join('-', [$name, 'x']))", 6)]
#[case("a: (concat('a', 'b'))", 6)]
#[case("a: (env('IMAGE'))", 6)]
#[case("a: ('text')", 6)]
#[case("a: (`3`)", 6)]
#[case("a: (cel;1 + 1)", 6)]
#[case("expression: ($rule)", 15)]
#[case("(length(items)): 2", 3)]
#[case("(replicas > `1`): true", 3)]
#[case("(a == b): true", 3)]
#[case("(conditions[?type == 'Ready']): []", 3)]
#[case("( contains(@, 'a b') ): true", 3)]
#[case("($error != null): true", 3)]
#[case("~.containers: {}", 3)]
#[case("~index.(containers): {}", 3)]
#[case("(replicas)->count: 1", 3)]
fn chainsaw_syntax_is_refused_wherever_an_object_is(#[case] entry: &str, #[case] column: usize) {
    let text = manifest(entry);
    for body in NAMED {
        let error = lint_body(body, &[("m.yaml", &text)]).unwrap_err();
        assert_says(&error, &format!("m.yaml:5:{column}"), "of Chainsaw's");
        assert!(error.contains("between backslashes"), "{error}");
    }
    let indented = |by: &str| text.replace('\n', &format!("\n{by}"));
    for action in ["apply", "expect"] {
        let error = lint_body(&format!("steps:\n- {action}:\n    {}", indented("    ")), &[]).unwrap_err();
        assert_says(&error, &format!("s.yaml:9:{}", column + 4), "of Chainsaw's");
    }
    let patch = format!("steps:\n- patch:\n    apiVersion: v1\n    kind: Pod\n    name: a\n    merge:\n      {entry}");
    assert_says(&lint_body(&patch, &[]).unwrap_err(), &format!("s.yaml:9:{}", column + 4), "of Chainsaw's");
}

#[rstest]
fn a_key_that_only_an_assertion_evaluates_is_refused_only_there(#[values("(extra): null", "a->b: 1")] entry: &str) {
    let text = manifest(entry);
    assert_says(&lint_body(NAMED[0], &[("m.yaml", &text)]).unwrap_err(), "m.yaml:5:3", "in CEL");
    lint_body(NAMED[2], &[("m.yaml", &text)]).unwrap();
}

#[rstest]
#[case("observe:\n  a: {apiVersion: v1, kind: Pod, name: ($name)}", "4:40", "of Chainsaw's")]
#[case("steps:\n- delete: {apiVersion: v1, kind: Pod, name: a, namespace: $NAMESPACE}", "4:59", "`${namespace}`")]
#[case("steps:\n- expect: {apiVersion: v1, kind: Pod, metadata: {name: '{{ .Vars.a }}'}}", "4:56", "KUTTL variable")]
#[case("steps:\n- expect: {apiVersion: kuttl.dev/v1beta1, kind: TestAssert, timeout: 30}", "4:24", "`within`")]
fn other_inline_forms_are_refused(#[case] body: &str, #[case] place: &str, #[case] words: &str) {
    assert_says(&lint_body(body, &[]).unwrap_err(), &format!("s.yaml:{place}"), words);
}

#[rstest]
#[case("kuttl.dev/v1beta1", "TestAssert", "KUTTL")]
#[case("kuttl.dev/v1beta1", "TestStep", "KUTTL")]
#[case("kudo.dev/v1alpha1", "TestSuite", "KUTTL")]
#[case("chainsaw.kyverno.io/v1alpha1", "Test", "Chainsaw")]
#[case("chainsaw.kyverno.io/v1alpha1", "StepTemplate", "Chainsaw")]
#[case("chainsaw.kyverno.io/v1alpha2", "Configuration", "Chainsaw")]
fn the_tools_own_kinds_are_refused(#[case] version: &str, #[case] kind: &str, #[case] tool: &str) {
    let (own, words) = (format!("apiVersion: {version}\nkind: {kind}"), format!("{tool}'s {kind}"));
    let text = format!("{}\n---\n{own}", manifest("a: b"));
    for body in NAMED {
        assert_says(&lint_body(body, &[("m.yaml", &text)]).unwrap_err(), "m.yaml:7:13", &words);
    }
    assert_says(&lint(&[("s.yaml", own.as_bytes())]).unwrap_err(), "s.yaml:1:13", &words);
}

#[test]
fn braces_are_a_template_only_in_a_file_that_kuttl_expands() {
    let text = manifest("a: x-{{ .Namespace }}");
    let error = lint_body("steps: [expect: {file: 0.gotmpl.yaml}]", &[("0.gotmpl.yaml", &text)]).unwrap_err();
    assert_says(&error, "0.gotmpl.yaml:5:8", "KUTTL template");
    lint_body(NAMED[0], &[("m.yaml", &text)]).unwrap();
}

/// What `object` is read as, applied and expected alike, and again once the scenario has been written out.
fn read_as(object: &Value) -> Value {
    let body = "steps: [apply: m.yaml, expect: {file: m.yaml}]";
    let first = lint_body(body, &[("m.yaml", &object.to_string())]).unwrap();
    let again = lint(&[("s.yaml", write(&first).unwrap().as_bytes())]).unwrap();
    for scenario in [&first, &again] {
        let Action::ExpectObjects(expected) = &scenario.steps[1].action else { panic!("not partial objects") };
        assert_eq!((&applied(scenario), expected), (&applied(&first), &applied(&first)));
    }
    applied(&first).remove(0)
}

fn thing(spec: Value) -> Value {
    json!({"apiVersion": "a.example/v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": spec})
}

#[test]
fn ordinary_text_stays_text() {
    let object = thing(json!({
        "prose": ["(optional)", "(see below)", "(a) and (b)", "(costs $5)", "($5)", "(it's `true`)", "(file(s))", "()"],
        "patterns": ["(foo|bar)", "(.*)", "(^a$|b$)", "([a-z]+)", "(?i)(a)", "(a$)|(b)", "($1)", "\\d\\", "~.*"],
        "shell": ["$(VAR)", "($(VAR))", "(cd $HOME && make)", "(echo ${HOME})", "echo $NAMESPACE", "a->b"],
        "promql": "(sum(rate(errors_total[5m])) > 0)",
        "cel": "(object.name.contains('a') || has(object.b))",
        "jmesPath": "(length(@))",
        "(see below)": 1, "(a) and (b)": 2, "f(x)": 3, "~": 4,
    }));
    assert_eq!(read_as(&object), object);
    lint(&[("s.yaml", format!("{HEAD}summary: ($a)\nsteps: [expect: \"(size('a') > 0)\"]").as_bytes())]).unwrap();
}

#[test]
fn a_kyverno_policy_keeps_its_anchors_and_assertion_trees() {
    let pattern = json!({"(name)": "a*", "=(x)": 1, "X(y)": "null", "+(z)": 1, "^(w)": [], "<(v)": 1, "(a.io/b-*)": 1});
    let tree = json!({"~.containers": {"(length(name) > `1`)": true, "image": "($image)"}});
    let rules = json!([{"validate": {"pattern": pattern}}, {"validate": {"assert": tree}}]);
    let mut policy = thing(json!({"rules": rules}));
    (policy["apiVersion"], policy["kind"]) = (json!("kyverno.io/v1"), json!("ClusterPolicy"));
    assert_eq!(read_as(&policy), policy);
    policy["status"] = json!({"(ready)": null});
    assert!(lint_body(NAMED[0], &[("m.yaml", &policy.to_string())]).unwrap_err().contains("`(ready)`"));
}

#[test]
fn backslashes_keep_anything_as_text() {
    let written = thing(json!({r"\(key)\": r"\($a)\", r"\~.a\": r"\(optional)\", r"\a->b\": r"\\($a)\\"}));
    assert_eq!(read_as(&written), thing(json!({"(key)": "($a)", "~.a": "(optional)", "a->b": r"\($a)\"})));
}
