//! What the tests share.

use kwitness::testing::Harness;
use rstest::fixture;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_kwitness");

#[fixture]
pub fn harness() -> Harness {
    Harness::new(kwitness_suites::suite()).program(PROGRAM)
}

/// Runs the scenario that the switch names, with the switch on, and asserts that the check which it names fails.
pub async fn assert_caught(switch: &str) {
    let defect =
        kwitness_suites::suite().defects().into_iter().find(|defect| defect.name == switch).expect("such a switch");
    harness().defect(switch).run(&defect.scenario).await.assert_fails(&defect.check);
}
