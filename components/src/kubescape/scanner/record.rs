//! The witness: a ConfigMap for each scan request. It outlives the scanner, and a watch keeps its every version.

use super::{PAUSE, orders::CONFIG_MAPS};
use crate::shared::Client;
use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

pub(super) struct Record {
    client: Client,
    pub id: String,
    /// Ties the scan to the command that asked for it.
    pub account: String,
}

impl Record {
    pub(super) fn new(client: &Client, account: String) -> Result<Self> {
        let id = std::fs::read_to_string("/proc/sys/kernel/random/uuid").context("making a scan ID")?;
        Ok(Self { client: client.clone(), id: id.trim().into(), account })
    }

    /// Returns once the record is stored. `payload` is the ID as a command's status holds it.
    pub(super) async fn write(&self, state: &str, detail: &str) {
        let Self { client, id, account } = self;
        let object = json!({
            "apiVersion": CONFIG_MAPS.api_version,
            "kind": CONFIG_MAPS.kind,
            "metadata": {"name": format!("scan-{id}"), "namespace": client.namespace(), "labels": {"record": "scan"}},
            "data": {"id": id, "payload": STANDARD.encode(id), "account": account, "state": state, "detail": detail},
        });
        while let Err(error) = client.apply(&CONFIG_MAPS, &object).await {
            tracing::warn!("{error:#}");
            tokio::time::sleep(PAUSE).await;
        }
        tracing::info!("scan {id} for {account}: {state}");
    }
}

/// Marks the scans that an earlier process left running.
pub(super) async fn mark_lost(client: &Client) -> Result<()> {
    let records = client.list_labelled(&CONFIG_MAPS, client.namespace(), "record=scan").await?;
    for record in records.iter().filter(|record| record["data"]["state"] == "running") {
        let unchanged = json!({"resourceVersion": record["metadata"]["resourceVersion"]});
        client.patch(&CONFIG_MAPS.path_of(record), &json!({"metadata": unchanged, "data": {"state": "lost"}})).await?;
    }
    Ok(())
}
