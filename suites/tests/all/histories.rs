//! Judges again the recorded runs of real products. `verdict` beside each has its verdict, then its failing checks.

use kwitness::{Judgement, Target, Verdict};
use rstest::rstest;
use serde_json::Value;
use std::path::{Path, PathBuf};

fn text_of(history: &Path) -> String {
    std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(history).unwrap())).unwrap()
}

fn judged(history: String) -> Judgement {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, history).unwrap();
    kwitness::judge_file(file.path()).unwrap()
}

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
    let history = text_of(format!("tests/histories/{run}/history.jsonl.gz").as_ref());
    let line = history.lines().rfind(|line| line.contains(truth)).unwrap();
    judged(history.replace(line, &line.replace(truth, lie))).assert_fails(check);
}

/// `history` as it would be if each version of a watched object came late, by the milliseconds that `lag` gives for the
/// index of its source.
fn delayed(history: &str, lag: impl Fn(usize) -> u64) -> String {
    let mut lines: Vec<Value> = history.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let ready = lines.iter().position(|line| line["event"] == "ready").unwrap();
    let mut sources = Vec::new();
    for line in lines[ready..].iter_mut().filter(|line| line["event"] == "put" || line["event"] == "delete") {
        if !sources.contains(&line["source"]) {
            sources.push(line["source"].clone());
        }
        let index = sources.iter().position(|source| *source == line["source"]).unwrap();
        line["t"] = (line["t"].as_u64().unwrap() + 1000 * lag(index)).into();
    }
    lines.sort_by_key(|line| line["t"].as_u64());
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The failures that rest on a step are left out, since the step's end is in the history whatever the watches do.
#[rstest]
fn late_watches_turn_no_failure_into_a_pass(
    #[values([60; 2], [0, 60], [1000, 0], [0, 3000], [7000, 400])] lags: [u64; 2],
) {
    let folders = |path: &Path| std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let runs = folders("tests/histories".as_ref()).flat_map(|product| folders(&product));
    let failures = runs.filter(|run| std::fs::read_to_string(run.join("verdict")).unwrap().starts_with("fail"));
    let histories = failures.map(|run| (text_of(&run.join("history.jsonl.gz")), run));
    let histories: Vec<_> = histories.filter(|(history, _)| !history.contains(r#""is":"broken""#)).collect();
    assert!(histories.len() > 10);
    for (history, run) in histories {
        let judgement = judged(delayed(&history, |source| lags[source % 2]));
        assert_ne!(judgement.verdict, Verdict::Pass, "{}:\n{judgement}", run.display());
    }
}
