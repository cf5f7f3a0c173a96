//! Judges again the recorded runs of real products. `verdict` beside each has its verdict, then its failing checks.

use kwitness::{Target, Verdict};
use rstest::rstest;
use std::path::PathBuf;

#[rstest]
fn a_recorded_run_keeps_its_verdict(#[files("tests/histories/*/*/history.jsonl.gz")] history: PathBuf) {
    let judgement = kwitness::judge_file(&history).unwrap();
    let recorded = std::fs::read_to_string(history.with_file_name("verdict")).unwrap();
    let (verdict, mut expected) = (recorded.lines().next().unwrap(), recorded.lines().skip(1).collect::<Vec<_>>());
    let mut failed: Vec<_> =
        judgement.checks.iter().filter(|check| check.verdict == Verdict::Fail).map(|check| &check.name).collect();
    failed.sort();
    expected.sort();
    assert_eq!(judgement.verdict.to_string(), verdict, "{judgement}");
    assert_eq!(failed, expected);
    assert_eq!(judgement.target, Target::Upstream);
}
