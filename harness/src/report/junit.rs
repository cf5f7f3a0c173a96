//! JUnit XML: a test case for each scenario. Fail is a failure, and inconclusive an error.

use super::account;
use crate::{Judgement, Result, Verdict, error::Doing, text::inert};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

fn case(result: &Judgement) -> TestCase {
    let mut status = match result.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let message = result.headline().replace(['\u{fffe}', '\u{ffff}'], "");
    status.set_message(inert(&message)).set_description(account(result, false).replace(['\u{fffe}', '\u{ffff}'], ""));
    let mut case = TestCase::new(inert(&result.scenario), status);
    case.set_classname(inert(&result.setting()))
        .set_time(Duration::try_from_secs_f64(result.seconds).unwrap_or_default());
    case
}

pub(super) fn report(results: &[Judgement]) -> Result<String> {
    let (mut report, mut suite) = (Report::new("kwitness"), TestSuite::new("kwitness"));
    suite.add_test_cases(results.iter().map(case));
    report.add_test_suite(suite).to_string().doing("write JUnit")
}
