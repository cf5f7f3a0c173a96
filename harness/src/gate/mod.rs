//! `kwitness gate`: runs what a gate file lists, and decides whether a release may ship.

mod chart;
mod decide;
mod file;
mod inputs;
mod provenance;

use crate::{
    Error, Judgement, Result, Suite, Verdict,
    cli::{Batch, Exit, Output, say},
    cluster,
    history::{self, Event},
    output,
    report::{self, Summary},
    run::Prepared,
    text,
};
use decide::{Decision, Reason, Rules, Shard};
use file::{Cell, Gate};
use inputs::Digests;
use serde_json::json;
use std::{collections::BTreeSet, num::NonZero, path::PathBuf};
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The gate file
    file: PathBuf,
    /// Runs only part I of N, for one of N machines
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Runs nothing, and decides from these shards' summaries or folders
    #[arg(long, value_name = "SUMMARY", num_args = 1.., conflicts_with = "shard")]
    merge: Vec<PathBuf>,
    /// An earlier run's summary or folder, to list what has changed since
    #[arg(long, value_name = "SUMMARY")]
    baseline: Option<PathBuf>,
    /// Runs each scenario this many times; a flaky one blocks, and so does one with fewer results in a merge
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    cluster: cluster::Options,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(part, all)| Some((part.parse().ok()?, all.parse().ok()?)));
    numbers.filter(|(part, all)| (1..=*all).contains(part)).ok_or("write I/N with I from 1 to N, such as 2/3")
}

pub(crate) async fn gate(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let batch = Batch::new(&arguments.output, interrupt);
    batch.remove_conclusions();
    let gate = Gate::read(&arguments.file, suite, &arguments.cluster)?;
    let baseline = arguments.baseline.as_deref().map(Summary::read).transpose()?;
    let (part, parts) = arguments.shard.unwrap_or((1, 1));
    let cells: Vec<_> = gate.cells.iter().skip(part - 1).step_by(parts).collect();
    if cells.is_empty() {
        return Err(Error::input(format!("the gate has {} runs, too few for {parts} shards", gate.cells.len())));
    }
    let (is_merge, repeat) = (!arguments.merge.is_empty(), arguments.repeat.get());
    let (mut digests, mut prepared) = (Digests::default(), Vec::new());
    for cell in cells {
        let one = cell.prepare(suite, &mut digests).await;
        let hint = "a merge needs the files that the shards ran, to tell whether they have changed";
        prepared.push((cell, one.map_err(|error| if is_merge { error.hint(hint) } else { error })?));
    }
    let mut shards =
        if is_merge { read_shards(&batch, &arguments.merge)? } else { vec![run(&batch, &prepared, repeat).await?] };

    let today = jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date();
    let decision = Rules { gate: &gate, cells: &prepared, repeat, today }.decide(&mut shards);
    let results: Vec<_> = shards.into_iter().flat_map(|shard| shard.results).collect();
    batch.report_as(&results)?;
    let changes = baseline.map(|baseline| decide::changes(&baseline.results, &results)).unwrap_or_default();
    let heading = match (decision.blocks.len(), arguments.shard) {
        (0, None) => "The gate admits this release.".into(),
        (0, Some(_)) => format!("Nothing in shard {part}/{parts} blocks. Merge all shards for the gate's decision."),
        (1, _) => "The gate blocks, for 1 reason.".into(),
        (count, _) => format!("The gate blocks, for {count} reasons."),
    };
    let whole = json!({"format": 1, "admitted": decision.blocks.is_empty(), "shard": arguments.shard, "blocks": decision.blocks, "allowed": decision.allowed, "changes": changes});
    for (name, text) in
        [("gate.json", format!("{whole:#}\n")), ("gate.md", markdown(&heading, &decision, &changes, &results))]
    {
        output::write(&batch.folder.join(name), &text)?;
    }
    batch.tell_where();
    batch.tell(text::inert(
        &lines(&decision, &changes)
            .map(|(label, line)| format!("{label:8}{line}\n"))
            .chain([heading])
            .collect::<String>(),
    ));
    if arguments.output.json {
        say(format!("{whole:#}"));
    }
    Ok(decision.exit())
}

/// Runs each cell `repeat` times.
async fn run(batch: &Batch<'_>, cells: &[(&Cell, Prepared)], repeat: usize) -> Result<Shard> {
    let (mut work, mut steps) = (Vec::new(), Vec::new());
    for (cell, prepared) in cells {
        prepared.check_cluster().await.map_err(|error| cell.placed(error))?;
        work.extend(std::iter::repeat_n((cell.group.clone(), prepared.clone()), repeat));
        steps.extend(std::iter::repeat_n(cell.scenario.steps.len(), repeat));
    }
    let mut results = batch.run_unreported(work).await?;
    for (result, steps) in results.iter_mut().zip(steps) {
        if result.verdict == Verdict::Fail && result.problems.is_empty() {
            let problem = untaken_steps(result, steps).unwrap_or_else(|error| Some(error.to_string()));
            result.problems.extend(problem);
        }
    }
    Ok(Shard { path: batch.folder.clone(), results })
}

/// Says so if a failure ended the run before the last of its `steps`. The checks cannot show that if the steps that
/// were left are not checks themselves.
fn untaken_steps(result: &Judgement, steps: usize) -> Result<Option<String>> {
    let mut taken = 0;
    history::read(&result.evidence.join(history::FILE), |line| {
        taken += usize::from(matches!(line.event, Event::Step { .. }));
        Ok(())
    })?;
    Ok((taken < steps).then(|| format!("only {taken} of its {steps} steps were taken")))
}

/// Reads each summary once, however often it is named. Unless the output folder is itself one of the shards, an
/// earlier run's evidence is removed from it.
fn read_shards(batch: &Batch<'_>, paths: &[PathBuf]) -> Result<Vec<Shard>> {
    let (mut shards, mut met) = (Vec::new(), BTreeSet::new());
    for path in paths {
        let results = Summary::read(path)?.results;
        if met.insert(Summary::file(path).canonicalize().unwrap_or(path.clone())) {
            shards.push(Shard { path: path.clone(), results });
        }
    }
    let own = batch.folder.canonicalize().ok();
    if !met.iter().any(|summary| summary.parent() == own.as_deref()) {
        batch.clear()?;
    }
    Ok(shards)
}

fn lines<'a>(decision: &'a Decision, changes: &'a [String]) -> impl Iterator<Item = (&'static str, String)> + 'a {
    let labelled = |label, reasons: &'a [Reason]| reasons.iter().map(move |reason| (label, reason.to_string()));
    let changes = changes.iter().map(|change| ("changed", change.clone()));
    changes.chain(labelled("allowed", &decision.allowed)).chain(labelled("BLOCKS", &decision.blocks))
}

fn markdown(heading: &str, decision: &Decision, changes: &[String], results: &[Judgement]) -> String {
    let list: String =
        lines(decision, changes).map(|(label, line)| format!("- **{label}** {}\n", report::literal(&line))).collect();
    format!("## {heading}\n\n{list}\n{}", report::markdown(results))
}
