//! `kwitness run`, and the running of many scenarios that other commands share.

use super::{Exit, say};
use crate::{
    Judgement, Result, Suite, Verdict, progress,
    report::{self, Summary},
    run::{self, Prepared, Settings},
    text,
};
use futures::StreamExt;
use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZero,
    path::PathBuf,
    sync::Mutex,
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
    /// How many scenarios run at once; by default as many as there are cores, up to 4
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
    taken: Mutex<BTreeSet<PathBuf>>,
    /// All so far, in the order in which they were given.
    pub results: Vec<Judgement>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(output: &Output, interrupt: &'a CancellationToken) -> Self {
        let stamp = || {
            format!("kwitness-out/{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), std::process::id()).into()
        };
        Self {
            folder: output.out.clone().unwrap_or_else(stamp),
            output: output.clone(),
            interrupt,
            taken: Mutex::default(),
            results: Vec::new(),
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    /// How many scenarios run at once.
    pub(crate) fn jobs(&self) -> usize {
        self.output
            .jobs
            .map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get).min(4), NonZero::get)
    }

    /// Prints text for people.
    pub(crate) fn tell(&self, text: impl std::fmt::Display) {
        if self.output.json { progress::above(|| eprintln!("{}", text.to_string().trim_end())) } else { say(text) }
    }

    fn place(&self, group: &str, scenario: &str) -> PathBuf {
        let parts = group.split('/').chain(scenario.split('/')).filter(|part| !part.is_empty());
        let plain = self.folder.join(parts.map(text::file_name).collect::<PathBuf>());
        let numbered = (2..).map(|number| plain.with_added_extension(number.to_string()));
        let mut taken = self.taken.lock().expect("no holder panics");
        std::iter::once(plain.clone()).chain(numbered).find(|place| taken.insert(place.clone())).unwrap_or(plain)
    }

    async fn run_at(&self, group: &str, prepared: &Prepared, folder: PathBuf) -> Judgement {
        let label = folder.strip_prefix(&self.folder).unwrap_or(&folder).display().to_string();
        let (prepared, interrupt) = (prepared.clone(), self.interrupt.clone());
        let run = progress::labelled(label, async move { run::run(&prepared, &folder, &interrupt).await });
        let result = tokio::spawn(run).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.tell(report::account(&result, !self.output.json && console::colors_enabled()));
        Judgement { group: group.into(), ..result }
    }

    /// Runs one scenario at once and tells its result, which is in no report until it is given to [`Self::report`].
    pub(crate) async fn run_one(&self, group: &str, prepared: &Prepared) -> Result<Judgement> {
        prepared.check_cluster().await?;
        Ok(self.run_at(group, prepared, self.place(group, &prepared.scenario.name)).await)
    }

    /// Adds these results, and writes the reports of all so far.
    pub(crate) fn report(&mut self, results: impl IntoIterator<Item = Judgement>) -> Result<()> {
        self.results.extend(results);
        report::write(&self.folder, &self.results)
    }

    /// Runs each scenario in a folder below its group's, tells each result as it comes, and writes the reports.
    pub(crate) async fn run(&mut self, work: Vec<(String, Prepared)>) -> Result<Vec<Judgement>> {
        for (_, prepared) in &work {
            prepared.check_cluster().await?;
        }
        let mut placed: Vec<_> = work
            .iter()
            .enumerate()
            .map(|(index, (group, one))| (index, one, self.place(group, &one.scenario.name)))
            .collect();
        // Scenarios that can use the same cluster follow each other.
        placed.sort_by_cached_key(|(_, one, _)| format!("{:?} {:?}", one.settings.cluster.kubernetes, one.shape()));
        let one = async |(index, prepared, folder): (usize, &Prepared, PathBuf)| {
            (index, self.run_at(&work[index].0, prepared, folder).await)
        };
        let results: BTreeMap<_, _> =
            futures::stream::iter(placed).map(one).buffer_unordered(self.jobs()).collect().await;
        self.report(results.values().cloned()).map(|()| results.into_values().collect())
    }

    /// Counts the verdicts and says where the reports are.
    pub(crate) fn tell_where(&self) {
        let page = text::inert(&self.folder.join("report.html").display().to_string());
        self.tell(format!("{}; see {page}", report::tally(self.results.iter().map(|result| result.verdict))));
    }

    /// As [`Self::tell_where`], and prints the summary if JSON was asked for.
    pub(crate) fn finish(&self) {
        self.tell_where();
        if self.output.json {
            say(Summary::of(&self.results, &self.folder).json());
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
    format!("{word}: {}", report::tally(runs.iter().map(|run| run.verdict)))
}

pub(super) async fn run(suite: &Suite, arguments: Arguments, interrupt: &CancellationToken) -> Result<Exit> {
    let Arguments { scenarios, repeat, output, settings } = arguments;
    let prepared = suite.prepare(&scenarios, &settings).await?;
    let mut batch = Batch::new(&output, interrupt);
    let work = prepared.iter().flat_map(|one| std::iter::repeat_n((String::new(), one.clone()), repeat.get()));
    let results = batch.run(work.collect()).await?;
    for runs in results.chunks(repeat.get()).filter(|runs| runs.len() > 1) {
        batch.tell(text::inert(&format!("{} is {}", runs[0].scenario, steadiness(runs))));
    }
    batch.finish();
    Ok(Exit::of(&results))
}
