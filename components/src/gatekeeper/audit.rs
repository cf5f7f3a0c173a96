//! Reviews every object in the cluster, again and again, and writes each constraint's violations in its status.

use super::{
    Defect,
    library::{self, Latest, Library, Loader},
};
use crate::shared::{Client, Defects, Resource, name_of, namespace_of, now, server};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{collections::HashMap, time::Duration};

const INTERVAL: Duration = Duration::from_secs(2);
const LISTED: usize = 20;

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let loader =
        Loader { client: Client::new("gatekeeper-audit")?, defects, operation: "audit", latest: Latest::default() };
    let readiness = server::Readiness::default();
    let audits = async {
        let mut is_first = true;
        loop {
            tokio::time::sleep(INTERVAL).await;
            let library = library::latest(&loader.latest);
            if !library.constraints.is_empty() {
                let audited = audit(&loader, &library, std::mem::take(&mut is_first)).await;
                audited.unwrap_or_else(|error| tracing::error!("the audit failed: {error:#}"));
            }
        }
    };
    tokio::select! {
        ended = loader.run(|| readiness.set(true)) => ended,
        ended = server::http(9090, readiness.routes()) => ended,
        never = audits => never,
    }
}

async fn audit(loader: &Loader, library: &Library, is_first: bool) -> Result<()> {
    let (client, started) = (&loader.client, now());
    let mut violations = vec![Vec::new(); library.constraints.len()];
    if is_first && loader.defects.has(Defect::ZeroAtStart) {
        write(loader, library, &started, violations.clone()).await?;
    }
    let (mut namespaces, mut failed_lookups) = (HashMap::from([(String::new(), Some(Value::Null))]), 0);
    for api_version in client.api_versions().await? {
        for resource in client.resources(&api_version).await? {
            for object in
                client.list(&resource, "").await?.iter().filter(|one| !library.excludes("audit", namespace_of(one)))
            {
                let home = namespace_of(object);
                if !namespaces.contains_key(home) {
                    namespaces.insert(home.into(), client.get(&Resource::NAMESPACES.path_to("", home)).await?);
                }
                let Some(namespace) = &namespaces[home] else {
                    tracing::warn!("there is no namespace for {} {home}/{}", resource.kind, name_of(object));
                    failed_lookups += 1;
                    continue;
                };
                for (index, message) in library.review(object, namespace)? {
                    violations[index].push(entry(&resource, object, &library.constraints[index].action, &message));
                }
            }
        }
    }
    ensure!(
        failed_lookups == 0 || !loader.defects.has(Defect::LookupCancelsWrites),
        "a namespace could not be fetched"
    );
    write(loader, library, &started, violations).await
}

fn entry(resource: &Resource, object: &Value, action: &str, message: &str) -> Value {
    let (group, version) = resource.api_version.split_once('/').unwrap_or(("", &resource.api_version));
    json!({
        "group": group, "version": version, "kind": resource.kind, "namespace": namespace_of(object), "name": name_of(object),
        "message": message[..message.floor_char_boundary(256)], "enforcementAction": action,
    })
}

async fn write(loader: &Loader, library: &Library, started: &str, violations: Vec<Vec<Value>>) -> Result<()> {
    for (constraint, all) in library.constraints.iter().zip(violations) {
        let listed = &all[..all.len().min(LISTED)];
        let total = if loader.defects.has(Defect::CappedCount) { listed.len() } else { all.len() };
        let mut status = json!({"auditTimestamp": started, "totalViolations": total});
        // In a merge patch, a list that is left out stays as it was.
        if !listed.is_empty() || !loader.defects.has(Defect::StaleList) {
            status["violations"] = if listed.is_empty() { Value::Null } else { listed.into() };
        }
        loader.client.patch_status(&constraint.resource, &constraint.object, status).await?;
    }
    Ok(())
}
