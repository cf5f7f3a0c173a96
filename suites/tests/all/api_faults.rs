mod on_cluster {
    use crate::support::harness;
    use kwitness::{
        Scenario, Verdict,
        scenario::{Check, Step},
        testing::Harness,
    };
    use rstest::rstest;
    use serde_json::json;
    use std::time::Duration;

    #[rstest]
    #[tokio::test]
    async fn each_has_its_effect(harness: Harness) {
        harness.run("tests/api-faults.yaml").await.assert_passes();
    }

    #[rstest]
    #[tokio::test]
    async fn one_that_never_takes_hold_is_no_pass(harness: Harness) {
        let controller = json!({"name": "gatekeeper-audit", "namespace": "gatekeeper-system"});
        let fault =
            Step::fault(json!({"api": {"controller": controller, "verb": "create", "resource": "jobs", "do": "hold"}}));
        let scenario = Scenario::new("idle").product("gatekeeper").check(Check::always("true", "true"));
        let result = harness.run_scenario(scenario.step(fault.unwrap().within(Duration::from_secs(1)))).await;
        assert!(
            result.verdict == Verdict::Inconclusive && result.problems[0].contains("did not take hold"),
            "{result}"
        );
    }
}
