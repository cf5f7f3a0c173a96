//! `kwitness list`.

use super::{Exit, say};
use crate::{Result, Suite};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn list(suite: &Suite, arguments: &Arguments) -> Result<Exit> {
    let all = suite.built_in()?;
    let scenarios: Vec<_> =
        all.iter().map(|one| json!({"name": one.name, "summary": one.summary, "product": one.product})).collect();
    let issue = |one: &crate::Scenario| {
        let repro = one.repro.as_ref()?;
        let (name, link, check, affected, fixed) =
            (&repro.issue, &repro.link, &repro.check, &repro.affected, &repro.fixed);
        Some(
            json!({"name": name, "scenario": one.name, "link": link, "check": check, "affected": affected, "fixed": fixed}),
        )
    };
    let issues: Vec<_> = all.iter().filter_map(issue).collect();
    let defects: Vec<_> = suite.defects().iter().map(|defect| json!(defect)).collect();
    if arguments.json {
        say(format!("{:#}", json!({"scenarios": scenarios, "issues": issues, "defects": defects})));
        return Ok(Exit::Pass);
    }
    let table = |heading: &str, rows: &[Value], column: &str| {
        let text = |row: &Value, key: &str| row[key].as_str().unwrap_or_default().to_owned();
        let width = rows.iter().map(|row| text(row, "name").len()).max()?;
        let lines = rows.iter().map(|row| format!("  {:width$}  {}\n", text(row, "name"), text(row, column)));
        Some(format!("{heading}\n{}", lines.collect::<String>()))
    };
    let tables = [
        table("Scenarios, for `kwitness run`:", &scenarios, "summary"),
        table("Upstream issues, for `kwitness repro`:", &issues, "scenario"),
        table("Defect switches of the references, for `--defect`:", &defects, "summary"),
    ];
    say(tables.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    Ok(Exit::Pass)
}
