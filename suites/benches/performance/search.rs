//! What `explore` finds when it is given a scenario with no fault in it.

use crate::{
    rig::{Rig, fails, printed, results},
    row,
};
use anyhow::{Context, Result};
use serde_json::Value;

const BUDGET: &str = "3m";
const REPLAYS: usize = 5;
/// A scenario, and the switch that is on, if any.
const CASES: [(&str, Option<&str>); 5] = [
    ("securecodebox/scan", Some("securecodebox-hook-lost")),
    ("securecodebox/scan", Some("securecodebox-no-adoption")),
    ("kubescape/scan", Some("kubescape-no-recovery")),
    ("securecodebox/scan", None),
    ("kubescape/scan", None),
];

/// How many of the replays fail the finding's check.
fn replay(rig: &Rig, finding: &Value, flag: &str) -> Result<usize> {
    let file = finding["file"].as_str().context("a finding has a file")?;
    let mut run = rig.kwitness(&format!("run --repeat {REPLAYS}{flag}"));
    let results = results(run.arg(file).env("KWITNESS_OUT", format!("{file}.replays")))?;
    Ok(results.iter().filter(|result| fails(result, &finding["check"])).count())
}

pub(crate) fn run() -> Result<()> {
    for (scenario, switch) in CASES {
        let (rig, flag) = (Rig::new()?, switch.map(|switch| format!(" --defect {switch}")).unwrap_or_default());
        let report = printed(&mut rig.kwitness(&format!("explore {scenario} --budget {BUDGET}{flag}")))?;
        let findings = report["findings"].as_array().context("no findings")?;
        let repeated = findings.iter().map(|finding| replay(&rig, finding, &flag)).sum::<Result<usize>>()?;
        let (found, wanted) = (findings.len(), findings.len() * REPLAYS);
        let unconfirmed = report["unconfirmed"].as_array().map_or(0, Vec::len);
        let measured = format!(
            "{found} found and {unconfirmed} unconfirmed in {} of {} points ({} unclear); {repeated} of {wanted} replays fail",
            report["tried"], report["points"], report["inconclusive"]
        );
        let (target, is_met) = match switch {
            Some(_) => ("found, and every replay fails", found > 0 && repeated == wanted),
            None => ("nothing", found + unconfirmed == 0 && report["tried"] != report["inconclusive"]),
        };
        row(&format!("Exploring `{scenario}` with {}", switch.unwrap_or("no switch")), &measured, target, Some(is_met));
        if !is_met || report["inconclusive"] != 0 {
            eprintln!("see {}", rig.path("out").display());
            rig.keep();
        }
    }
    Ok(())
}
