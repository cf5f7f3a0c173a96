//! `kwitness run`, and the running of many scenarios that other commands share.

use super::{
    Exit,
    out_folder::{self, OutFolder},
    say,
};
use crate::{
    Judgement, Result, Suite, Verdict, progress,
    report::{self, Summary},
    run::{self, Prepared, Settings},
    text,
};
use futures::StreamExt;
use std::{
    collections::BTreeMap,
    num::NonZero,
    path::PathBuf,
    sync::{Mutex, MutexGuard},
};
use tokio_util::sync::CancellationToken;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Built-in scenarios by name or prefix, scenario files, and folders of them; by default, those of the built-in products
    #[arg(value_name = "NAME|PREFIX|FILE|DIR")]
    scenarios: Vec<String>,
    /// Runs each scenario this many times, to tell steady from flaky
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

/// Where results go, and how many scenarios run at once.
#[derive(Clone, clap::Args)]
pub(crate) struct Output {
    /// The folder for reports and evidence; by default a new one in kwitness-out
    #[arg(long, env = "KWITNESS_OUT", value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many scenarios run at once; by default two for each core, up to 4
    #[arg(long, env = "KWITNESS_JOBS", value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Prints JSON on standard output, and all else on standard error
    #[arg(long)]
    pub json: bool,
}

/// Runs scenarios into one folder.
pub(crate) struct Batch<'a> {
    pub folder: PathBuf,
    output: Output,
    interrupt: &'a CancellationToken,
    /// The folder of each run, in the order in which they were given, and its result once it has one.
    runs: Mutex<Vec<(PathBuf, Option<Judgement>)>>,
    /// Set by the first run. Until then, what an earlier command left in the folder is untouched.
    out_folder: Mutex<Option<OutFolder>>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(output: &Output, interrupt: &'a CancellationToken) -> Self {
        let stamp = || {
            let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
            format!("{}/{now}-{}", out_folder::DEFAULT_PARENT, std::process::id()).into()
        };
        Self {
            folder: output.out.clone().unwrap_or_else(stamp),
            output: output.clone(),
            interrupt,
            runs: Mutex::default(),
            out_folder: Mutex::default(),
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    /// How many scenarios run at once.
    pub(crate) fn jobs(&self) -> usize {
        // A scenario spends most of its time waiting.
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.output.jobs.map_or((2 * cores).min(4), NonZero::get)
    }

    /// Prints text for people.
    pub(crate) fn tell(&self, text: impl std::fmt::Display) {
        if self.output.json { progress::above(|| crate::output::warn(text)) } else { say(text) }
    }

    fn runs(&self) -> MutexGuard<'_, Vec<(PathBuf, Option<Judgement>)>> {
        self.runs.lock().expect("no holder panics")
    }

    /// All so far, in the order in which they were given.
    pub(crate) fn results(&self) -> Vec<Judgement> {
        self.runs().iter().filter_map(|(_, result)| result.clone()).collect()
    }

    /// Gives each run a folder of its own below its group's, and gives the first run's index.
    fn enter<'w>(&self, work: impl IntoIterator<Item = (&'w str, &'w Prepared)>) -> Result<usize> {
        let (mut runs, mut slot) = (self.runs(), self.out_folder.lock().expect("no holder panics"));
        let out_folder = match &mut *slot {
            Some(out_folder) => out_folder,
            None => slot.insert(OutFolder::cleared(&self.folder)?),
        };
        let first = runs.len();
        for (group, prepared) in work {
            runs.push((out_folder.enter(group, &prepared.scenario.name)?, None));
        }
        out_folder.save().map(|()| first)
    }

    /// Removes an earlier gate's or search's conclusion, so that none is left if this command ends with an error.
    pub(crate) fn remove_conclusions(&self) {
        out_folder::remove_conclusions(&self.folder);
    }

    /// Removes what an earlier command left in the folder, for a command that runs nothing itself.
    pub(crate) fn clear(&self) -> Result<()> {
        OutFolder::cleared(&self.folder).map(drop)
    }

    async fn run_at(&self, index: usize, group: &str, prepared: &Prepared) -> Judgement {
        let folder = self.runs()[index].0.clone();
        let label = folder.strip_prefix(&self.folder).unwrap_or(&folder).display().to_string();
        let (prepared, interrupt) = (prepared.clone(), self.interrupt.clone());
        let run = progress::labelled(label, async move { run::run(&prepared, &folder, &interrupt).await });
        let result = tokio::spawn(run).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.tell(report::account(&result, !self.output.json && console::colors_enabled()));
        self.runs()[index].1.insert(Judgement { group: group.into(), ..result }).clone()
    }

    /// Runs one scenario at once and tells its result. It writes no report.
    pub(crate) async fn run_one(&self, group: &str, prepared: &Prepared) -> Result<Judgement> {
        prepared.check_cluster().await?;
        let index = self.enter([(group, prepared)])?;
        Ok(self.run_at(index, group, prepared).await)
    }

    /// Runs each scenario, tells each result as it comes, and writes the reports.
    pub(crate) async fn run(&self, work: Vec<(String, Prepared)>) -> Result<Vec<Judgement>> {
        let results = self.run_unreported(work).await?;
        self.report().map(|()| results)
    }

    /// As [`Self::run`], but writes no report. The results are in the order of `work`.
    pub(crate) async fn run_unreported(&self, work: Vec<(String, Prepared)>) -> Result<Vec<Judgement>> {
        for (_, prepared) in &work {
            prepared.check_cluster().await?;
        }
        let first = self.enter(work.iter().map(|(group, one)| (group.as_str(), one)))?;
        let mut entered: Vec<_> = (first..).zip(&work).map(|(index, (group, one))| (index, group, one)).collect();
        // Scenarios that can use the same cluster follow each other.
        entered.sort_by_cached_key(|(_, _, one)| format!("{:?} {:?}", one.settings.cluster.kubernetes, one.shape()));
        let one =
            async |(index, group, one): (usize, &String, &Prepared)| (index, self.run_at(index, group, one).await);
        let results: BTreeMap<_, _> =
            futures::stream::iter(entered).map(one).buffer_unordered(self.jobs()).collect().await;
        Ok(results.into_values().collect())
    }

    /// Takes `results` in place of all so far, and writes the reports.
    pub(crate) fn report_as(&self, results: &[Judgement]) -> Result<()> {
        *self.runs() = results.iter().map(|result| (result.evidence.clone(), Some(result.clone()))).collect();
        self.report()
    }

    /// Writes the reports of all results so far.
    pub(crate) fn report(&self) -> Result<()> {
        report::write(&self.folder, &self.results())
    }

    /// Counts the verdicts and says where the reports are.
    pub(crate) fn tell_where(&self) {
        let page = text::inert(&self.folder.join("report.html").display().to_string());
        self.tell(format!("{}; see {page}", report::tally(&self.results())));
    }

    /// As [`Self::tell_where`], and prints the summary if JSON was asked for.
    pub(crate) fn finish(&self) {
        self.tell_where();
        if self.output.json {
            say(Summary::of(&self.results(), &self.folder).json());
        }
    }
}

/// Whether repeated runs both passed and failed.
pub(crate) fn is_flaky(runs: &[Judgement]) -> bool {
    [Verdict::Pass, Verdict::Fail].iter().all(|verdict| runs.iter().any(|run| run.verdict == *verdict))
}

/// Such as `flaky: 4 pass, 1 fail`.
pub(crate) fn steadiness(runs: &[Judgement]) -> String {
    let is_steady = runs.iter().all(|run| run.verdict == runs[0].verdict);
    let word = if is_steady {
        "steady"
    } else if is_flaky(runs) {
        "flaky"
    } else {
        "unsteady"
    };
    format!("{word}: {}", report::tally(runs))
}

pub(super) async fn run(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenarios, repeat, output, settings } = arguments;
    let prepared = suite.prepare(&scenarios, &settings).await?;
    let batch = Batch::new(&output, interrupt);
    let work = prepared.iter().flat_map(|one| std::iter::repeat_n((String::new(), one.clone()), repeat.get()));
    let results = batch.run(work.collect()).await?;
    for runs in results.chunks(repeat.get()).filter(|runs| runs.len() > 1) {
        batch.tell(text::inert(&format!("{} is {}", runs[0].scenario, steadiness(runs))));
    }
    batch.finish();
    Ok(Exit::of(&results))
}
