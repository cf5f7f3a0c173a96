//! Scenario files as their writers use them. Each file in `tests/scenarios` is one test, which must pass.

use crate::support::PROGRAM;
use std::process::Command;

/// The exit code, and all that was printed.
fn kwitness(arguments: &[&str]) -> (i32, String) {
    let ended = Command::new(PROGRAM).args(arguments).output().unwrap();
    (ended.status.code().unwrap(), String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap())
}

#[test]
fn the_examples_and_test_files_lint() {
    let (code, printed) = kwitness(&["lint", "tests/scenarios", "../examples"]);
    assert_eq!(code, 0, "{printed}");
}

#[test]
fn a_bad_file_exits_2_before_any_cluster_starts() {
    let folder = tempfile::tempdir().unwrap();
    let (file, state) = (folder.path().join("my scenario.yaml"), folder.path().join("state"));
    std::fs::write(&file, "apiVersion: kwitness/v1\nkind: Scenario\nsteps:\n- expcet: true\n").unwrap();
    for command in ["lint", "run"] {
        let ended = Command::new(PROGRAM).arg(command).arg(&file).env("KWITNESS_STATE", &state).output().unwrap();
        let printed = String::from_utf8_lossy(&ended.stderr);
        assert_eq!(ended.status.code(), Some(2), "{printed}");
        assert!(printed.contains("my scenario.yaml:4:3: ") && printed.contains("did you mean `expect`?"), "{printed}");
        assert!(std::fs::read_dir(state.join("clusters")).into_iter().flatten().next().is_none());
    }
}

#[test]
fn listing_clusters_into_a_closed_pipe_does_not_panic() {
    let (state, (reader, writer)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    let mut list = Command::new(PROGRAM);
    list.args(["cluster", "list", "--json"]).env("KWITNESS_STATE", state.path()).stdout(writer);
    let ended = list.output().unwrap();
    let printed = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.code().is_some_and(|code| code <= 3) && !printed.contains("panicked"), "{printed}");
}

#[test]
fn init_replaces_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("scenario.yaml");
    std::fs::write(&file, "mine").unwrap();
    assert_eq!(kwitness(&["init", file.to_str().unwrap()]).0, 2);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "mine");
}

mod on_cluster {
    use super::kwitness;
    use crate::support::harness;
    use kwitness::testing::Harness;
    use rstest::rstest;
    use std::path::PathBuf;

    #[rstest]
    #[tokio::test]
    async fn passes(
        harness: Harness,
        #[base_dir = "tests/scenarios"]
        #[files("*.yaml")]
        file: PathBuf,
    ) {
        harness.run(file).await.assert_passes();
    }

    #[rstest]
    #[tokio::test]
    async fn the_starter_passes(harness: Harness) {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(kwitness(&["init", folder.path().to_str().unwrap()]).0, 0);
        harness.run(folder.path()).await.assert_passes();
    }

    fn run_failing(name: &str) -> (i32, String) {
        let out = tempfile::tempdir().unwrap();
        kwitness(&["run", &format!("tests/scenarios/failing/{name}.yaml"), "--out", out.path().to_str().unwrap()])
    }

    #[test]
    fn a_partial_object_that_differs_is_shown_and_finally_still_runs() {
        let (code, printed) = run_failing("partial-object");
        assert_eq!(code, 1, "{printed}");
        assert!(printed.contains(r#"data.colour"#) && printed.contains(r#""red", expected "blue""#), "{printed}");
        assert!(!printed.contains("data.size"), "{printed}");
        // Only the first step of `finally` can have made what the second trips over.
        assert!(printed.contains("finally: step 2") && printed.contains("immutable"), "{printed}");
    }

    #[test]
    fn fail_fast_ends_the_steps_once_a_failure_and_its_control_stand() {
        let (code, printed) = run_failing("fail-fast");
        assert_eq!(code, 1, "{printed}");
        assert!(printed.contains(r#"fail: "it stays blue""#) && printed.contains("`failFast` ended"), "{printed}");
    }

    #[test]
    fn a_misspelt_status_field_exits_2() {
        let (code, printed) = run_failing("misspelt-field");
        assert_eq!(code, 2, "{printed}");
        assert!(printed.contains("misspelt-field.yaml:8:11: ") && printed.contains("`readyReplicas`?"), "{printed}");
    }
}
