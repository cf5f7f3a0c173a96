//! `kwitness repro`: the affected and the fixed side of an upstream issue.

use super::{
    Exit,
    batch::{Batch, Output},
};
use crate::{
    Error, Judgement, Result, Scenario, Suite, Target, Verdict, file,
    run::{Prepared, Settings},
    scenario::{Repro, Side},
    text,
};
use std::path::Path;
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An issue from `kwitness list`, or a scenario file that has `repro`
    #[arg(value_name = "ISSUE|FILE")]
    issue: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

fn find(suite: &Suite, issue: &str) -> Result<(Scenario, Repro)> {
    let with_repro = |scenario: Scenario| scenario.repro.clone().map(|repro| (scenario, repro));
    if Path::new(issue).is_file() {
        return with_repro(Scenario::from_file(issue)?).ok_or_else(|| Error::input(format!("{issue} has no `repro`")));
    }
    let all: Vec<_> = suite.built_in()?.into_iter().filter_map(with_repro).collect();
    let unknown = || {
        Error::input(format!("kwitness has no reproduction called `{issue}`"))
            .hint(text::suggestion(issue, all.iter().map(|(_, repro)| &*repro.issue)))
    };
    all.iter().find(|(_, repro)| repro.issue == issue).cloned().ok_or_else(unknown)
}

/// The flags choose the affected side's versions. The fixed side keeps its own where the two differ.
async fn side(
    suite: &Suite,
    scenario: &Scenario,
    side: &Side,
    mut settings: Settings,
    overrides: bool,
) -> Result<Prepared> {
    let choose = |flag: &mut Option<String>, own: &Option<String>| {
        *flag = if overrides { own.clone().or(flag.take()) } else { flag.take().or(own.clone()) }
    };
    choose(&mut settings.cluster.kubernetes, &side.kubernetes);
    if scenario.product.is_none() || settings.target()? == Target::Upstream {
        choose(&mut settings.upstream.product_version, &side.product_version);
    }
    let origin = scenario.origin.as_ref().filter(|_| !side.parameters.is_empty());
    let scenario = origin.map_or(Ok(scenario.clone()), |origin| file::read(origin, &side.parameters))?;
    Prepared::new(suite, scenario, &settings).await
}

pub(super) async fn repro(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { issue, output, settings } = arguments;
    let (scenario, repro) = find(suite, &issue)?;
    let is_reference = scenario.product.is_some() && settings.target()? == Target::Reference;
    if !settings.defects.is_empty() {
        return Err(Error::input("`repro` chooses the switches itself").hint("use `kwitness run` with --defect"));
    }
    let switch = repro.defect.clone().unwrap_or(repro.issue.clone());
    let defects = if is_reference { vec![switch] } else { Vec::new() };
    let mut work = vec![(
        "affected".to_owned(),
        side(suite, &scenario, &repro.affected, Settings { defects, ..settings.clone() }, false).await?,
    )];
    if let Some(fixed) = repro.fixed.clone().or(is_reference.then(Side::default)) {
        work.push(("fixed".into(), side(suite, &scenario, &fixed, settings.clone(), true).await?));
        settings.check_builds(1 + usize::from(work[0].1.product_version() != work[1].1.product_version()))?;
    }
    for (_, prepared) in &mut work {
        if !repro.affected.parameters.is_empty()
            || repro.fixed.as_ref().is_some_and(|fixed| !fixed.parameters.is_empty())
        {
            prepared.again =
                text::pasteable(["kwitness", "repro", &issue].map(String::from).into_iter().chain(settings.flags()));
        }
    }

    let batch = Batch::new(&output, interrupt);
    let results = batch.run(work).await?;
    let (exit, conclusion) = conclude(&repro, &results, is_reference);
    batch.finish();
    batch.tell(text::inert(&conclusion));
    if is_reference {
        batch.tell(format!(
            "That was kwitness's own reference controller. For the real product, run:\n  {}",
            text::pasteable(["kwitness", "repro", &issue, "--target", "upstream"])
        ));
    }
    Ok(exit)
}

fn conclude(repro: &Repro, results: &[Judgement], is_reference: bool) -> (Exit, String) {
    let (issue, check) = (&repro.issue, &repro.check);
    let link = repro.link.as_ref().map(|link| format!(" ({link})")).unwrap_or_default();
    let shown = if is_reference { "shown on the reference" } else { "reproduced" };
    match (results[0].check(check), results.get(1).map(|fixed| fixed.verdict)) {
        _ if Exit::of(results) == Exit::BadInput => (Exit::BadInput, format!("{issue} could not be run.")),
        (Some(Verdict::Fail), Some(Verdict::Pass)) => (
            Exit::Pass,
            format!("{issue}{link} is {shown}: \"{check}\" fails on the affected side, and the fixed side passes."),
        ),
        (Some(Verdict::Fail), None) => {
            (Exit::Pass, format!("{issue}{link} is {shown}: \"{check}\" fails. No fixed side is known."))
        }
        (Some(Verdict::Pass), _) => {
            (Exit::Fail, format!("{issue} is not {shown}: \"{check}\" held on the affected side."))
        }
        (_, Some(Verdict::Fail)) => (Exit::Fail, format!("{issue} is not {shown}: the fixed side fails.")),
        _ => (Exit::Inconclusive, format!("{issue} is not {shown}: a side gave no clear answer.")),
    }
}
