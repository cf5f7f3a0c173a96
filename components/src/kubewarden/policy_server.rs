//! A policy server's pod: loads its policies once, then answers reviews and reports what it loaded.

use super::{
    Defect,
    config::{CONFIG_MAPS, Config, Outcome, REPORT_PORT, Report},
    module::Module,
    workload::CERTIFICATES,
};
use crate::shared::{
    Certificates, Client, Defects,
    admission::{self, Decision},
    server,
};
use anyhow::{Context, Result};
use axum::{Json, Router, routing::get};
use std::{collections::BTreeMap, sync::Arc};

/// For each policy that the pod answers for, its module, or the error to refuse every request with.
type Hosted = BTreeMap<String, Result<Module, String>>;

pub(super) async fn run(config_map: &str, defects: Defects<Defect>) -> Result<()> {
    // A mounted ConfigMap comes from the kubelet's cache, and could be older than the pod.
    let client = Client::new("kubewarden-policy-server")?;
    let stored = client.get(&CONFIG_MAPS.path_to(client.namespace(), config_map)).await?;
    let (hosted, report) = load(Config::read(&stored.context("the ConfigMap is gone")?)?, &defects).await?;

    let hosted = Arc::new(hosted);
    let reviews = admission::routes(move |path, request| {
        let policy = path.strip_prefix("/validate/").and_then(|id| hosted.get(id));
        std::future::ready(policy.map(|policy| match policy {
            Ok(module) => module.decide(&request),
            Err(error) => Decision::deny(500, error),
        }))
    });
    let reports = Router::new().route("/readiness", get(async || ())).route("/policies", get(Json(report)));
    let certificates = Certificates::mounted(CERTIFICATES.as_ref())?;
    tokio::select! {
        ended = server::https(8443, &certificates, reviews) => ended,
        ended = server::http(REPORT_PORT, reports) => ended,
    }
}

async fn load(config: Config, defects: &Defects<Defect>) -> Result<(Hosted, Report)> {
    let (mut hosted, mut report) = (Hosted::new(), Report::new());
    for (id, tried) in config.wanted {
        let (error, serving) = match Module::load(&tried).await {
            Ok(module) => (None, Some((tried.clone(), Ok(module)))),
            Err(error) if defects.has(Defect::ExitOnBadPolicy) => return Err(error),
            Err(error) if defects.has(Defect::HostBadPolicy) => {
                (None, Some((tried.clone(), Err(format!("{error:#}")))))
            }
            Err(error) => {
                tracing::warn!("{id}: {error:#}");
                let fallback = match config.proven.get(&id) {
                    Some(proven) => Module::load(proven).await.ok().map(|module| (proven.clone(), Ok(module))),
                    None => None,
                };
                (Some(format!("{error:#}")), fallback)
            }
        };
        let (serving, module) = serving.unzip();
        hosted.extend(module.map(|module| (id.clone(), module)));
        report.insert(id, Outcome { tried, error, serving });
    }
    Ok((hosted, report))
}
