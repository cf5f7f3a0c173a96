//! Follows docs/tutorial.md: saves the files that it names, runs its commands, and looks for the lines that it shows.

use crate::support::PROGRAM;
use std::{env, fs, path::Path, process::Command};

const PAGE: &str = include_str!("../../../docs/tutorial.md");

/// In `shown`, `…` stands for any text.
fn is_like(line: &str, shown: &str) -> bool {
    match shown.split_once('…') {
        Some((start, end)) => line.starts_with(start) && line.ends_with(end),
        None => line == shown,
    }
}

fn follow(session: &str, folder: &Path) {
    let (commands, shown): (Vec<_>, Vec<_>) = session.lines().partition(|line| line.starts_with("$ "));
    let script: Vec<_> = ["exec 2>&1"].into_iter().chain(commands.iter().map(|line| &line[2..])).collect();
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), env::var("PATH").unwrap());
    let ended = Command::new("sh").args(["-c", &script.join("\n")]).current_dir(folder).env("PATH", path).output();
    let printed = String::from_utf8(ended.unwrap().stdout).unwrap();
    let mut lines = printed.lines();
    for shown in shown {
        assert!(lines.any(|line| is_like(line, shown)), "{commands:?} did not print `{shown}`:\n{printed}");
    }
}

#[test]
fn is_true_on_cluster() {
    let (folder, parts) = (tempfile::tempdir().unwrap(), PAGE.split("```").collect::<Vec<_>>());
    for [prose, block] in parts.as_chunks().0 {
        let (language, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = prose.rsplit_once("Save this as `") {
            fs::write(folder.path().join(name.split('`').next().unwrap()), text).unwrap();
        } else if language == "console" {
            follow(text, folder.path());
        }
    }
    assert!(["first", "second"].iter().all(|run| folder.path().join(run).join("report.html").exists()));
}
