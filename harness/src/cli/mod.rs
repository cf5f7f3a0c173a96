//! The command line.

mod batch;
mod files;
mod list;
mod out_folder;
mod repro;
mod signals;
mod stdout;
mod stored;

pub(crate) use batch::{Batch, Output, is_flaky, steadiness};
pub(crate) use out_folder::is_out_folder;
pub(crate) use stdout::say;

use crate::{
    Result, Suite, Verdict, cluster, gate,
    search::{bisect, explore, matrix},
    text,
};
use clap::Parser;
use std::process::ExitCode;
use tokio_util::sync::CancellationToken;

/// Names the component that the image's own entry point is to run.
const COMPONENT: &str = "KWITNESS_COMPONENT";

/// Proves whether Kubernetes statuses report what really happened.
#[derive(Parser)]
#[command(
    name = "kwitness",
    version,
    after_help = "Exit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 130 interrupted."
)]
struct Program {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    secrets: crate::secret::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Lists the built-in scenarios, upstream issues and defect switches
    List(list::Arguments),
    /// Runs scenarios
    Run(batch::Arguments),
    /// Runs the affected and the fixed side of an upstream issue
    Repro(repro::Arguments),
    /// Judges a stored run again, with no cluster
    Check(stored::Check),
    /// Decides from a gate file whether a release may ship
    Gate(gate::Arguments),
    /// Prints a table of scenarios by versions
    Matrix(matrix::Arguments),
    /// Finds the first bad or the first fixed version
    Bisect(bisect::Arguments),
    /// Searches for faults under which a scenario fails
    Explore(explore::Arguments),
    /// Writes the reports of a stored run again, or a bug report
    Report(stored::Report),
    /// Checks scenario files, with no cluster
    Lint(files::Lint),
    /// Writes a scenario file to start from
    Init(files::Init),
    /// Prints the JSON Schema of scenario files, for editors
    Schema,
    /// Manages the clusters that outlive a run
    #[command(subcommand)]
    Cluster(cluster::Command),
    /// Says what this machine lacks, and how to get it
    Doctor(cluster::Options),
    /// Prints completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How the program ends, other than by an error or a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Pass = 0,
    Fail = 1,
    BadInput = 2,
    Inconclusive = 3,
}

impl Exit {
    /// A run of nothing but skips is inconclusive.
    pub(crate) fn of(results: &[crate::Judgement]) -> Self {
        match results.iter().map(|result| result.verdict).max() {
            _ if results.iter().any(|result| result.bad_input) => Self::BadInput,
            Some(Verdict::Pass) => Self::Pass,
            Some(Verdict::Fail) => Self::Fail,
            _ => Self::Inconclusive,
        }
    }
}

/// Runs the whole `kwitness` command line over `suite`. Call it first thing in `main`, before any thread is started:
/// the program also serves as the sandbox's supervisor and as the image that pods run.
pub fn main(suite: Suite) -> ExitCode {
    crate::tls::prepare();
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    match words.next().as_deref() {
        Some("supervise") => return cluster::supervise(words.collect()),
        Some("proxy") => return crate::proxy::main(),
        Some("workload") if std::env::var_os(COMPONENT).is_none() => return crate::inside::workload(words.collect()),
        Some(role @ ("workload" | "component")) => {
            let name = if role == "workload" { std::env::var(COMPONENT).ok() } else { words.next() };
            let name = name.unwrap_or_default();
            if let Some((_, main)) = suite.components.iter().find(|(known, _)| *known == name) {
                return main(words.collect());
            }
        }
        _ => {}
    }
    let Program { command, secrets } = match Program::try_parse() {
        Ok(program) => program,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => {
            stdout::note(help.print());
            return unless_output_failed(Exit::Pass as u8);
        }
    };
    secrets.apply();
    let runtime = tokio::runtime::Runtime::new().expect("a runtime can be made");
    let code = runtime.block_on(async {
        let interrupt = signals::watch();
        let done = Box::pin(command.execute(&suite, &interrupt)).await;
        cluster::shut_down().await;
        match done {
            _ if interrupt.is_cancelled() => signals::INTERRUPTED,
            Ok(exit) => exit as u8,
            Err(error) => {
                crate::output::warn(format!("error: {}", text::inert(&error.to_string())));
                (if error.is_bad_input() { Exit::BadInput } else { Exit::Inconclusive }) as u8
            }
        }
    });
    runtime.shutdown_background();
    unless_output_failed(code)
}

/// `code`, but no success if standard output could not be written. Its reader has then not been told the result.
fn unless_output_failed(code: u8) -> ExitCode {
    let Some(failure) = stdout::failure() else { return code.into() };
    crate::output::warn(format!("error: could not write to standard output: {failure}"));
    if code == Exit::Pass as u8 { Exit::Inconclusive as u8 } else { code }.into()
}

impl Command {
    async fn execute(self, suite: &Suite, interrupt: &CancellationToken) -> Result<Exit> {
        let program = std::env::current_exe().unwrap_or_default();
        match self {
            Self::List(arguments) => list::list(suite, &arguments),
            Self::Run(arguments) => batch::run(suite, arguments, interrupt).await,
            Self::Repro(arguments) => repro::repro(suite, arguments, interrupt).await,
            Self::Check(arguments) => stored::check(&arguments),
            Self::Gate(arguments) => gate::gate(suite, arguments, interrupt).await,
            Self::Matrix(arguments) => matrix::matrix(suite, arguments, interrupt).await,
            Self::Bisect(arguments) => bisect::bisect(suite, arguments, interrupt).await,
            Self::Explore(arguments) => explore::explore(suite, arguments, interrupt).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut <Program as clap::CommandFactory>::command(),
                    "kwitness",
                    &mut script,
                );
                say(String::from_utf8_lossy(&script));
                Ok(Exit::Pass)
            }
            Self::Report(arguments) => stored::report(&arguments),
            Self::Lint(arguments) => files::lint(suite, &arguments).await,
            Self::Init(arguments) => files::init(&arguments),
            Self::Schema => {
                say(format!("{:#}", crate::file::schema()));
                Ok(Exit::Pass)
            }
            Self::Cluster(command) => {
                let done = interrupt.run_until_cancelled(cluster::command(command, &program)).await;
                done.unwrap_or(Ok(())).map(|()| Exit::Pass)
            }
            Self::Doctor(options) => {
                Ok(if cluster::doctor(&options, &program).await { Exit::Pass } else { Exit::Inconclusive })
            }
        }
    }
}

/// A group of flags as the `KWITNESS_*` variables and the defaults give it.
pub(crate) fn from_env<T: clap::Args + clap::FromArgMatches>() -> Result<T> {
    let matches = T::augment_args(clap::Command::new("kwitness")).try_get_matches_from(["kwitness"]);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(crate::Error::input)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_do_not_clash() {
        <super::Program as clap::CommandFactory>::command().debug_assert();
    }
}
