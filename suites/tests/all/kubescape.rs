mod on_cluster {
    use crate::support::{assert_caught, harness};
    use kwitness::{Verdict, testing::Harness};
    use rstest::rstest;

    #[rstest]
    #[case::scan("kubescape/scan")]
    #[case::scanner_crash("kubescape/scanner-crash")]
    #[case::scan_commands("kubescape/scan-commands")]
    #[case::bad_outcomes("kubescape/bad-outcomes")]
    #[case::bad_commands("kubescape/bad-commands")]
    #[case::operator_restart("kubescape/operator-restart")]
    #[case::dispatch_crash("kubescape/dispatch-crash")]
    #[case::status_write_refused("kubescape/status-write-refused")]
    #[tokio::test]
    async fn passes(harness: Harness, #[case] scenario: &str) {
        harness.run(scenario).await.assert_passes();
    }

    #[rstest]
    #[case::scanner_crash("kubescape-453")]
    #[case::early_success("kubescape-early-success")]
    #[case::any_answer("kubescape-any-answer")]
    #[case::no_recovery("kubescape-no-recovery")]
    #[case::unknown_command("kubescape-unknown-command")]
    #[case::no_retry("kubescape-no-retry")]
    #[tokio::test]
    async fn catches(#[case] switch: &str) {
        assert_caught(switch).await;
    }

    #[rstest]
    #[tokio::test]
    async fn catches_the_second_dispatch(harness: Harness) {
        let judgement = harness.defect("kubescape-no-recovery").run("kubescape/dispatch-crash").await;
        judgement.assert_fails("no command is dispatched twice");
    }

    #[rstest]
    #[tokio::test]
    async fn catches_a_success_that_lasts_one_write(harness: Harness) {
        let judgement = harness.run("tests/scenarios/failing/kubescape-brief-success.yaml").await;
        judgement.assert_fails("success means that the scan succeeded");
        assert_eq!(judgement.check("the final status of `scan` is final"), Some(Verdict::Fail));
    }
}
