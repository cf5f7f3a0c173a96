//! The gate's decisions, made from summaries, so that they need no cluster.

use crate::program::Desk;
use rstest::rstest;
use serde_json::{Value, json};

const GATE: &str = "apiVersion: kwitness/v1
kind: Gate
targets:
- product: gatekeeper
  target: upstream
  versions: [3.9.0, 3.10.0]
  scenarios: [gatekeeper/orphaned-namespace]
";
const KNOWN: &str = "known:
- scenario: gatekeeper/orphaned-namespace
  check: the count is true
  versions: [3.9.0]
  reason: upstream issue 2292
  expires: 2999-01-31
";
const SKIPS: &str = "skips: [{scenario: gatekeeper/orphaned-namespace, reason: not here}]\n";

fn result(version: &str, verdict: &str) -> Value {
    json!({
        "scenario": "gatekeeper/orphaned-namespace", "group": format!("gatekeeper-{version}/kubernetes-default"),
        "product": "gatekeeper", "target": "upstream", "productVersion": version,
        "verdict": verdict, "checks": [{"name": "the count is true", "verdict": verdict}],
    })
}

fn summary(results: Vec<Value>) -> String {
    json!({"format": 1, "results": results}).to_string()
}

/// `old` holds the verdicts of 3.9.0's runs. 3.10.0 passes, in another shard.
#[rstest]
#[case::all_pass("", &["pass"], 0, "admits")]
#[case::new_failure("", &["fail"], 1, "\"the count is true\" fails")]
#[case::known_failure(KNOWN, &["fail", "fail"], 0, "known to fail: upstream issue 2292")]
#[case::known_for_another_version(&KNOWN.replace("3.9.0", "3.10.0"), &["fail"], 1, "for 2 reasons")]
#[case::expired(&KNOWN.replace("2999", "2020"), &["fail"], 1, "expired on 2020-01-31")]
#[case::now_passes(KNOWN, &["pass"], 1, "passes now")]
#[case::flaky(KNOWN, &["fail", "pass", "pass"], 1, "flaky: 2 pass, 1 fail")]
#[case::inconclusive(KNOWN, &["inconclusive"], 3, "inconclusive")]
#[case::missing("", &[], 3, "there is no result")]
#[case::unlisted_skip("", &["skipped"], 3, "not under `skips`")]
#[case::listed_skip(SKIPS, &["skipped"], 0, "not here")]
fn decides(#[case] waivers: &str, #[case] old: &[&str], #[case] code: i32, #[case] says: &str) {
    let desk = Desk::new();
    desk.write("gate.yaml", &format!("{GATE}{waivers}"))
        .write("2/summary.json", &summary(vec![result("3.10.0", "pass")]));
    desk.write("1.json", &summary(old.iter().map(|verdict| result("3.9.0", verdict)).collect()));
    let ended = desk.run("gate gate.yaml --out out --json --merge 1.json 2");
    assert_eq!(ended.assert(code, &[says]).json()["admitted"], code == 0);
    assert!(desk.read("out/gate.md").starts_with("## The gate"));
}

#[test]
fn blocks_a_candidate_that_did_not_run_and_lists_what_changed() {
    let (desk, mut candidate) = (Desk::new(), result("3.10.0", "pass"));
    candidate["candidates"] = json!([{"image": "app:new", "digest": "sha256:aa"}]);
    desk.write("gate.yaml", GATE).write("before.json", &summary(vec![result("3.9.0", "fail")]));
    for (ran, code, says) in
        [("sha256:bb", 1, "no container ran app:new sha256:aa"), ("sha256:aa", 0, "was fail on real gatekeeper 3.9.0")]
    {
        candidate["images"] = json!([{"image": "app:new", "digest": ran}]);
        desk.write("now.json", &summary(vec![result("3.9.0", "pass"), candidate.clone()]));
        desk.run("gate gate.yaml --out out --baseline before.json --merge now.json").assert(code, &[says]);
    }
}

#[rstest]
#[case(
    "  versions: [3.9.0, 3",
    "  versoins: [3.9.0, 3",
    "gate.yaml:6:3: `versoins` is not a known key here\nhelp: did you mean `versions`?"
)]
#[case("2999-01-31", "2999-02-31", "gate.yaml:13:12: \"2999-02-31\" is not a date")]
#[case("  target: upstream\n", "", "gate.yaml:4:3: this needs `target`")]
#[case("3.10.0]", "3.10]", "gate.yaml:6:21: write a version with three numbers")]
#[case("is true", "is ture", "gate.yaml:10:10: the scenario has no check")]
#[case("  expires: 2999-01-31\n", "", "gate.yaml:9:3: a known failure needs")]
fn a_mistake_is_named_with_its_line(#[case] right: &str, #[case] wrong: &str, #[case] says: &str) {
    Desk::new()
        .write("gate.yaml", &format!("{GATE}{KNOWN}").replace(right, wrong))
        .run("gate gate.yaml --merge none")
        .assert(2, &[says]);
}

#[test]
fn shards_split_the_runs_and_merge_to_the_whole() {
    let desk = Desk::new();
    for name in ["a", "b", "c"] {
        desk.write(
            &format!("{name}.yaml"),
            "{apiVersion: kwitness/v1, kind: Scenario, requires: {features: [x]}, steps: [{expect: true}]}",
        );
    }
    let skips = "[{scenario: a, reason: r}, {scenario: b, reason: r}, {scenario: c, reason: r}]";
    desk.write(
        "gate.yaml",
        &format!(
            "{{apiVersion: kwitness/v1, kind: Gate, targets: [{{target: upstream, scenarios: [.]}}], skips: {skips}}}"
        ),
    );
    desk.run("gate gate.yaml --shard 1/2 --out 1").assert(0, &["2 skipped"]);
    desk.run("gate gate.yaml --shard 2/2 --out 2").assert(0, &["1 skipped"]);
    desk.run("gate gate.yaml --out all --merge 1").assert(3, &["b (kubernetes-default): there is no result"]);
    desk.run("gate gate.yaml --out all --merge 1 2").assert(0, &["3 skipped", "admits"]);
}

#[test]
fn our_own_gate_file_is_sound() {
    let desk = Desk::new();
    desk.write("gate.yaml", include_str!("../../../ci/gate.yaml")).write("none.json", &summary(Vec::new()));
    desk.run("gate gate.yaml --out out --merge none.json")
        .assert(3, &["kyverno/enforce-audit-switch (kyverno-reference/kubernetes-1.33.4)"]);
}
