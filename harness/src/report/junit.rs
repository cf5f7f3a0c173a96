//! JUnit XML: a test case for each scenario. Fail is a failure, inconclusive an error, and a waived failure a skip.

use super::{account, status::Status, why};
use crate::{CheckResult, Judgement, Result, error::Doing, text::inert};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// `text` without the characters that XML cannot hold.
fn for_xml(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "")
}

/// What each check rests on, a line each.
fn bases(result: &Judgement) -> String {
    let line = |check: &CheckResult| {
        Some(format!("{}: \"{}\": {}\n", Status::of_check(check), check.name, check.basis.as_ref()?))
    };
    result.checks.iter().filter_map(line).collect()
}

fn case(result: &Judgement) -> TestCase {
    let mut status = match Status::of(result) {
        Status::Pass => TestCaseStatus::success(),
        Status::Skipped | Status::Waived => TestCaseStatus::skipped(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(for_xml(&why(result))).set_description(for_xml(&account(result, false)));
    let mut case = TestCase::new(for_xml(&result.scenario), status);
    case.set_classname(for_xml(&result.setting()))
        .set_time(Duration::try_from_secs_f64(result.seconds).unwrap_or_default());
    let told = bases(result) + &super::plain::stalls(result).unwrap_or_default();
    if !told.is_empty() {
        case.set_system_out(for_xml(&told));
    }
    case
}

pub(super) fn report(results: &[Judgement]) -> Result<String> {
    let (mut report, mut suite) = (Report::new("kwitness"), TestSuite::new("kwitness"));
    suite.add_test_cases(results.iter().map(case));
    report.add_test_suite(suite).to_string().doing("write JUnit")
}
