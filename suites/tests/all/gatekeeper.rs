mod on_cluster {
    use crate::support::{assert_caught, harness};
    use kwitness::testing::Harness;
    use rstest::rstest;

    #[rstest]
    #[case::orphaned_namespace("gatekeeper/orphaned-namespace")]
    #[case::orphaned_first("gatekeeper/orphaned-first")]
    #[case::counts_follow_changes("gatekeeper/counts-follow-changes")]
    #[case::audit_killed("gatekeeper/audit-killed")]
    #[case::false_zero("gatekeeper/false-zero")]
    #[case::enforcement_switch("gatekeeper/enforcement-switch")]
    #[case::bad_policy("gatekeeper/bad-policy")]
    #[tokio::test]
    async fn passes(harness: Harness, #[case] scenario: &str) {
        harness.run(scenario).await.assert_passes();
    }

    #[rstest]
    #[case::frozen_count("gatekeeper-2292")]
    #[case::false_zero("gatekeeper-2026")]
    #[case::capped_count("gatekeeper-capped-count")]
    #[case::stale_list("gatekeeper-stale-list")]
    #[case::zero_at_start("gatekeeper-zero-at-start")]
    #[case::stale_action("gatekeeper-stale-action")]
    #[case::hidden_error("gatekeeper-hidden-error")]
    #[tokio::test]
    async fn catches(#[case] switch: &str) {
        assert_caught(switch).await;
    }

    #[rstest]
    #[tokio::test]
    async fn catches_the_count_that_never_appears(harness: Harness) {
        harness.defect("gatekeeper-2292").run("gatekeeper/orphaned-first").await.assert_fails("the count is true");
    }
}
