//! `kwitness gate`: runs what a gate file lists, and decides whether a release may ship.

mod decide;
mod file;

use crate::{
    Error, Judgement, Result, Suite,
    cli::{Batch, Exit, Output, say},
    cluster,
    error::Doing,
    report::{self, Summary},
    text,
};
use decide::{Decision, Reason};
use file::Gate;
use serde_json::json;
use std::{num::NonZero, path::PathBuf};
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
    /// Runs each scenario this many times; a flaky one blocks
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
    let gate = Gate::read(&arguments.file, suite, &arguments.cluster)?;
    let baseline = arguments.baseline.as_deref().map(Summary::read).transpose()?;
    let (part, parts) = arguments.shard.unwrap_or((1, 1));
    let cells: Vec<_> = gate.cells.iter().skip(part - 1).step_by(parts).collect();
    if cells.is_empty() {
        return Err(Error::input(format!("the gate has {} runs, too few for {parts} shards", gate.cells.len())));
    }
    let batch = Batch::new(&arguments.output, interrupt);
    if arguments.merge.is_empty() {
        let mut work = Vec::new();
        for cell in &cells {
            work.extend(std::iter::repeat_n((cell.group.clone(), cell.prepare(suite).await?), arguments.repeat.get()));
        }
        batch.run(work).await?;
    } else {
        let shards = arguments.merge.iter().map(|path| Summary::read(path)).collect::<Result<Vec<_>>>()?;
        batch.adopt(shards.into_iter().flat_map(|shard| shard.results))?;
    }

    let results = batch.results();
    let decision =
        decide::decide(&gate, &cells, &results, jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date());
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
        std::fs::write(batch.folder.join(name), text).doing(format!("write {name}"))?;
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
