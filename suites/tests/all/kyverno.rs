mod on_cluster {
    use crate::support::{assert_caught, harness};
    use kwitness::testing::Harness;
    use rstest::rstest;

    #[rstest]
    #[case::enforce_audit_switch("kyverno/enforce-audit-switch")]
    #[case::results_follow_changes("kyverno/results-follow-changes")]
    #[case::deleted_in_outage("kyverno/deleted-in-outage")]
    #[case::ready_means_enforcing("kyverno/ready-means-enforcing")]
    #[tokio::test]
    async fn passes(harness: Harness, #[case] scenario: &str) {
        harness.run(scenario).await.assert_passes();
    }

    #[rstest]
    #[case::stale_action("kyverno-stale-action")]
    #[case::early_ready("kyverno-early-ready")]
    #[case::outlives_subject("kyverno-outlives-subject")]
    #[case::outlives_policy("kyverno-outlives-policy")]
    #[case::missed_deletion("kyverno-missed-deletion")]
    #[tokio::test]
    async fn catches(#[case] switch: &str) {
        assert_caught(switch).await;
    }

    #[rstest]
    #[tokio::test]
    async fn catches_ignored_preconditions_in_reports_and_in_events(harness: Harness) {
        let run = harness.defect("kyverno-4377").run("kyverno/enforce-audit-switch").await;
        for check in ["audit reports what enforce denies", "each result is true", "no compliant pod is accused"] {
            run.assert_fails(check);
        }
    }
}
