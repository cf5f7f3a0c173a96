//! Answers admission requests, and afterwards hands what was found to events and reports.

use super::{
    Defect,
    engine::{self, Finding},
    events,
    loader::{Loader, SERVICE},
    policy::{Action, Policy},
    reports,
};
use crate::shared::{
    Certificates, Client, Defects,
    admission::{self, Decision},
    server,
};
use anyhow::Result;
use serde_json::Value;
use std::sync::Arc;
use tokio::sync::watch;

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let client = Client::new("kyverno-admission")?;
    let certificates = Certificates::stored(&client, "kyverno-tls", SERVICE).await?;
    let (loaded, policies) = watch::channel(Arc::default());
    let loader = Loader { client: client.clone(), defects: defects.clone(), certificates, loaded };
    let routes = admission::routes(move |_, request| {
        let policies = policies.borrow().clone();
        std::future::ready(Some(decide(&client, &policies, request, &defects)))
    });
    let readiness = server::Readiness::default();
    tokio::select! {
        ended = loader.run(&readiness) => ended,
        ended = server::http(9090, readiness.routes()) => ended,
        ended = server::https(9443, &loader.certificates, routes) => ended,
    }
}

fn decide(client: &Client, policies: &[Policy], request: Value, defects: &Defects<Defect>) -> Decision {
    // Refusing these would keep a finalizer from being removed.
    if request["operation"] == "UPDATE" && request["oldObject"]["metadata"]["deletionTimestamp"].is_string() {
        return Decision::allow();
    }
    let (mut findings, mut denials) = (Vec::new(), Vec::new());
    for policy in policies {
        for finding in engine::judge(policy, &request, defects) {
            if policy.action == Action::Enforce && finding.is_violation() {
                denials.push(format!("{}: {}: {}", finding.policy, finding.rule, finding.message));
            }
            findings.push(finding);
        }
    }
    let is_blocked = !denials.is_empty();
    if request["dryRun"] != true && !findings.is_empty() {
        tokio::spawn(publish(client.clone(), request, findings, is_blocked));
    }
    if is_blocked { Decision::deny(400, denials.join("\n")) } else { Decision::allow() }
}

async fn publish(client: Client, request: Value, findings: Vec<Finding>, is_blocked: bool) {
    let subject = engine::subject(&request);
    let filed = match is_blocked || request["operation"] == "DELETE" {
        true => Ok(()),
        false => reports::file(&client, subject, &findings).await,
    };
    if let Err(error) = filed.and(events::announce(&client, subject, &findings, is_blocked).await) {
        tracing::warn!("{error:#}");
    }
}
