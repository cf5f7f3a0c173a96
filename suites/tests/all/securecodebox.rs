mod on_cluster {
    use crate::support::{assert_caught, harness};
    use kwitness::testing::Harness;
    use rstest::rstest;

    #[rstest]
    #[case::scan("securecodebox/scan")]
    #[case::hook_job_deleted("securecodebox/hook-job-deleted")]
    #[case::stage_job_deleted("securecodebox/stage-job-deleted")]
    #[case::scanner_deadline("securecodebox/scanner-deadline")]
    #[case::scanner_keeps_failing("securecodebox/scanner-keeps-failing")]
    #[case::misspelt_hook("securecodebox/misspelt-hook")]
    #[case::hook_fails("securecodebox/hook-fails")]
    #[case::hook_cannot_start("securecodebox/hook-cannot-start")]
    #[case::hook_order("securecodebox/hook-order")]
    #[case::hook_job("securecodebox/hook-job")]
    #[case::cluster_wide("securecodebox/cluster-wide")]
    #[case::old_status("securecodebox/old-status")]
    #[case::status_write_lost("securecodebox/status-write-lost")]
    #[case::job_made_then_killed("securecodebox/job-made-then-killed")]
    #[case::account_refused("securecodebox/account-refused")]
    #[case::operator_killed("securecodebox/operator-killed")]
    #[tokio::test]
    async fn passes(harness: Harness, #[case] scenario: &str) {
        harness.run(scenario).await.assert_passes();
    }

    #[rstest]
    #[case::hook_lost("securecodebox-hook-lost")]
    #[case::one_failure_reason("securecodebox-one-failure-reason")]
    #[case::unknown_type_skipped("securecodebox-unknown-type-skipped")]
    #[case::frozen_siblings("securecodebox-frozen-siblings")]
    #[case::invented_results("securecodebox-invented-results")]
    #[case::no_adoption("securecodebox-no-adoption")]
    #[case::account_ignored("securecodebox-account-ignored")]
    #[case::waits_for_list("securecodebox-waits-for-list")]
    #[case::counts_failed_pods("securecodebox-2326")]
    #[tokio::test]
    async fn catches(#[case] switch: &str) {
        assert_caught(switch).await;
    }
}
