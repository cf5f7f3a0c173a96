mod on_cluster {
    use crate::support::{assert_caught, harness};
    use kwitness::testing::Harness;
    use rstest::rstest;

    #[rstest]
    #[case::bad_policy("kubewarden/bad-policy")]
    #[case::missing_module("kubewarden/missing-module")]
    #[case::corrupt_module("kubewarden/corrupt-module")]
    #[case::broken_update("kubewarden/broken-update")]
    #[case::recovery("kubewarden/recovery")]
    #[case::outage("kubewarden/outage")]
    #[case::monitor_to_protect("kubewarden/monitor-to-protect")]
    #[case::stalled_switch("kubewarden/stalled-switch")]
    #[case::empty_rules("kubewarden/empty-rules")]
    #[tokio::test]
    async fn passes(harness: Harness, #[case] scenario: &str) {
        harness.run(scenario).await.assert_passes();
    }

    #[rstest]
    #[case::unchecked_rules("kubewarden-361")]
    #[case::active_broken("kubewarden-active-broken")]
    #[case::active_outage("kubewarden-active-outage")]
    #[case::early_mode("kubewarden-early-mode")]
    #[tokio::test]
    async fn catches(#[case] switch: &str) {
        assert_caught(switch).await;
    }

    #[rstest]
    #[tokio::test]
    async fn catches_the_crash_loop_behind_an_old_pod_that_still_enforces(harness: Harness) {
        let run = harness.defect("kubewarden-368").run("kubewarden/bad-policy").await;
        run.assert_fails("a later policy comes into force");
        run.assert_fails("the bad policy says what is wrong");
        // The policies never settle, so the steps break off and no check can pass.
        let earlier = run.checks.iter().find(|check| check.name == "an earlier policy keeps enforcing").unwrap();
        assert_eq!(earlier.reason.as_deref(), Some("it held as far as the run went"), "{run}");
    }
}
