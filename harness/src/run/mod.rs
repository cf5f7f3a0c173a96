//! Takes one scenario through its stages: provision, install, steps and faults, evidence, teardown.

mod faults;
mod outage;
mod prepare;
mod schemas;
mod steps;
mod writes;

pub(crate) use prepare::{Prepared, Settings};

use crate::{
    Context, Error, Judgement, Result,
    api::Api,
    cluster::{self, Cluster, Lease, Needs},
    evidence,
    history::{self, Event},
    image,
    install::{self, Installed, Ledger},
    observe::{self, Ending, Recorder},
    progress,
    scenario::{Action, Compiled, Variables},
    secret, text, wait,
};
use std::{path::Path, sync::Arc, time::Duration};
use steps::Steps;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

/// Runs the scenario with its evidence in `folder`. Whatever goes wrong is in the judgement.
pub(crate) async fn run(prepared: &Prepared, folder: &Path, interrupt: &CancellationToken) -> Judgement {
    // The logs of an earlier run in the same place would pass for this one's.
    if folder.join(history::FILE).exists() {
        let _ = [evidence::LOGS, evidence::CLUSTER_LOGS].map(|old| std::fs::remove_dir_all(folder.join(old)));
    }
    let judgement = match Recorder::create(folder, prepared.settings.cluster.time_scale) {
        Ok(recorder) => {
            let sweep = secret::Sweep::begin();
            recorder.record(Event::Header(prepared.header()));
            let mut run = Run { prepared, folder, recorder, lease: None, steps: None, compiled: None };
            run.all(interrupt).await;
            let place = folder.to_owned();
            let hide = move || sweep.finish(&place, observe::hide_again);
            if let Ok(Err(error)) = tokio::task::spawn_blocking(hide).await {
                progress::note(format!("the evidence may hold secrets: {error}"));
            }
            run.recorder.judgement()
        }
        Err(error) => Judgement {
            scenario: prepared.scenario.name.clone(),
            problems: vec![error.to_string()],
            ..Judgement::default()
        },
    };
    Judgement { evidence: folder.into(), ..judgement }
}

struct Run<'a> {
    prepared: &'a Prepared,
    folder: &'a Path,
    recorder: Recorder,
    lease: Option<Lease>,
    /// Set once the scenario has its namespace.
    steps: Option<Steps>,
    compiled: Option<Compiled>,
}

impl Run<'_> {
    async fn all(&mut self, interrupt: &CancellationToken) {
        let recorder = self.recorder.clone();
        let whole = async {
            self.experiment().await.unwrap_or_else(|error| self.recorder.problem(&error));
            self.gather().await;
        };
        tokio::select! {
            () = recorder.keeping_time(whole) => recorder.record(Event::End),
            () = interrupt.cancelled() => recorder.problem(&Error::setup("interrupted")),
            () = recorder.failure() => {}
        }
        if let Err(error) = self.tidy(interrupt.is_cancelled()).await {
            progress::note(format!("could not tidy up: {error}"));
        }
    }

    async fn experiment(&mut self) -> Result<()> {
        let Prepared { scenario, settings, .. } = self.prepared;
        if let Some(why) = self.prepared.lack(None) {
            self.recorder.record(Event::Skipped { why });
            return Ok(());
        }
        let needs = Needs { shape: self.prepared.shape(), alone: scenario.needs_cluster_alone() };
        let cluster = self.lease.insert(cluster::lease(&settings.cluster, &needs, &settings.program).await?).cluster();
        let namespace = format!("{}{:08x}", cluster::RUN_NAMESPACE, rand::random::<u32>());
        let (backend, kubernetes) = (cluster.backend().to_string(), cluster.kubernetes().into());
        self.recorder.record(Event::Cluster { backend, kubernetes, namespace: namespace.clone() });
        if let Some(why) = self.prepared.lack(Some(&cluster)) {
            self.recorder.record(Event::Skipped { why });
            return Ok(());
        }
        let recorder = self.recorder.clone();
        let failure = async {
            let failure = cluster.failure().await;
            let told = failure.to_string();
            if scenario.cluster.may_crash.iter().any(|name| told.starts_with(&format!("{name} ended"))) {
                recorder.record(Event::Note { topic: "crash".into(), data: told.into() });
                std::future::pending::<()>().await;
            }
            failure
        };
        tokio::select! {
            done = self.on(cluster.clone(), &namespace) => done,
            failure = failure => Err(failure),
        }
    }

    async fn context(&self, cluster: Arc<Cluster>, namespace: &str) -> Result<Context> {
        let (settings, recorder) = (&self.prepared.settings, self.recorder.clone());
        let time_scale = settings.cluster.time_scale;
        Ok(Context {
            // A webhook may take 30 s, and the API server's answer then says more than a time-out would.
            api: Api::new(cluster.config(), Duration::from_secs(40).mul_f64(time_scale.max(1.0)))?
                .in_namespace(namespace),
            began: jiff::Timestamp::UNIX_EPOCH,
            workload: image::load_workload(&cluster, &settings.program).await?,
            time_scale,
            ledger: Ledger::at(&cluster.ledger_file(namespace)),
            installed: Installed::default(),
            forwards: Arc::default(),
            logs: Arc::default(),
            paused: Arc::default(),
            folder: self.folder.into(),
            note: Arc::new(move |topic, data| recorder.record(Event::Note { topic: topic.into(), data })),
            cluster,
        })
    }

    async fn on(&mut self, cluster: Arc<Cluster>, namespace: &str) -> Result<()> {
        let (scenario, recorder) = (&self.prepared.scenario, self.recorder.clone());
        let steps = Steps::new(self.context(cluster, namespace).await?, recorder.clone());
        let steps = self.steps.insert(steps);
        steps.context.began = install::make_namespace(&steps.context).await?;
        let context = steps.context.clone();
        let stalls = observe::measure_stalls(recorder.clone(), context.clone());
        let _stalls = AbortOnDropHandle::new(tokio::spawn(wait::on_same_clock(stalls)));

        let (setup, items) = self.prepared.installation(&context).await?;
        let variables = prepare::variables(&setup, namespace, &context.workload);
        let compiled = self.compiled.insert(scenario.compile(&setup, &variables)?);
        install::install(&context, &variables.fill(&items)?).await?;
        steps.faults.route(&context, variables.fill(&scenario.trace)?, &variables.fill(&scenario.steps)?).await?;
        fetch_images_of_steps(&context, self.prepared, &variables).await?;
        recorder.record(Event::Images { images: evidence::images(&context).await });

        recorder.record(Event::Plan(compiled.plan.clone()));
        let recording = observe::start(&recorder, &context, compiled);
        let (caught_up, _) = tokio::join!(recorder.catch_up(None), steps.fields.fetch(&context, compiled));
        caught_up.and_then(|()| scenario.check_fields(compiled, &steps.fields.schemas))?;
        recorder.record(Event::Ready);

        steps.prepare(variables, compiled);
        let were_all_done = tokio::select! {
            biased;
            were_all_done = steps.take_all(scenario) => were_all_done,
            () = recorder.contradiction(), if scenario.fail_fast && !self.prepared.outlasts_failure => {
                recorder.problem(&Error::setup("`failFast` ended the steps"));
                false
            }
        };
        recording.close(Ending { were_all_done, outlasts_failure: self.prepared.outlasts_failure }).await?;

        // Kinds that the steps brought in can be checked only now.
        let unserved = steps.fields.fetch(&context, compiled).await;
        scenario.check_fields(compiled, &steps.fields.schemas)?;
        if !were_all_done {
            return Ok(());
        }
        for (name, probe) in &compiled.probes {
            probe.check_matched(&context).map_err(|error| error.during(format!("probes.{name}")))?;
        }
        unserved.map_or(Ok(()), Err)
    }

    async fn gather(&self) {
        let Some(lease) = &self.lease else { return };
        if let Some(Steps { context, .. }) = &self.steps {
            let observed = self.compiled.iter().flat_map(|compiled| compiled.observe.values().cloned()).collect();
            let gather = async {
                self.recorder.record(Event::Images { images: evidence::images(context).await });
                evidence::collect(context, observed).await;
            };
            wait::timeout(context.scaled(Duration::from_secs(60)), gather).await;
        }
        if self.recorder.look(|judge| judge.has_problems() || judge.has_failed()) {
            evidence::save_cluster_logs(&lease.cluster(), self.folder).await;
        }
    }

    async fn tidy(&mut self, is_interrupted: bool) -> Result<()> {
        let (Some(lease), Some(steps)) = (&self.lease, &mut self.steps) else { return Ok(()) };
        let context = steps.context.clone();
        if self.prepared.settings.cluster.keep {
            let kubeconfig = context.cluster.kubeconfig().display().to_string();
            let look = text::pasteable([
                "kubectl",
                "--kubeconfig",
                &kubeconfig,
                "--namespace",
                context.namespace(),
                "get",
                "all",
            ]);
            progress::note(format!(
                "kept; look with: {look}\nend it with: kwitness cluster down {}",
                context.cluster.name()
            ));
            return Ok(());
        }
        let finally = if is_interrupted || self.compiled.is_none() { &[][..] } else { &self.prepared.scenario.finally };
        let work = async {
            // Pods that are paused or cut off are deleted like any others.
            if !finally.is_empty() || context.cluster.is_borrowed() {
                steps.faults.heal_all().await;
            }
            steps.finally(finally, &self.prepared.scenario).await;
            for neighbour in context.installed.stores().iter().filter_map(|store| store.beside.as_ref()) {
                context.cluster.stop_beside(neighbour).await?;
            }
            if lease.is_reset_afterwards() {
                return Ok(());
            }
            let limit = context.cluster.is_borrowed().then(|| context.scaled(Duration::from_secs(90)));
            context.ledger.remove_all(&context.api, limit).await
        };
        tokio::select! {
            done = work => done,
            _ = context.cluster.failure() => Ok(()),
        }
    }
}

/// Pulls before judging begins, so that no deadline runs meanwhile.
async fn fetch_images_of_steps(context: &Context, prepared: &Prepared, variables: &Variables) -> Result<()> {
    for step in prepared.scenario.steps.iter().filter(|step| !step.dry_run && step.refused.is_none()) {
        if let Action::Apply(objects) = &step.action {
            install::fetch_quietly(context, &variables.fill(objects)?).await;
        }
    }
    Ok(())
}
