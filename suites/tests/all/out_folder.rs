//! What `--out` holds, and what `check` and `report` find there. Skipped scenarios leave a history with no cluster.

use crate::program::Desk;
use rstest::rstest;

/// Runs scenarios of these names, in this order.
fn run(desk: &Desk, names: &[&str], out: &str) {
    let file = |(index, name): (usize, &&str)| {
        let rest = "requires: {features: [x]}, steps: [{expect: true}]";
        desk.write(
            &format!("{index}.yaml"),
            &format!("{{apiVersion: kwitness/v1, kind: Scenario, name: {name}, {rest}}}"),
        );
        format!("{index}.yaml")
    };
    let files: Vec<_> = names.iter().enumerate().map(file).collect();
    desk.run(&format!("run {} --out {out}", files.join(" "))).assert(3, &[&format!("{} skipped;", names.len())]);
}

/// The names of the runs that `check` finds, sorted.
fn checked(desk: &Desk, out: &str) -> Vec<String> {
    let summary = desk.run(&format!("check {out} --json")).json();
    let name = |result: &serde_json::Value| result["scenario"].as_str().unwrap().to_owned();
    let mut names: Vec<_> = summary["results"].as_array().unwrap().iter().map(name).collect();
    names.sort();
    names
}

#[rstest]
#[case(&["op", "op/upgrade"])]
#[case(&["op", "op/cluster", "op/history.jsonl", "op/logs", "op/logs/deeper", "op/objects.json"])]
#[case(&["gate.json", "kwitness-runs.json", "report.html/x", "summary.json"])]
fn no_run_is_lost_to_the_name_of_another(#[case] names: &[&str], #[values(false, true)] is_reversed: bool) {
    let (desk, mut order) = (Desk::new(), names.to_vec());
    if is_reversed {
        order.reverse();
    }
    for _ in 0..2 {
        run(&desk, &order, "out");
        assert_eq!(checked(&desk, "out"), names);
    }
    desk.run("report out").assert(0, &[]);
    assert!(desk.read("out/summary.md").contains(&format!("{} skipped", names.len())));
    // Earlier releases wrote no list of runs.
    std::fs::remove_file(desk.path("out/kwitness-runs.json")).unwrap();
    assert_eq!(checked(&desk, "out"), names);
}

#[test]
fn a_reused_folder_loses_the_earlier_evidence_and_nothing_else() {
    let desk = Desk::new();
    let users =
        ["out/gate.md", "out/gate.json", "out/old/notes.txt", "out/old/logs/notes.txt", "out/new/cluster/kind.yaml"];
    let earlier = ["out/old/logs/pod.log", "out/old/objects.json", "out/both/events.json", "out/both/cluster/etcd.log"];
    run(&desk, &["kept"], "out/other");
    run(&desk, &["old", "both", "gone/deep"], "out");
    users.iter().chain(&earlier).for_each(|name| _ = desk.write(name, "{}"));
    for _ in 0..2 {
        run(&desk, &["new", "both"], "out");
        assert_eq!(checked(&desk, "out"), ["both", "new"]);
    }
    assert_eq!(users.map(|name| desk.path(name).exists()), [true; 5]);
    assert_eq!(earlier.map(|name| desk.path(name).exists()), [false; 4]);
    assert!(!desk.path("out/old/history.jsonl").exists() && !desk.path("out/gone").exists());
    assert_eq!(checked(&desk, "out/other"), ["kept"]);
}

#[test]
fn a_history_that_no_list_names_is_left_on_disk_and_out_of_the_result() {
    let desk = Desk::new();
    run(&desk, &["old"], "out");
    std::fs::remove_file(desk.path("out/kwitness-runs.json")).unwrap();
    run(&desk, &["new"], "out");
    assert_eq!(checked(&desk, "out"), ["new"]);
    desk.run("check out").assert(3, &["left out out/old/history.jsonl"]);
}

#[test]
fn a_run_that_never_began_is_inconclusive() {
    let desk = Desk::new();
    run(&desk, &["a", "b"], "out");
    std::fs::remove_dir_all(desk.path("out/b")).unwrap();
    desk.run("check out").assert(3, &["INCONCLUSIVE b", "it has no history"]);
}

#[test]
fn a_list_of_runs_cannot_reach_outside_its_folder() {
    let desk = Desk::new();
    run(&desk, &["a"], "kept");
    desk.write("out/kwitness-runs.json", r#"{"format": 1, "runs": [{"scenario": "a", "evidence": "../kept/a"}]}"#);
    desk.run("run 0.yaml --out out").assert(2, &["`../kept/a` is not inside its folder"]);
    assert_eq!(checked(&desk, "kept"), ["a"]);
}

mod on_cluster {
    use crate::program::Desk;

    #[test]
    fn a_failure_below_a_pass_is_found_again() {
        let desk = Desk::new();
        desk.write("a.yaml", include_str!("../nested/a.yaml")).write("b.yaml", include_str!("../nested/b.yaml"));
        desk.run("run . --out out").assert(1, &["1 pass, 1 fail"]);
        desk.run("check out").assert(1, &["1 pass, 1 fail"]);
        desk.run("report out").assert(0, &[]);
        assert!(desk.read("out/summary.md").contains("1 pass, 1 fail"));
    }
}
