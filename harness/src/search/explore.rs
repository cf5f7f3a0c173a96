//! `kwitness explore`: tries a fault at each of a controller's writes, and keeps those that make a check fail.

use super::points::{self, Point};
use crate::{
    Error, Judgement, Result, Scenario, Suite, Verdict,
    cli::{Batch, Exit, Output, say},
    error::Doing,
    fault::Workload,
    file,
    history::{self, Event},
    output,
    run::{Prepared, Settings},
    scenario::{Span, Step},
    secret, text,
};
use futures::{StreamExt, TryStreamExt, future, stream};
use serde::Serialize;
use serde_json::json;
use std::{
    num::NonZero,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// One scenario that passes, and whose checks take an honest error for a right answer
    #[arg(value_name = "NAME|FILE")]
    scenario: String,
    /// No new point is begun after so long
    #[arg(long, default_value = "10m", value_parser = |text: &str| Span::try_from(text.to_owned()))]
    budget: Span,
    /// Tries at most so many points, the same ones on any machine that has time for them
    #[arg(long, value_name = "N")]
    max_points: Option<NonZero<usize>>,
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

/// What the search came to.
#[derive(Default)]
struct Harvest {
    points: usize,
    tried: usize,
    unclear: usize,
    findings: Vec<Finding>,
    unconfirmed: Vec<String>,
}

impl Harvest {
    /// Finding nothing is a pass only if at least half of the points that were tried gave a clear answer.
    fn exit(&self) -> Exit {
        if !self.findings.is_empty() {
            Exit::Fail
        } else if self.tried == 0 || 2 * self.unclear > self.tried || !self.unconfirmed.is_empty() {
            Exit::Inconclusive
        } else {
            Exit::Pass
        }
    }
}

struct Search<'a> {
    suite: &'a Suite,
    settings: &'a Settings,
    batch: &'a Batch<'a>,
    /// Points and confirmations share the jobs.
    jobs: Semaphore,
}

pub(crate) async fn explore(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenario, budget, max_points, seed, output: flags, settings } = arguments;
    let (began, base, batch) = (Instant::now(), suite.choose_one(&scenario)?, Batch::new(&flags, interrupt));
    let jobs = Semaphore::new(batch.jobs());
    let search = Search { suite, settings: &settings, batch: &batch, jobs };
    let is_in_budget = |begun| began.elapsed() <= budget.0 && max_points.is_none_or(|most| begun < most.get());
    let harvest = search.all(&base, seed, is_in_budget).await;
    if !batch.results().is_empty() {
        batch.report()?;
    }
    let harvest = harvest?;
    let Harvest { points, tried, unclear, findings, unconfirmed } = &harvest;

    let whole = json!({"format": 1, "seed": seed, "points": points, "tried": tried, "inconclusive": unclear, "findings": findings, "unconfirmed": unconfirmed});
    output::write(&batch.folder.join("explore.json"), &format!("{whole:#}\n"))?;
    batch.tell_where();
    batch.tell(format!(
        "Tried {tried} of {points} points; {unclear} gave no clear answer, and {} failed once but not again.",
        unconfirmed.len()
    ));
    for Finding { check, fault, file, duplicates, .. } in findings {
        let again = text::pasteable(
            ["kwitness".into(), "run".into(), file.display().to_string()].into_iter().chain(settings.flags()),
        );
        batch.tell(text::inert(&format!(
            "FOUND \"{check}\" fails after: {fault} (and {} like it)\n  {again}",
            duplicates.len()
        )));
    }
    if flags.json {
        say(format!("{whole:#}"));
    }
    Ok(harvest.exit())
}

/// Removes the numbered scenario files of an earlier search in `folder`, which would pass for this one's.
fn remove_earlier_files(folder: &Path, base: &Scenario) {
    let searched = base.origin.as_ref().and_then(|origin| origin.path().canonicalize().ok());
    for stem in ["finding", "points/point"] {
        let files = (1..).map(|number: u64| folder.join(format!("{stem}-{number}.yaml")));
        for file in files.take_while(|file| file.is_file()).filter(|file| file.canonicalize().ok() != searched) {
            let _ = std::fs::remove_file(file);
        }
    }
}

fn with_fault(base: &Scenario, point: &Point) -> Result<Scenario> {
    let mut scenario = Scenario { repro: None, fail_fast: true, ..base.clone() };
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
        Ok(self.suite.prepare_all(vec![scenario.clone()], self.settings).await?.remove(0))
    }

    /// Writes a scenario in the output folder and reads it back, so that what runs is what others can run again.
    fn saved(&self, name: &str, scenario: &Scenario) -> Result<(PathBuf, Scenario)> {
        let (path, text) = (self.batch.folder.join(name), file::write(scenario)?);
        output::write(&path, &text)?;
        let read = Scenario::from_file(&path)?;
        // The file then has placeholders, and the run needs the real values.
        let has_secrets = secret::hide_document(&text, "yaml") != text;
        Ok((path, if has_secrets { Scenario { origin: read.origin, ..scenario.clone() } } else { read }))
    }

    async fn run(&self, group: &str, scenario: &Scenario) -> Result<Judgement> {
        let _job = self.jobs.acquire().await;
        self.batch.run_one(group, &self.prepare(scenario).await?).await
    }

    async fn learn(&self, base: &Scenario, seed: u64) -> Result<Vec<Point>> {
        let trace = vec![Workload { kind: None, name: "*".into(), namespace: None }];
        let was_searched = self.batch.folder.join("learn").is_dir();
        let first = self.run("learn", &Scenario { trace, ..base.clone() }).await?;
        if was_searched {
            remove_earlier_files(&self.batch.folder, base);
        }
        if first.verdict != Verdict::Pass {
            return Err(Error::setup("the scenario does not pass with no fault, so there is nothing to learn from it"));
        }
        let points = points::learn(&first.evidence, seed)?;
        if points.is_empty() {
            return Err(Error::setup("no controller made a request")
                .hint("the scenario must install its controller with `install` or `product`"));
        }
        Ok(points)
    }

    /// Further points are tried while a failure is followed up. Failures are followed up one at a time, so that a
    /// duplicate is known for one.
    async fn all(&self, base: &Scenario, seed: u64, is_in_budget: impl Fn(usize) -> bool) -> Result<Harvest> {
        let points = self.learn(base, seed).await?;
        let (sender, mut outcomes) = mpsc::unbounded_channel();
        let trying = stream::iter(points.iter().enumerate())
            .take_while(|(begun, _)| future::ready(is_in_budget(*begun) && !self.batch.is_interrupted()))
            .map(async |(index, point)| {
                let scenario = self.saved(&format!("points/point-{}.yaml", index + 1), &with_fault(base, point)?)?.1;
                self.run("points", &scenario).await.map(|result| (point, scenario, result))
            })
            .buffer_unordered(self.batch.jobs())
            .try_for_each(move |outcome| {
                let _ = sender.send(outcome);
                future::ok(())
            });
        let mut harvest = Harvest { points: points.len(), ..Harvest::default() };
        let following = async {
            while let Some((point, scenario, result)) = outcomes.recv().await {
                harvest.tried += 1;
                harvest.unclear += usize::from(!matches!(result.verdict, Verdict::Pass | Verdict::Fail));
                self.follow_up(&mut harvest, point, &scenario, &result).await?;
            }
            Ok(())
        };
        // The channel closes when `trying` is dropped, which `try_join` does as soon as it is done.
        future::try_join(trying, following).await?;
        Ok(harvest)
    }

    /// Whether two runs both fail the check.
    async fn confirms(&self, replay: &Scenario, check: &str) -> Result<bool> {
        let runs = future::try_join_all([0, 1].map(|_| self.run("confirm", replay))).await?;
        Ok(runs.iter().all(|run| run.check(check) == Some(Verdict::Fail)))
    }

    async fn follow_up(
        &self,
        harvest: &mut Harvest,
        point: &Point,
        scenario: &Scenario,
        result: &Judgement,
    ) -> Result<()> {
        let failed = result.checks.iter().filter(|check| check.verdict == Verdict::Fail);
        let Some((check, proof)) = failed
            .filter_map(|check| Some((&check.name, check.finding.as_ref()?)))
            .min_by_key(|(_, proof)| proof.moments.proved)
        else {
            return Ok(());
        };
        let fault = scenario.steps[0].describe();
        if let Some(known) =
            harvest.findings.iter_mut().find(|known| known.check == *check && known.site == point.site())
        {
            known.duplicates.push(fault);
            return Ok(());
        }
        let name = format!("finding-{}.yaml", harvest.findings.len() + 1);
        for candidate in [shrunk(scenario, result, check, proof.moments.proved)?, scenario.clone()] {
            let summary = format!("\"{check}\" fails after: {fault}");
            let (file, replay) = self.saved(&name, &Scenario { summary, ..candidate })?;
            if proof.fault.is_some() && self.prepare(&replay).await.is_ok() && self.confirms(&replay, check).await? {
                harvest.findings.push(Finding {
                    check: check.clone(),
                    fault,
                    file,
                    duplicates: Vec::new(),
                    site: point.site(),
                });
                return Ok(());
            }
        }
        harvest.unconfirmed.push(format!("\"{check}\" after: {fault}"));
        std::fs::remove_file(self.batch.folder.join(&name)).doing(format!("remove {name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;

    #[rstest]
    #[case(0, 0, Exit::Inconclusive)]
    #[case(10, 9, Exit::Inconclusive)]
    #[case(3, 2, Exit::Inconclusive)]
    #[case(10, 5, Exit::Pass)]
    #[case(1, 0, Exit::Pass)]
    fn mostly_unclear_points_are_no_pass(#[case] tried: usize, #[case] unclear: usize, #[case] exit: Exit) {
        assert_eq!(Harvest { tried, unclear, ..Harvest::default() }.exit(), exit);
    }
}
