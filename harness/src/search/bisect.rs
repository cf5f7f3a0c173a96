//! `kwitness bisect`.

use super::versions::{Versions, at};
use crate::{
    Error, Judgement, Result, Suite, Verdict,
    cli::{Batch, Exit, Output, say},
    run::Settings,
    text,
};
use serde_json::json;
use std::collections::BTreeMap;
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// One scenario
    #[arg(value_name = "NAME|FILE")]
    scenario: String,
    /// Goes by this check alone, rather than by the scenario's verdict
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
    #[command(flatten)]
    versions: Versions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Debug, PartialEq)]
enum Next {
    Try(usize),
    /// The verdict changes after the first and no later than the second. All between gave no clear answer.
    Between(usize, usize),
    NoChange,
}

/// `passed` holds, by index, whether each tried version passed, or nothing if it gave no clear answer.
fn next(count: usize, passed: &BTreeMap<usize, Option<bool>>) -> Next {
    let is_usable = |index: &usize| passed.get(index) != Some(&None);
    let ends = [(0..count).find(is_usable), (0..count).rfind(is_usable)];
    if let Some(untried) = ends.into_iter().flatten().find(|end| !passed.contains_key(end)) {
        return Next::Try(untried);
    }
    let clear: Vec<_> = passed.iter().filter_map(|(index, passed)| Some((*index, (*passed)?))).collect();
    let Some(&[(low, _), (high, _)]) = clear.windows(2).find(|pair| pair[0].1 != pair[1].1) else {
        return Next::NoChange;
    };
    (low + 1..high)
        .filter(is_usable)
        .min_by_key(|index| (2 * index).abs_diff(low + high))
        .map_or(Next::Between(low, high), Next::Try)
}

fn passed(runs: &[Judgement], check: Option<&str>) -> Option<bool> {
    let all = |verdict| runs.iter().all(|run| check.map_or(Some(run.verdict), |name| run.check(name)) == Some(verdict));
    [true, false].into_iter().find(|passed| all(if *passed { Verdict::Pass } else { Verdict::Fail }))
}

pub(crate) async fn bisect(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenario, check, versions, output, settings } = arguments;
    let kubernetes = versions.kubernetes()?;
    let (listed, candidates): (_, Vec<_>) = match (&versions.product_versions[..], &kubernetes[..]) {
        (listed @ [_, _, ..], []) => {
            (listed, listed.iter().map(|version| at(&settings, Some(version), None)).collect())
        }
        ([], listed @ [_, _, ..]) => {
            (listed, listed.iter().map(|version| at(&settings, None, Some(version))).collect())
        }
        _ => {
            return Err(Error::input(
                "bisect needs two or more versions, in one of --product-versions and --kubernetes-versions",
            ));
        }
    };
    settings.check_builds(versions.product_versions.len())?;
    let (scenario, mut prepared) = (suite.choose_one(&scenario)?, Vec::new());
    if let Some(name) = check.as_ref().filter(|name| !scenario.check_names().contains(name)) {
        let hint = text::suggestion(name, scenario.check_names().iter().map(String::as_str));
        return Err(Error::input(format!("the scenario has no check called `{name}`")).hint(hint));
    }
    for (group, settings) in candidates {
        let one = suite.prepare_all(vec![scenario.clone()], &settings).await?.remove(0);
        one.check_cluster().await?;
        prepared.push((group, one));
    }

    let (batch, mut tried) = (Batch::new(&output, interrupt), BTreeMap::new());
    let found = loop {
        match next(listed.len(), &tried) {
            Next::Try(index) if !batch.is_interrupted() => {
                tried.insert(
                    index,
                    passed(&batch.run(vec![prepared[index].clone(); versions.repeat.get()]).await?, check.as_deref()),
                );
            }
            Next::Between(low, high) => break Some((low, high)),
            _ => break None,
        }
    };
    batch.tell_where();
    let change = found.map(|(_, high)| if tried[&high] == Some(true) { "fixed" } else { "bad" });
    batch.tell(text::inert(&match found.zip(change) {
        Some(((low, high), change)) if low + 1 == high => {
            format!("The first {change} version is {}; {} comes before it.", listed[high], listed[low])
        }
        Some(((low, high), change)) => format!(
            "The first {change} version is one of {}; all but the last gave no clear answer.",
            listed[low + 1..=high].join(", ")
        ),
        None => {
            "There is no boundary to find: the oldest and the newest version with a clear answer do not differ.".into()
        }
    }));
    if output.json {
        let tried: BTreeMap<_, _> = tried.iter().map(|(index, passed)| (&listed[*index], passed)).collect();
        let (before, first) = (found.map(|(low, _)| &listed[low]), found.map(|(low, high)| &listed[low + 1..=high]));
        say(format!(
            "{:#}",
            json!({"format": 1, "change": change, "before": before, "firstIsOneOf": first, "passed": tried})
        ));
    }
    Ok(if found.is_some() { Exit::Pass } else { Exit::Inconclusive })
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;

    #[rstest]
    #[case("FFFFFFFFFFPPPPPP", Next::Between(9, 10), 6)]
    #[case("PF", Next::Between(0, 1), 2)]
    #[case("?PP?PFF?", Next::Between(4, 5), 7)]
    #[case("FF??PP", Next::Between(1, 4), 6)]
    #[case("PFP", Next::NoChange, 2)]
    #[case("???", Next::NoChange, 3)]
    fn finds_the_boundary_around_unclear_versions(#[case] truth: &str, #[case] expected: Next, #[case] runs: usize) {
        let mut tried = BTreeMap::new();
        while let Next::Try(index) = next(truth.len(), &tried) {
            let verdict = truth.as_bytes()[index];
            assert_eq!(tried.insert(index, (verdict != b'?').then_some(verdict == b'P')), None);
        }
        assert_eq!((next(truth.len(), &tried), tried.len()), (expected, runs));
    }
}
