//! `kwitness check` and `kwitness report`, which read a stored run.

use super::{
    Exit,
    out_folder::{Entry, Index},
    say,
};
use crate::{
    Error, Judgement, Result, Verdict, history, judge_file, progress,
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

/// Judges the histories at or below `path`, in order of path. Where a folder has an index, that says which count.
fn judge_below(path: &Path) -> Result<Vec<Judgement>> {
    if path.is_file() {
        return Ok(vec![judge_file(path)?]);
    }
    if let Some(index) = Index::read(path)? {
        return judge_listed(path, index);
    }
    let mut results: Vec<_> = history::in_folder(path).iter().map(|own| judge_file(own)).collect::<Result<_>>()?;
    for folder in history::subfolders(path)? {
        results.extend(judge_below(&folder)?);
    }
    Ok(results)
}

fn judge_listed(folder: &Path, mut index: Index) -> Result<Vec<Judgement>> {
    index.runs.sort_by(|a, b| a.evidence.cmp(&b.evidence));
    let is_listed = |path: &Path| index.runs.iter().any(|run| path.parent() == Some(&folder.join(&run.evidence)));
    for other in history::find(folder).iter().filter(|path| !is_listed(path)) {
        progress::note(format!("left out {}, which is from another command", other.display()));
    }
    let judge = |run: Entry| {
        let evidence = folder.join(run.evidence);
        let Some(path) = history::in_folder(&evidence) else {
            let problems = vec!["it has no history: the command was ended before it began, or the file is lost".into()];
            return Ok(Judgement { scenario: run.scenario, problems, evidence, ..Judgement::default() });
        };
        judge_file(&path)
    };
    index.runs.into_iter().map(judge).collect()
}

fn judge_all(run: &Path) -> Result<Vec<Judgement>> {
    let results = if run.exists() { judge_below(run)? } else { Vec::new() };
    if results.is_empty() {
        return Err(Error::input(format!("there is no history in {}", run.display()))
            .hint("name the folder that a run printed, or that --out named"));
    }
    Ok(results)
}

/// A history knows nothing of a gate's groups and waivers. They are kept from the summary that is about to be
/// replaced, for each run whose verdicts are still the same.
fn keep_groups_and_waivers(results: &mut [Judgement], folder: &Path) {
    let Ok(summary) = Summary::read(folder) else { return };
    let verdicts = |run: &Judgement| run.checks.iter().map(|one| (one.name.clone(), one.verdict)).collect::<Vec<_>>();
    for result in results {
        let is_same = |old: &&Judgement| {
            old.evidence == result.evidence
                && (old.verdict, &old.inputs) == (result.verdict, &result.inputs)
                && verdicts(old) == verdicts(result)
                && old.problems.starts_with(&result.problems)
        };
        if let Some(old) = summary.results.iter().find(is_same) {
            (result.group, result.problems) = (old.group.clone(), old.problems.clone());
            result.checks.iter_mut().zip(&old.checks).for_each(|(check, old)| check.waived = old.waived.clone());
        }
    }
}

pub(super) fn check(arguments: &Check) -> Result<Exit> {
    let results = judge_all(&arguments.run)?;
    arguments.out.iter().try_for_each(|folder| report::write(folder, &results))?;
    if arguments.json {
        say(Summary::of(&results, &arguments.run).json());
    } else {
        results.iter().for_each(|result| say(report::account(result, console::colors_enabled())));
        say(report::tally(&results));
    }
    Ok(Exit::of(&results))
}

pub(super) fn report(arguments: &Report) -> Result<Exit> {
    let mut results = judge_all(&arguments.run)?;
    if !arguments.issue {
        let folder = if arguments.run.is_file() { arguments.run.with_file_name("") } else { arguments.run.clone() };
        keep_groups_and_waivers(&mut results, &folder);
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
