//! `kwitness matrix`.

use super::versions::{Versions, at};
use crate::{
    Error, Judgement, Result, Suite,
    cli::{Batch, Exit, Output, steadiness},
    report::literal,
    run::Settings,
};
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Scenarios, as `run` takes them
    #[arg(value_name = "NAME|PREFIX|FILE|DIR", required = true)]
    scenarios: Vec<String>,
    #[command(flatten)]
    versions: Versions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

fn each(listed: &[String]) -> Vec<Option<&String>> {
    if listed.is_empty() { vec![None] } else { listed.iter().map(Some).collect() }
}

pub(crate) async fn matrix(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenarios, versions, output, settings } = arguments;
    let kubernetes = versions.kubernetes()?;
    if kubernetes.is_empty() && versions.product_versions.is_empty() {
        return Err(Error::input("a matrix needs --product-versions or --kubernetes-versions"));
    }
    settings.check_builds(versions.product_versions.len())?;
    let (mut work, mut columns) = (Vec::new(), Vec::new());
    for product in each(&versions.product_versions) {
        for (group, settings) in each(&kubernetes).into_iter().map(|kubernetes| at(&settings, product, kubernetes)) {
            let prepared = suite.prepare(&scenarios, &settings).await?;
            work.extend(
                prepared.into_iter().flat_map(|one| std::iter::repeat_n((group.clone(), one), versions.repeat.get())),
            );
            columns.push(group.replace('/', " on ").replace("kubernetes-", "Kubernetes "));
        }
    }
    let batch = Batch::new(&output, interrupt);
    let results = batch.run(work).await?;
    batch.tell(table(&columns, &results, versions.repeat.get()));
    batch.finish();
    Ok(Exit::of(&results))
}

/// A Markdown table that also reads well as it is. `results` are by column, then scenario, then repetition.
fn table(columns: &[String], results: &[Judgement], repeat: usize) -> String {
    let cells: Vec<_> = results.chunks(repeat).collect();
    let scenarios = cells.len() / columns.len();
    let shown = |runs: &&[Judgement]| if repeat > 1 { steadiness(runs) } else { runs[0].verdict.to_string() };
    let row = |index: usize| {
        [literal(&cells[index][0].scenario)]
            .into_iter()
            .chain(cells.iter().skip(index).step_by(scenarios).map(shown))
            .collect()
    };
    let heading = ["Scenario".into()].into_iter().chain(columns.iter().map(|column| literal(column))).collect();
    let mut rows: Vec<Vec<String>> = [heading].into_iter().chain((0..scenarios).map(row)).collect();
    let widths: Vec<_> =
        (0..=columns.len()).map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or_default()).collect();
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict::{Fail, Pass};

    #[test]
    fn a_cell_that_both_passed_and_failed_is_flaky() {
        let runs = [Pass, Pass, Pass, Fail].map(|verdict| Judgement {
            scenario: "a|b".into(),
            verdict,
            ..Judgement::default()
        });
        let expected = "| Scenario | 1              | 2                     |\n\
                        | -------- | -------------- | --------------------- |\n\
                        | a&#124;b | steady: 2 pass | flaky: 1 pass, 1 fail |\n";
        assert_eq!(table(&["1".into(), "2".into()], &runs, 2), expected);
    }
}
