//! Runs scenarios as tests. Under nextest, the test processes of one run share their clusters.
//!
//! ```no_run
//! use kwitness::{Suite, testing::Harness};
//!
//! # async fn test() {
//! Harness::new(Suite::new()).run("tests/scenarios/replicas.yaml").await.assert_passes();
//! # }
//! ```

use crate::{
    Error, Judgement, Result, Scenario, Suite, Verdict, cli, cluster, report,
    run::{self, Settings},
    text,
};
use std::path::{Path, PathBuf};

/// A fixture. Its settings come from the `KWITNESS_*` variables, which mirror the command line's flags.
#[derive(Clone)]
pub struct Harness {
    suite: Suite,
    program: Option<PathBuf>,
    defects: Vec<String>,
}

impl Harness {
    /// A fixture for the scenarios and products of `suite`, and for scenario files.
    pub fn new(suite: Suite) -> Self {
        Self { suite, program: None, defects: Vec::new() }
    }

    /// Names the program whose `main` is [`crate::main`], such as `env!("CARGO_BIN_EXE_kwitness")`. Otherwise it is
    /// `KWITNESS_BIN`, or else `kwitness` on PATH. It supervises sandboxes and is the image that pods run.
    #[must_use]
    pub fn program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: Some(program.into()), ..self }
    }

    /// Runs the reference with this switch on, whatever target the variables ask for.
    #[must_use]
    pub fn defect(mut self, name: impl Into<String>) -> Self {
        self.defects.push(name.into());
        self
    }

    /// Runs a built-in scenario by name, or a scenario file.
    ///
    /// # Panics
    /// On bad input, as a test should.
    pub async fn run(&self, scenario: impl AsRef<Path>) -> Judgement {
        let scenario = self.suite.choose_one(&scenario.as_ref().to_string_lossy());
        self.run_scenario(scenario.unwrap_or_else(|error| panic!("{error}"))).await
    }

    /// Runs a scenario that Rust code built. The evidence goes below `KWITNESS_OUT`, or else `kwitness-out`.
    ///
    /// # Panics
    /// On bad input, as a test should.
    pub async fn run_scenario(&self, scenario: Scenario) -> Judgement {
        Box::pin(self.attempt(scenario)).await.unwrap_or_else(|error| panic!("{error}"))
    }

    async fn attempt(&self, scenario: Scenario) -> Result<Judgement> {
        crate::tls::prepare();
        cli::from_env::<crate::secret::Options>()?.apply();
        let mut settings = Settings { program: self.checked_program()?, ..cli::from_env()? };
        if !self.defects.is_empty() {
            settings =
                Settings { target: None, upstream: Default::default(), defects: self.defects.clone(), ..settings };
        }
        let prepared = self.suite.prepare_all(vec![scenario], &settings).await?.remove(0);
        let test = std::thread::current().name().map_or_else(|| prepared.scenario.name.clone(), String::from);
        let root = std::env::var_os("KWITNESS_OUT").map_or("kwitness-out".into(), PathBuf::from);
        let parts = test.split("::").chain(prepared.scenario.name.rsplit('/').next());
        let folder = root.join(parts.map(text::file_name).collect::<PathBuf>());
        let result = run::run(&prepared, &folder, &Default::default()).await;
        report::write(&folder, std::slice::from_ref(&result)).map(|()| result)
    }

    fn checked_program(&self) -> Result<PathBuf> {
        let program =
            self.program.clone().or(std::env::var_os("KWITNESS_BIN").map(Into::into)).or(cluster::on_path("kwitness"));
        let hint = "install kwitness, set KWITNESS_BIN, or call `Harness::program`";
        let program = program
            .and_then(|path| path.canonicalize().ok())
            .ok_or_else(|| Error::setup("the kwitness program was not found").hint(hint))?;
        let printed = std::process::Command::new(&program)
            .arg("--version")
            .output()
            .map(|ended| ended.stdout)
            .unwrap_or_default();
        let (found, own) = (String::from_utf8_lossy(&printed), concat!("kwitness ", env!("CARGO_PKG_VERSION")));
        if found.trim() != own {
            return Err(Error::setup(format!(
                "{} says it is `{}`, and these tests need {own}",
                program.display(),
                found.trim()
            ))
            .hint(hint));
        }
        Ok(program)
    }
}

impl Judgement {
    /// Panics, with the account of the run, unless it passed. A skip is not a pass.
    #[track_caller]
    pub fn assert_passes(&self) {
        assert!(self.verdict == Verdict::Pass, "expected a pass:\n{self}");
    }

    /// Panics, with the account of the run, unless the check of this name failed.
    #[track_caller]
    pub fn assert_fails(&self, check: &str) {
        let found = self.checks.iter().find(|one| one.name == check);
        let how = found.map_or("there is no such check".into(), |one| {
            format!("{} ({})", one.verdict, one.reason.as_deref().unwrap_or("it held"))
        });
        assert!(self.check(check) == Some(Verdict::Fail), "expected \"{check}\" to fail, but got: {how}\n{self}");
    }
}
