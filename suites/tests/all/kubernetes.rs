//! Real defects in Kubernetes' own controllers, each on a release that has it and on one that does not.

use crate::support::PROGRAM;
use serde_json::Value;
use std::{path::PathBuf, process::Command};

fn assert_reproduced(issue: &str, releases: [&str; 2]) {
    let out = std::env::var_os("KWITNESS_OUT").map_or("kwitness-out".into(), PathBuf::from).join(issue);
    let mut repro = Command::new(PROGRAM);
    repro.args(["repro", issue, "--jobs", "1", "--out"]).arg(&out).env_remove("KWITNESS_KUBERNETES");
    let ended = repro.output().unwrap();
    let printed = String::from_utf8_lossy(&ended.stdout) + String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.success(), "{printed}");

    let summary: Value = serde_json::from_slice(&std::fs::read(out.join("summary.json")).unwrap()).unwrap();
    let sides = summary["results"].as_array().unwrap().iter();
    let sides: Vec<_> = sides.map(|side| (side["kubernetes"].as_str(), side["verdict"].as_str())).collect();
    assert_eq!(sides, [(Some(releases[0]), Some("fail")), (Some(releases[1]), Some("pass"))], "{printed}");
}

mod on_cluster {
    use super::assert_reproduced;
    use rstest::rstest;

    #[rstest]
    #[case::resumed_job("k8s-134521", ["1.33.4", "1.34.3"])]
    #[case::terminating_namespace("k8s-138209", ["1.33.4", "1.32.3"])]
    fn reproduces(#[case] issue: &str, #[case] releases: [&str; 2]) {
        assert_reproduced(issue, releases);
    }

    mod every_case {
        use super::*;

        #[rstest]
        #[case::forgotten_success("k8s-28486", ["1.24.3", "1.33.4"])]
        #[case::policy_variables("k8s-122935", ["1.29.4", "1.30.3"])]
        #[case::failed_job_still_runs("k8s-123775", ["1.30.3", "1.31.4"])]
        #[case::stale_policy_parameter("k8s-130887", ["1.33.4", "1.29.4"])]
        #[case::policy_crashes_controllers("k8s-135145", ["1.33.4", "1.33.4"])]
        #[ignore = "downloads and starts more releases of Kubernetes: make test-cases"]
        fn reproduces(#[case] issue: &str, #[case] releases: [&str; 2]) {
            assert_reproduced(issue, releases);
        }
    }
}
