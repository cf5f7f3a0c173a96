//! The gate's decisions. Most need no cluster: a scenario that is skipped gives a shard with real inputs, and the
//! verdicts are then written into its summary.

mod inputs;

use crate::program::Desk;
use rstest::rstest;
use serde_json::{Value, json};

const SCENARIO: &str = "apiVersion: kwitness/v1
kind: Scenario
name: mine
product: gatekeeper
requires: {features: [wings]}
checks: [{name: the count is true, always: true}, {name: other, always: true}]
steps: [{hold: 1s}]
";
const GATE: &str = "apiVersion: kwitness/v1
kind: Gate
targets:
- product: gatekeeper
  target: upstream
  versions: [3.9.0, 3.10.0]
  scenarios: [./s.yaml]
";
const KNOWN: &str = "known:
- scenario: mine
  check: the count is true
  versions: [3.9.0]
  reason: upstream issue 2292
  expires: 2999-01-31
";
const SKIPS: &str = "skips: [{scenario: mine, reason: not here}]\n";

/// A desk with the gate file, and the results of 3.9.0 and 3.10.0 as if they had passed.
fn passed(waivers: &str) -> (Desk, [Value; 2]) {
    let desk = Desk::new();
    desk.write("s.yaml", SCENARIO).write("gate.yaml", GATE).run("gate gate.yaml --out made").assert(3, &["2 skipped"]);
    desk.write("gate.yaml", &format!("{GATE}{waivers}"));
    let made: Value = serde_json::from_str(&desk.read("made/summary.json")).unwrap();
    (desk, [0, 1].map(|index| judged(&made["results"][index], "pass")))
}

/// `result` with this verdict for itself and its first check, on the Kubernetes that the adapter asks for.
fn judged(result: &Value, verdict: &str) -> Value {
    let checks = json!([{"name": "the count is true", "verdict": verdict}, {"name": "other", "verdict": "pass"}]);
    with(result, json!({"verdict": verdict, "checks": checks, "problems": [], "kubernetes": "1.24.3"}))
}

fn with(result: &Value, changes: Value) -> Value {
    let mut result = result.clone();
    result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    result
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
    let (desk, [first, second]) = passed(waivers);
    desk.write("2/summary.json", &summary(vec![second]));
    desk.write("1.json", &summary(old.iter().map(|verdict| judged(&first, verdict)).collect()));
    let ended = desk.run("gate gate.yaml --out out --json --merge 1.json 2");
    assert_eq!(ended.assert(code, &[says]).json()["admitted"], code == 0);
    assert!(desk.read("out/gate.md").starts_with("## The gate"));
    let junit = desk.read("out/junit.xml");
    assert_eq!(junit.contains("<failure"), code == 1 && old.contains(&"fail"), "{junit}");
}

#[rstest]
#[case::interrupted(json!(["interrupted", "the run was cut short"]), "pass", "", "interrupted")]
#[case::failed_fault(json!(["step 2 (kill): no pod"]), "pass", "", "step 2 (kill): no pod")]
#[case::inconclusive_check(json!([]), "inconclusive", "not exercised", "\"other\": not exercised")]
#[case::unreached_check(json!([]), "inconclusive", "not reached", "\"other\": not reached")]
fn a_waived_failure_covers_for_nothing_else(
    #[case] problems: Value,
    #[case] other: &str,
    #[case] reason: &str,
    #[case] says: &str,
) {
    let (desk, [first, second]) = passed(KNOWN);
    let mut first = with(&judged(&first, "fail"), json!({"problems": problems}));
    first["checks"][1] = json!({"name": "other", "verdict": other, "reason": reason});
    desk.write("1.json", &summary(vec![first, second]));
    desk.run("gate gate.yaml --out out --merge 1.json").assert(3, &[&format!("may hide a new failure: {says}")]);
    assert!(desk.read("out/junit.xml").contains("<error"));
}

#[test]
fn a_waived_failure_is_shown_as_waived_for_as_long_as_the_gate_file_waives_it() {
    let (desk, [first, second]) = passed(KNOWN);
    desk.write("1.json", &summary(vec![judged(&first, "fail"), second]));
    desk.run("gate gate.yaml --out out --merge 1.json").assert(0, &["1 pass, 1 waived"]);
    let junit = desk.read("out/junit.xml");
    assert!(junit.contains(r#"errors="0" failures="0""#) && junit.contains("<skipped message=\"waived"), "{junit}");
    let page = desk.read("out/report.html");
    assert!(page.contains("verdict waived") && page.contains("issue 2292") && !page.contains("verdict fail"), "{page}");
    for markdown in [desk.read("out/summary.md"), desk.read("out/gate.md")] {
        assert!(markdown.contains("| waived |") && !markdown.contains("| fail |"), "{markdown}");
    }

    desk.write("gate.yaml", GATE).run("gate gate.yaml --out again --merge out").assert(1, &["1 pass, 1 fail"]);
}

#[rstest]
#[case::kubernetes(json!({"kubernetes": "1.24.30"}), "it ran on Kubernetes 1.24.30, not 1.24.3")]
#[case::no_kubernetes(json!({"kubernetes": null}), "does not say that it ran on Kubernetes 1.24.3")]
#[case::target(json!({"target": "reference"}), "it ran kwitness's gatekeeper reference, not upstream gatekeeper 3.9.0")]
#[case::version(json!({"productVersion": "3.8.0"}), "it ran upstream gatekeeper 3.8.0, not")]
#[case::switch(json!({"defects": ["gatekeeper-2292"]}), "3.9.0 gatekeeper-2292, not")]
#[case::earlier_release(json!({"inputs": {}}), "in 1.json does not record its inputs")]
#[case::other_group(json!({"group": "elsewhere"}), "mine (elsewhere): 1.json holds this result, which is none of")]
#[case::other_scenario(json!({"scenario": "theirs"}), "theirs (gatekeeper-3.9.0/kubernetes-default): 1.json holds")]
#[case::no_check(json!({"checks": []}), "do not bear out its verdict")]
fn a_result_of_something_else_blocks_even_beside_the_right_one(#[case] changes: Value, #[case] says: &str) {
    let (desk, [first, second]) = passed("");
    desk.write("1.json", &summary(vec![with(&first, changes)])).write("2.json", &summary(vec![first, second]));
    desk.run("gate gate.yaml --out out --merge 1.json 2.json").assert(3, &[says, "for 1 reason"]);
    desk.run("gate gate.yaml --out out --baseline 1.json --merge 2.json").assert(0, &["admits"]);
}

#[test]
fn a_shard_that_is_named_twice_is_no_repetition() {
    let (desk, results) = passed("");
    desk.write("1/summary.json", &summary(results.into()));
    desk.run("gate gate.yaml --out out --repeat 2 --merge 1 ./1/summary.json")
        .assert(3, &["it has 1 of the 2 results"]);
}

#[test]
fn a_gate_that_ends_with_an_error_leaves_no_earlier_admission() {
    let (desk, results) = passed("");
    desk.write("1.json", &summary(results.into())).run("gate gate.yaml --out out --merge 1.json").assert(0, &[]);
    desk.run("gate gate.yaml --out out --merge 1.json 2.json").assert(2, &["cannot read 2.json"]);
    assert!(!desk.path("out/gate.json").exists() && !desk.path("out/gate.md").exists());
}

#[rstest]
#[case(r#"{"a":0}"#, 300_000, "more objects and lists than the limit of 200000")]
#[case("{}", 60_000, "more results than the limit of 50000")]
fn a_summary_of_too_many_objects_is_refused(#[case] result: &str, #[case] count: usize, #[case] says: &str) {
    let (desk, _) = passed("");
    desk.write("1.json", &format!(r#"{{"format":1,"results":[{}]}}"#, vec![result; count].join(",")));
    desk.run("gate gate.yaml --out out --merge 1.json").assert(2, &["1.json has", says]);
}

#[test]
fn blocks_a_candidate_that_did_not_run_and_lists_what_changed() {
    let (desk, [first, mut candidate]) = passed("");
    candidate["candidates"] = json!([{"image": "app:new", "digest": "sha256:aa"}]);
    desk.write("before.json", &summary(vec![judged(&first, "fail")]));
    for (ran, code, says) in
        [("sha256:bb", 1, "no container ran app:new sha256:aa"), ("sha256:aa", 0, "was fail on real gatekeeper 3.9.0")]
    {
        candidate["images"] = json!([{"image": "app:new", "digest": ran}]);
        desk.write("now.json", &summary(vec![first.clone(), candidate.clone()]));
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
        .write("s.yaml", SCENARIO)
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

    // Writing a shard's reports again does not spoil it, and merging into a shard's folder keeps its evidence.
    desk.run("report 2").assert(0, &[]);
    desk.run("gate gate.yaml --out 1 --merge 1 2").assert(0, &["3 skipped", "admits"]);
    assert!(desk.path("1/kubernetes-default/a/history.jsonl").exists());
}

#[test]
fn our_own_gate_file_is_sound() {
    let desk = Desk::new();
    desk.write("gate.yaml", include_str!("../../../ci/gate.yaml")).write("none.json", &summary(Vec::new()));
    desk.run("gate gate.yaml --out out --merge none.json").assert(
        3,
        &["kyverno/enforce-audit-switch (kyverno-reference/kubernetes-1.33.4)", "none.json holds no result"],
    );
}

mod on_cluster {
    use crate::program::{Desk, Ended};
    use std::{process::Stdio, time::Duration};

    #[test]
    fn a_shard_that_is_ended_between_a_waived_failure_and_a_new_one_is_blocked() {
        let desk = Desk::new();
        desk.write("gate.yaml", include_str!("../gate/gate.yaml")).write("s.yaml", include_str!("../gate/s.yaml"));
        let mut shard = desk.command("gate gate.yaml --shard 1/1 --out 1");
        let mut shard = shard.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let history = desk.path("1/gatekeeper-reference/kubernetes-default/mine/history.jsonl");
        while !kwitness::judge_file(&history).is_ok_and(|run| run.check("old bug") == Some(kwitness::Verdict::Fail)) {
            assert!(shard.try_wait().unwrap().is_none(), "the shard ended before its first failure");
            std::thread::sleep(Duration::from_millis(100));
        }
        assert!(std::process::Command::new("kill").arg(shard.id().to_string()).status().unwrap().success());
        Ended::from(shard.wait_with_output().unwrap()).assert(130, &["The gate blocks"]);
        desk.run("gate gate.yaml --out out --merge 1").assert(3, &["may hide a new failure: interrupted"]);
    }

    #[test]
    fn a_waived_expect_is_admitted_only_if_it_left_no_step_untaken() {
        let desk = Desk::new();
        let waived = "{name: old bug, expect: false, within: 1s}";
        for (name, steps) in [
            ("last", format!("{{expect: true}}, {waived}")),
            ("first", format!("{waived}, {{until: false, within: 1s}}")),
        ] {
            desk.write(
                &format!("{name}.yaml"),
                &format!("{{apiVersion: kwitness/v1, kind: Scenario, steps: [{steps}]}}"),
            );
        }
        let known = ["last", "first"]
            .map(|name| format!("{{scenario: {name}, check: old bug, reason: r, expires: 2999-01-01}}"));
        let targets = "[{target: upstream, scenarios: [./last.yaml, ./first.yaml]}]";
        desk.write(
            "gate.yaml",
            &format!("{{apiVersion: kwitness/v1, kind: Gate, targets: {targets}, known: [{}]}}", known.join(",")),
        );
        let says =
            ["BLOCKS  first (kubernetes-default): the run is not whole", "for 1 reason", "1 waived, 1 inconclusive"];
        desk.run("gate gate.yaml --out 1").assert(3, &says);
        desk.run("report 1").assert(0, &[]);
        assert!(desk.read("1/summary.md").contains("1 waived, 1 inconclusive"));
        desk.run("gate gate.yaml --out out --merge 1").assert(3, &says);
    }
}
