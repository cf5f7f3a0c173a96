//! Time in which the machine stands still counts against no deadline, and excuses no lie.

mod on_cluster {
    use crate::{
        freeze::{descendants, freeze},
        program::{Desk, Ended, wait_for},
    };
    use rstest::rstest;
    use std::{process::Stdio, time::Duration};

    /// The pod counts only the seconds in which it runs.
    const SCENARIO: &str = "
apiVersion: kwitness/v1
kind: Scenario
probes:
  ticks: {logs: {pods: {name: p}, matching: tick}}
steps:
- apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: '${workload}', args: [hold, --tick]}]}}
- {name: up, until: size(ticks) > 0}
- {name: the step, expect: size(ticks) >= 6, within: 10s}
checks:
- {name: the truth, always: size(ticks) >= 6, within: 10s, from: up}
- {name: the lie, always: size(ticks) >= 600, within: 10s, from: up}
";

    #[rstest]
    #[case::the_whole_machine(true)]
    #[case::the_cluster(false)]
    fn a_stall_changes_no_verdict(#[case] stops_kwitness: bool) {
        let desk = Desk::new();
        let run = desk
            .write("s.yaml", SCENARIO)
            .command("run s.yaml --out out --json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        wait_for("the step", || desk.read("out/s/history.jsonl").contains(r#""event":"step","index":2"#).then_some(()));
        freeze(
            stops_kwitness.then(|| run.id()).into_iter().chain(descendants(run.id())).collect(),
            Duration::from_secs(15),
        );

        let result = Ended::from(run.wait_with_output().unwrap()).json()["results"][0].take();
        let verdicts: Vec<_> = result["checks"].as_array().unwrap().iter().map(|check| &check["verdict"]).collect();
        assert_eq!(verdicts, ["pass", "fail", "pass"], "{result:#}");
        assert!(result["stalledSeconds"].as_f64() > Some(13.0), "{result:#}");
    }
}
