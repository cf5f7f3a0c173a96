//! `kwitness explore`: tries a fault at each of a controller's writes, and keeps those that make a check fail.

use super::points::{self, Point};
use crate::{
    Error, Judgement, Result, Scenario, Suite, Verdict,
    cli::{Batch, Exit, Output, say},
    error::Doing,
    fault::Workload,
    file,
    history::{self, Event},
    run::{Prepared, Settings},
    scenario::{Span, Step},
    text,
};
use serde::Serialize;
use serde_json::json;
use std::{
    path::PathBuf,
    time::{Duration, Instant},
};
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// One scenario that passes, and whose checks take an honest error for a right answer
    #[arg(value_name = "NAME|FILE")]
    scenario: String,
    /// No new point is begun after so long
    #[arg(long, default_value = "10m", value_parser = |text: &str| Span::try_from(text.to_owned()))]
    budget: Span,
    /// Orders the points
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

/// A failure that came again in two further runs.
#[derive(Serialize)]
struct Finding {
    check: String,
    fault: String,
    /// The scenario file that replays it.
    file: PathBuf,
    /// Other faults that failed the same check at the same site.
    duplicates: Vec<String>,
    #[serde(skip)]
    site: String,
}

struct Search<'a> {
    suite: &'a Suite,
    settings: Settings,
    base: Scenario,
    batch: Batch<'a>,
    findings: Vec<Finding>,
    unconfirmed: Vec<String>,
}

pub(crate) async fn explore(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenario, budget, seed, output, settings } = arguments;
    let (began, base, batch) = (Instant::now(), suite.choose_one(&scenario)?, Batch::new(&output, interrupt));
    let mut search = Search { suite, settings, base, batch, findings: Vec::new(), unconfirmed: Vec::new() };
    let traced =
        Scenario { trace: vec![Workload { kind: None, name: "*".into(), namespace: None }], ..search.base.clone() };
    let first = search.run("learn", &[traced]).await?.remove(0);
    if first.verdict != Verdict::Pass {
        return Err(Error::setup("the scenario does not pass with no fault, so there is nothing to learn from it"));
    }
    let points = points::learn(&first.evidence, seed)?;
    if points.is_empty() {
        return Err(Error::setup("no controller made a request")
            .hint("the scenario must install its controller with `install` or `product`"));
    }

    let (mut tried, mut unclear) = (0, 0);
    for round in points.chunks(search.batch.jobs()) {
        if began.elapsed() > budget.0 || search.batch.is_interrupted() {
            break;
        }
        let scenarios = round.iter().map(|point| with_fault(&search.base, point)).collect::<Result<Vec<_>>>()?;
        for ((point, scenario), result) in round.iter().zip(&scenarios).zip(search.run("points", &scenarios).await?) {
            (tried, unclear) = (tried + 1, unclear + usize::from(result.verdict == Verdict::Inconclusive));
            search.follow_up(point, scenario, &result).await?;
        }
    }

    let Search { batch, findings, unconfirmed, settings, .. } = search;
    let whole = json!({"format": 1, "seed": seed, "points": points.len(), "tried": tried, "inconclusive": unclear, "findings": findings, "unconfirmed": unconfirmed});
    std::fs::write(batch.folder.join("explore.json"), format!("{whole:#}\n")).doing("write explore.json")?;
    batch.tell_where();
    batch.tell(format!(
        "Tried {tried} of {} points; {unclear} gave no clear answer, and {} failed once but not again.",
        points.len(),
        unconfirmed.len()
    ));
    for Finding { check, fault, file, duplicates, .. } in &findings {
        let again = text::pasteable(
            ["kwitness".into(), "run".into(), file.display().to_string()].into_iter().chain(settings.flags()),
        );
        batch.tell(text::inert(&format!(
            "FOUND \"{check}\" fails after: {fault} (and {} like it)\n  {again}",
            duplicates.len()
        )));
    }
    if output.json {
        say(format!("{whole:#}"));
    }
    Ok(match (findings.len(), unconfirmed.len()) {
        (0, 0) if tried > unclear => Exit::Pass,
        (0, _) => Exit::Inconclusive,
        _ => Exit::Fail,
    })
}

fn with_fault(base: &Scenario, point: &Point) -> Result<Scenario> {
    let mut scenario = Scenario { repro: None, ..base.clone() };
    scenario.steps.insert(0, Step::fault(point.fault())?.within(Duration::from_secs(30)));
    Ok(scenario)
}

/// `scenario` with no check but the failed one and its controls, and no step that began after the proof.
fn shrunk(scenario: &Scenario, result: &Judgement, failed: &str, proved: history::Time) -> Result<Scenario> {
    let (mut scenario, mut needed) = (scenario.clone(), 0);
    history::read(&result.evidence.join(history::FILE), |line| {
        needed += usize::from(matches!(line.event, Event::Step { .. }) && line.t < proved);
        Ok(())
    })?;
    scenario.steps.truncate(needed);
    let has = |step: &Option<String>| scenario.steps.iter().any(|kept| kept.name == *step);
    scenario.checks.retain(|check| check.name == failed || check.control_for.iter().any(|name| name == failed));
    for check in &mut scenario.checks {
        check.control_for.retain(|name| name == failed);
        check.to = check.to.clone().filter(|_| has(&check.to));
    }
    Ok(scenario)
}

impl Search<'_> {
    async fn prepare(&self, scenario: &Scenario) -> Result<Prepared> {
        Ok(self.suite.prepare_all(vec![scenario.clone()], &self.settings).await?.remove(0))
    }

    async fn run(&mut self, group: &str, scenarios: &[Scenario]) -> Result<Vec<Judgement>> {
        let mut work = Vec::new();
        for scenario in scenarios {
            work.push((group.into(), self.prepare(scenario).await?));
        }
        self.batch.run(work).await
    }

    async fn follow_up(&mut self, point: &Point, scenario: &Scenario, result: &Judgement) -> Result<()> {
        let failed = result.checks.iter().filter(|check| check.verdict == Verdict::Fail);
        let Some((check, proof)) = failed
            .filter_map(|check| Some((&check.name, check.finding.as_ref()?)))
            .min_by_key(|(_, proof)| proof.moments.proved)
        else {
            return Ok(());
        };
        let fault = scenario.steps[0].describe();
        if let Some(known) = self.findings.iter_mut().find(|known| known.check == *check && known.site == point.site())
        {
            known.duplicates.push(fault);
            return Ok(());
        }
        let path = self.batch.folder.join(format!("finding-{}.yaml", self.findings.len() + 1));
        for candidate in [shrunk(scenario, result, check, proof.moments.proved)?, scenario.clone()] {
            // It is the file that is confirmed, since that is what others will run.
            let summary = format!("\"{check}\" fails after: {fault}");
            std::fs::write(&path, file::write(&Scenario { summary, ..candidate })?)
                .doing(format!("write {}", path.display()))?;
            let replay = Scenario::from_file(&path)?;
            if proof.fault.is_some()
                && self.prepare(&replay).await.is_ok()
                && self
                    .run("confirm", &[replay.clone(), replay])
                    .await?
                    .iter()
                    .all(|run| run.check(check) == Some(Verdict::Fail))
            {
                self.findings.push(Finding {
                    check: check.clone(),
                    fault,
                    file: path,
                    duplicates: Vec::new(),
                    site: point.site(),
                });
                return Ok(());
            }
        }
        self.unconfirmed.push(format!("\"{check}\" after: {fault}"));
        std::fs::remove_file(&path).doing(format!("remove {}", path.display()))
    }
}
