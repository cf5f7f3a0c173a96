//! The `main` of a component: flags, logging, runtime and signals.

use clap::ValueEnum;
use std::process::ExitCode;
use tokio::signal::unix::{SignalKind, signal};

/// Parses `arguments` and drives `run` until it ends or SIGTERM comes. An error is logged and exits 1.
pub(crate) fn main<A: clap::Parser>(
    arguments: Vec<String>,
    run: impl AsyncFnOnce(A) -> anyhow::Result<()>,
) -> ExitCode {
    drive(arguments, run, Ok(()))
}

/// As [`main`], for a Job's container: work that SIGTERM cuts short must not exit 0.
pub(crate) fn job<A: clap::Parser>(arguments: Vec<String>, run: impl AsyncFnOnce(A) -> anyhow::Result<()>) -> ExitCode {
    drive(arguments, run, Err(anyhow::anyhow!("stopped before the work was done")))
}

fn drive<A: clap::Parser>(
    arguments: Vec<String>,
    run: impl AsyncFnOnce(A) -> anyhow::Result<()>,
    if_stopped: anyhow::Result<()>,
) -> ExitCode {
    let flags = A::parse_from(std::iter::once("component".to_owned()).chain(arguments));
    let _ = tracing_subscriber::fmt().with_target(false).with_writer(std::io::stderr).try_init();
    // The notice is about post-quantum key exchange. The alternative would add a C library to every build.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();

    let until_stopped = async {
        // Process 1 of a container ignores every signal that it has no handler for.
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            outcome = run(flags) => outcome,
            _ = terminate.recv() => if_stopped,
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(until_stopped);
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

/// The `--defect NAME` switches that are on. `D` lists a product's switches, so an unknown name stops the component.
#[derive(Clone, Debug, clap::Parser)]
pub(crate) struct Defects<D: ValueEnum + Send + Sync + 'static> {
    /// A known defect to switch on
    #[arg(long = "defect", value_name = "NAME", value_enum, value_delimiter = ',')]
    on: Vec<D>,
}

impl<D: ValueEnum + PartialEq + Send + Sync> Defects<D> {
    pub(crate) fn has(&self, defect: D) -> bool {
        self.on.contains(&defect)
    }

    /// The flags that pass the same switches on to another component.
    pub(crate) fn arguments(&self) -> Vec<String> {
        self.on.iter().filter_map(D::to_possible_value).map(|name| format!("--defect={}", name.get_name())).collect()
    }
}

impl<D: ValueEnum + Send + Sync> FromIterator<D> for Defects<D> {
    fn from_iter<I: IntoIterator<Item = D>>(on: I) -> Self {
        Self { on: on.into_iter().collect() }
    }
}

/// The name of this pod: `POD_NAME` if the manifest sets it, else the host name, which is cut to 63 bytes.
pub(crate) fn pod_name() -> String {
    std::env::var("POD_NAME").or_else(|_| std::env::var("HOSTNAME")).unwrap_or_default()
}
