//! One PolicyReport an object, from what admission has filed and from scans of stored objects.

use super::{
    Defect,
    engine::{self, Finding, Outcome},
    events::reference,
    policy::{EXEMPT, POLICIES, Policy, resource_of},
};
use crate::shared::{Client, Defects, Resource, Wake, Watch, items, namespace_of, server, text_at};
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

static REPORTS: Resource = Resource::new("wgpolicyk8s.io/v1alpha2", "PolicyReport", "policyreports");
/// Findings on their way from admission to a report.
static FILINGS: Resource = Resource::new("reports.kyverno.io/v1", "EphemeralReport", "ephemeralreports");
/// How long a filing waits for its subject to be stored.
const PATIENCE: SignedDuration = SignedDuration::from_secs(60);

/// Leaves the findings of an admitted request for the report controller.
pub(super) async fn file(client: &Client, subject: &Value, findings: &[Finding]) -> Result<()> {
    let filing = json!({
        "apiVersion": FILINGS.api_version, "kind": FILINGS.kind,
        "metadata": {"generateName": "admission-", "namespace": namespace_of(subject)},
        "spec": {"owner": reference(subject), "results": findings, "time": Timestamp::now().to_string()},
    });
    client.create(&FILINGS, &filing).await.map(drop)
}

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let (client, wake, readiness) = (Client::new("kyverno-reports")?, Wake::default(), server::Readiness::default());
    let watches = [&POLICIES, &FILINGS, &REPORTS].map(|resource| (resource, wake.on(&client, resource, ""))).into();
    let mut reporter = Reporter { client, defects, wake: wake.clone(), watches, met: BTreeSet::new() };
    let work = async {
        loop {
            wake.after(reporter.pass().await.map(|()| readiness.set(true))).await;
        }
    };
    tokio::select! {
        ended = work => ended,
        ended = server::http(9090, readiness.routes()) => ended,
    }
}

struct Reporter {
    client: Client,
    defects: Defects<Defect>,
    wake: Wake,
    watches: BTreeMap<&'static Resource, Watch>,
    /// The name of each policy that there has been since this process began.
    met: BTreeSet<String>,
}

/// The latest finding of each policy and rule.
type Findings = BTreeMap<(String, String), Finding>;

fn keyed(findings: impl IntoIterator<Item = Finding>) -> impl Iterator<Item = ((String, String), Finding)> {
    findings.into_iter().map(|finding| ((finding.policy.clone(), finding.rule.clone()), finding))
}

fn read(results: &Value) -> impl Iterator<Item = Finding> {
    items(results).iter().filter_map(|one| Finding::deserialize(one).ok())
}

fn time_of(filing: &Value) -> Timestamp {
    text_at(filing, "/spec/time").parse().unwrap_or_default()
}

impl Reporter {
    async fn pass(&mut self) -> Result<()> {
        // Findings are read first, so that a policy or a subject that is missing afterwards is not merely newer.
        let (reports, mut filings) = (self.client.list(&REPORTS, "").await?, self.client.list(&FILINGS, "").await?);
        filings.sort_by_key(time_of);
        let policies = self.client.list(&POLICIES, "").await?;
        let policies: Vec<_> = policies.iter().filter_map(|object| Policy::read(object).ok()).collect();
        self.met.extend(policies.iter().map(|policy| policy.name().to_owned()));
        let reported = reports.iter().filter_map(|report| resource_of(text_at(report, "/scope/kind")));
        let subjects = self.subjects(policies.iter().flat_map(Policy::resources).chain(reported).collect()).await?;

        let mut outcome = Ok(());
        for (uid, subject) in &subjects {
            let report = reports.iter().find(|report| report["scope"]["uid"] == *uid);
            let filed: Vec<_> = filings.iter().filter(|filing| filing["spec"]["owner"]["uid"] == *uid).collect();
            // One report that cannot be written holds up no other.
            outcome = outcome.and(self.update(subject, report, &filed, &policies).await);
        }
        let is_gone = |object: &Value, pointer| !subjects.contains_key(text_at(object, pointer));
        if !self.defects.has(Defect::OutlivesSubject) {
            for report in reports.iter().filter(|report| is_gone(report, "/scope/uid")) {
                self.client.delete(&REPORTS.path_of(report)).await?;
            }
        }
        for filing in filings.iter().filter(|filing| is_gone(filing, "/spec/owner/uid")) {
            if Timestamp::now().duration_since(time_of(filing)) > PATIENCE {
                self.client.delete(&FILINGS.path_of(filing)).await?;
            }
        }
        outcome
    }

    /// The objects of these kinds, by UID. They are watched from now on.
    async fn subjects(&mut self, resources: BTreeSet<&'static Resource>) -> Result<BTreeMap<String, Value>> {
        let mut subjects = BTreeMap::new();
        for resource in resources {
            self.watches.entry(resource).or_insert_with(|| self.wake.on(&self.client, resource, ""));
            let objects = self.client.list(resource, "").await?.into_iter();
            let objects = objects.filter(|object| !EXEMPT.contains(&namespace_of(object)));
            subjects.extend(objects.map(|object| (text_at(&object, "/metadata/uid").to_owned(), object)));
        }
        Ok(subjects)
    }

    async fn update(
        &self,
        subject: &Value,
        report: Option<&Value>,
        filed: &[&Value],
        policies: &[Policy],
    ) -> Result<()> {
        let before: Findings = keyed(report.into_iter().flat_map(|report| read(&report["results"]))).collect();
        let mut findings = before.clone();
        findings.extend(keyed(filed.iter().flat_map(|filing| read(&filing["spec"]["results"]))));
        let request = json!({"operation": "CREATE", "namespace": namespace_of(subject), "object": subject});
        let scanning = policies.iter().filter(|policy| policy.scans());
        findings.extend(keyed(scanning.flat_map(|policy| engine::judge(policy, &request, &self.defects))));
        findings.retain(|(policy, rule), _| match policies.iter().find(|one| one.name() == policy) {
            Some(policy) => policy.rules.iter().any(|one| one.name == *rule && one.covers(subject)),
            None if self.defects.has(Defect::MissedDeletion) => !self.met.contains(policy),
            None => self.defects.has(Defect::OutlivesPolicy),
        });
        match report {
            _ if findings == before => {}
            Some(report) if findings.is_empty() => self.client.delete(&REPORTS.path_of(report)).await?,
            _ => drop(self.client.apply(&REPORTS, &report_on(subject, &findings)).await?),
        }
        for filing in filed {
            self.client.delete(&FILINGS.path_of(filing)).await?;
        }
        Ok(())
    }
}

fn report_on(subject: &Value, findings: &Findings) -> Value {
    let count = |outcome| findings.values().filter(|finding| finding.result == outcome).count();
    json!({
        "apiVersion": REPORTS.api_version, "kind": REPORTS.kind,
        "metadata": {"name": subject["metadata"]["uid"], "namespace": namespace_of(subject)},
        "scope": reference(subject),
        "results": findings.values().collect::<Vec<_>>(),
        "summary": {
            "pass": count(Outcome::Pass), "fail": count(Outcome::Fail), "warn": 0,
            "error": count(Outcome::Error), "skip": count(Outcome::Skip),
        },
    })
}
