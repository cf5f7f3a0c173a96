//! The control loop: each pass moves every Scan on by one state.

use super::{
    Defect, Settings, hooks,
    jobs::{self, JOB_TYPE, Outcome},
    kinds::{JOBS, SCANS, Twins},
    stages::{self, Stage},
    store::{FINDINGS, Store},
};
use crate::shared::{Client, Wake, items, name_of, namespace_of, now, server, text_at};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::time::Duration;

const FINALIZER: &str = "s3.storage.securecodebox.io/scan-files";

pub(super) struct Operator {
    pub client: Client,
    pub settings: Settings,
    pub store: Store,
}

/// One Scan during one pass.
pub(super) struct Turn<'a> {
    pub operator: &'a Operator,
    pub scan: &'a Value,
    /// Listed after the Scan was read, so a Job that its status counts on is missing only if it was deleted.
    jobs: &'a [Value],
    /// What is to be stored.
    pub status: Value,
}

pub(super) async fn run(settings: Settings) -> Result<()> {
    let operator = Operator { client: Client::new("securecodebox")?, store: Store::at(&settings.store)?, settings };
    let (wake, readiness) = (Wake::default(), server::Readiness::default());
    let _watches = [SCANS, JOBS].map(|kind| wake.on(&operator.client, &kind, ""));
    readiness.set(true);
    let passes = async {
        loop {
            wake.after(operator.pass().await).await;
        }
    };
    tokio::select! {
        ended = server::http(8081, readiness.routes()) => ended,
        never = passes => never,
    }
}

impl Operator {
    async fn pass(&self) -> Result<()> {
        let scans = self.client.list(&SCANS, "").await?;
        let jobs = self.client.list_labelled(&JOBS, "", JOB_TYPE).await?;
        let turns = scans.iter().map(async |scan| {
            let turn = Turn { operator: self, scan, jobs: &jobs, status: scan["status"].clone() };
            turn.take().await.with_context(|| format!("Scan {}/{}", namespace_of(scan), name_of(scan)))
        });
        futures::future::join_all(turns).await.into_iter().collect()
    }
}

impl<'a> Turn<'a> {
    async fn take(mut self) -> Result<()> {
        let mut finalizers = items(&self.scan["metadata"]["finalizers"]).to_vec();
        let is_held = finalizers.contains(&json!(FINALIZER));
        match (self.scan["metadata"]["deletionTimestamp"].is_string(), is_held) {
            (false, true) => self.advance().await?,
            (false, false) => {
                finalizers.push(FINALIZER.into());
                return self.patch("", json!({"metadata": {"finalizers": finalizers}})).await;
            }
            (true, _) if hooks::is_done_in_old_form(&self.status) => hooks::migrate(&mut self).await?,
            (true, true) => {
                for file in [self.raw_file(), FINDINGS] {
                    self.operator.store.remove(self.scan, file).await?;
                }
                finalizers.retain(|one| one != FINALIZER);
                return self.patch("", json!({"metadata": {"finalizers": finalizers}})).await;
            }
            (true, false) => {}
        }
        if self.status == self.scan["status"] {
            return Ok(());
        }
        self.patch("/status", json!({"status": self.status})).await
    }

    async fn advance(&mut self) -> Result<()> {
        match text_at(self.scan, "/status/state") {
            "" | "Init" => stages::start(self, Stage::Scanner).await?,
            "Scanning" => stages::follow(self, Stage::Scanner),
            "ScanCompleted" => stages::start(self, Stage::Parser).await?,
            "Parsing" => stages::follow(self, Stage::Parser),
            "ParseCompleted" => hooks::select(self).await?,
            "HookProcessing" => hooks::run(self).await?,
            "ReadAndWriteHookProcessing" | "ReadAndWriteHookCompleted" | "ReadOnlyHookProcessing" => {
                hooks::migrate(self).await?;
            }
            "Errored" if !self.has(Defect::FrozenSiblings) => hooks::wind_down(self)?,
            _ => {}
        }
        Ok(())
    }

    /// Refused if the Scan has changed since it was read. The next pass then starts afresh.
    async fn patch(&self, subresource: &str, mut patch: Value) -> Result<()> {
        patch["metadata"]["resourceVersion"] = self.scan["metadata"]["resourceVersion"].clone();
        self.operator.client.patch(&format!("{}{subresource}", SCANS.path_of(self.scan)), &patch).await.map(drop)
    }

    pub(super) fn has(&self, defect: Defect) -> bool {
        self.operator.settings.defects.has(defect)
    }

    pub(super) fn job(&self, job_type: &str, hook: Option<&str>) -> Option<&'a Value> {
        jobs::find(self.jobs, self.scan, job_type, hook)
    }

    pub(super) fn outcome(&self, job: Option<&Value>) -> Outcome {
        jobs::outcome(job, &self.operator.settings.defects)
    }

    pub(super) fn raw_file(&self) -> &str {
        text_at(&self.status, "/rawResultFile")
    }

    /// The `spec` of a ScanType, parser or hook, as it is now.
    pub(super) async fn definition(&self, kinds: &Twins, name: &str) -> Result<Option<Value>> {
        let (kind, namespace) = kinds.used_by(self.scan);
        while self.has(Defect::WaitsForList)
            && namespace.is_empty()
            && self.operator.client.list(&kind, "").await.is_err()
        {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(self.operator.client.get(&kind.path_to(namespace, name)).await?.map(|mut found| found["spec"].take()))
    }

    pub(super) fn enter(&mut self, state: &str) {
        self.status["state"] = state.into();
        if matches!(state, "Done" | "Errored") && self.status["finishedAt"].is_null() {
            self.status["finishedAt"] = now().into();
        }
    }

    pub(super) fn fail(&mut self, why: String) {
        self.enter("Errored");
        self.status["errorDescription"] = why.into();
    }
}
