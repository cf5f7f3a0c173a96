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

/// No reference has a switch for these checks, so the lie is written into a run that passed: into the last line that
/// holds `truth`.
#[rstest]
#[case("securecodebox-5.8.0/hook-cannot-start", r#""errorDescription":"#, r#""x":"#, "an error has its description")]
#[case("kyverno-1.19.0/kyverno-two-rules", r#""result":"fail""#, r#""result":"pass""#, "no result is ever wrong")]
#[case(
    "kyverno-1.19.0/kyverno-update-deployment",
    r#""name":"later""#,
    r#""name":"web""#,
    "the result does not change"
)]
fn a_lie_in_a_recorded_run_is_caught(#[case] run: &str, #[case] truth: &str, #[case] lie: &str, #[case] check: &str) {
    let file = std::fs::File::open(format!("tests/histories/{run}/history.jsonl.gz")).unwrap();
    let history = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    let line = history.lines().rfind(|line| line.contains(truth)).unwrap();
    let changed = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&changed, history.replace(line, &line.replace(truth, lie))).unwrap();
    kwitness::judge_file(changed.path()).unwrap().assert_fails(check);
}
