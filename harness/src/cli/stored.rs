//! `kwitness check` and `kwitness report`, which read a stored run.

use super::{Exit, say};
use crate::{
    Error, Judgement, Result, Verdict, history, judge_file,
    report::{self, Summary},
};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Check {
    /// A run's folder, a scenario's folder in it, or a history
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
    /// Also writes the reports in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Prints the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct Report {
    /// A run's folder, or a scenario's folder in it
    #[arg(value_name = "RUN_DIR")]
    run: PathBuf,
    /// Prints a bug report in Markdown for each failure, ready to paste upstream
    #[arg(long)]
    issue: bool,
}

fn judge_all(run: &Path) -> Result<Vec<Judgement>> {
    match history::find(run) {
        none if none.is_empty() => Err(Error::input(format!("there is no history in {}", run.display()))
            .hint("name the folder that a run printed, or that --out named")),
        histories => histories.iter().map(|path| judge_file(path)).collect(),
    }
}

pub(super) fn check(arguments: &Check) -> Result<Exit> {
    let results = judge_all(&arguments.run)?;
    arguments.out.iter().try_for_each(|folder| report::write(folder, &results))?;
    if arguments.json {
        say(Summary::of(&results, &arguments.run).json());
    } else {
        results.iter().for_each(|result| say(report::account(result, console::colors_enabled())));
        say(report::tally(results.iter().map(|result| result.verdict)));
    }
    Ok(Exit::of(&results))
}

pub(super) fn report(arguments: &Report) -> Result<Exit> {
    let results = judge_all(&arguments.run)?;
    if !arguments.issue {
        let folder = if arguments.run.is_file() { arguments.run.with_file_name("") } else { arguments.run.clone() };
        report::write(&folder, &results)?;
        say(folder.join("report.html").display());
        return Ok(Exit::Pass);
    }
    let issues = results
        .iter()
        .filter(|result| result.verdict == Verdict::Fail)
        .map(report::issue)
        .collect::<Result<Vec<_>>>()?;
    if issues.is_empty() {
        return Err(Error::input(format!(
            "nothing failed in {}, so there is nothing to report",
            arguments.run.display()
        )));
    }
    say(issues.join("\n"));
    Ok(Exit::Pass)
}
