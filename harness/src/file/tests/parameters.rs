//! Misspelt parameters are pointed out, and parameters cannot multiply past the limits.

use super::{FRAGMENT, applied, bad_input::assert_says, lint_body};
use rstest::rstest;
use serde_json::{Value, json};

const PARAMETERS: &str = "parameters: {colour: red, name: a, home: b, node: c, replicaCount: 1}";

/// A ConfigMap whose fourth line holds `data`.
fn manifest(data: Value) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {data}")
}

#[rstest]
#[case("color", "colour")]
#[case("Colour", "colour")]
#[case("coluor", "colour")]
#[case(" colour ", "colour")]
#[case("nmae", "name")]
#[case("replica_count", "replicaCount")]
#[case("replica-count", "replicaCount")]
#[case("namespcae", "namespace")]
fn a_near_miss_is_pointed_out_in_every_file(#[case] written: &str, #[case] meant: &str) {
    let (text, words) = (format!("--color=${{{written}}}"), format!("did you mean `${{{meant}}}`?"));
    let inline = format!("{PARAMETERS}\nsteps:\n- expect: \"'{text}' != ''\"");
    assert_says(&lint_body(&inline, &[]).unwrap_err(), "s.yaml:5:11", &words);
    let fragment = format!("{FRAGMENT}{inline}");
    assert_says(&lint_body("include: [f.yaml]", &[("f.yaml", &fragment)]).unwrap_err(), "f.yaml:5:11", &words);
    let fragment = format!("{FRAGMENT}{PARAMETERS}\nsteps: [apply: m.yaml, expect: true]");
    for (data, place) in [(json!({"a": text}), "m.yaml:4:12"), (json!({&text: "a"}), "m.yaml:4:8")] {
        let error = lint_body("include: [f.yaml]", &[("f.yaml", &fragment), ("m.yaml", &manifest(data))]).unwrap_err();
        assert_says(&error, place, &words);
    }
}

#[test]
fn a_parameter_that_was_not_passed_on_is_pointed_out() {
    let fragment = format!("{FRAGMENT}steps:\n- expect: \"'${{colour}}' != ''\"");
    let error = lint_body(&format!("{PARAMETERS}\ninclude: [f.yaml]"), &[("f.yaml", &fragment)]).unwrap_err();
    assert_says(&error, "f.yaml:4:11", "a parameter of s.yaml only");
}

#[rstest]
#[case::unrelated("${HOME} ${COLOUR} ${mode} ${other} $${other}", None)]
#[case::set_by_the_script("color=blue; for names in a b; do echo ${color} ${names}; done", None)]
#[case::remembered("${nodes}", None)]
#[case::escaped("$${color} $${colour}", Some("${color} ${colour}"))]
fn other_names_stay_as_they_are(#[case] text: &str, #[case] read_as: Option<&str>) {
    let body = format!("{PARAMETERS}\nsteps: [remember: {{nodes: 1}}, apply: m.yaml, expect: true]");
    let scenario = lint_body(&body, &[("m.yaml", &manifest(json!({"a": text})))]).unwrap();
    assert_eq!(applied(&scenario)[0]["data"]["a"], read_as.unwrap_or(text));
}

#[rstest]
#[case::text(json!("${v}".repeat(10)))]
#[case::lists(json!(vec!["${v}"; 10]))]
#[case::mappings((0..10).map(|n| (n.to_string(), json!("${v}"))).collect())]
#[case::keys(json!({"${v}".repeat(10): 1}))]
#[case::levels((0..40).fold(json!("${v}"), |inner, _| json!([inner])))]
fn a_parameter_that_grows_with_each_include_is_refused(#[case] passed: Value) {
    let fragment = format!("{FRAGMENT}parameters: {{v: x}}\ninclude: [{{file: f.yaml, with: {{v: {passed}}}}}]");
    let error = lint_body("include: [f.yaml]", &[("f.yaml", &fragment)]).map(drop).unwrap_err();
    assert!(error.starts_with("f.yaml:4:") && error.contains("limit of 16 MiB"), "{error}");
}

#[test]
fn the_limit_holds_for_all_mentions_in_all_files_together() {
    let body =
        |times| format!("parameters: {{v: {}}}\nsteps: [expect: [{}]]", "x".repeat(1 << 18), "m.yaml,".repeat(times));
    let files = [("m.yaml", &*manifest(json!({"a": "${v}${v}${v}${v}"})))];
    lint_body(&body(2), &files).unwrap();
    assert_says(&lint_body(&body(20), &files).map(drop).unwrap_err(), "m.yaml:4:12", "limit of 16 MiB");
}

#[test]
fn a_file_that_is_named_again_and_again_is_refused() {
    let text = manifest(json!({})) + &format!("\nx: &a {}\ny: [{}]", "x".repeat(1 << 16), "*a,".repeat(100));
    let error = lint_body(&format!("steps: [expect: [{}]]", "m.yaml,".repeat(20)), &[("m.yaml", &text)]);
    assert_says(&error.map(drop).unwrap_err(), "m.yaml:1:1", "limit of 64 MiB");
}

#[rstest]
#[case::written(format!("summary:\n  ? {}\n  : ", "k".repeat(1 << 18)))]
#[case::filled_in(format!("parameters: {{k: {}}}\nsteps:\n- apply:\n    ${{k}}: ", "k".repeat(1 << 18)))]
fn a_long_key_above_many_values_is_refused(#[case] start: String) {
    let error = lint_body(&format!("{start}[{}]", "0,".repeat(2000)), &[]).map(drop).unwrap_err();
    assert!(error.starts_with("s.yaml:") && error.contains("256 MiB"), "{error}");
}
