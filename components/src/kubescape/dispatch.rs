//! The operator's side of the scanner's HTTP API.

use crate::shared::text_at;
use anyhow::{Context, Result, bail, ensure};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const ADDRESS: &str = "http://kubescape:8080";
const POLL: Duration = Duration::from_millis(500);
const REQUEST: Duration = Duration::from_secs(10);
/// How long the scanner may be out of reach before a scan is given up: one that has not begun, and one that has.
const PATIENCE_TO_START: Duration = Duration::from_secs(10);
const PATIENCE_TO_FOLLOW: Duration = Duration::from_secs(30);

pub(super) struct Scanner(reqwest::Client);

impl Scanner {
    pub(super) fn new() -> Result<Self> {
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        Ok(Self(builder.connect_timeout(REQUEST / 3).timeout(REQUEST).build()?))
    }

    /// Starts a scan and gives its ID. Only a request that was never sent is tried again.
    pub(super) async fn start(&self, request: &Value) -> Result<String> {
        let began = Instant::now();
        let response = loop {
            match self.0.post(format!("{ADDRESS}/v1/scan?keep=false")).json(request).send().await {
                Err(error) if error.is_connect() && began.elapsed() < PATIENCE_TO_START => sleep(POLL).await,
                other => break other?,
            }
        };
        let answer = read(response).await?;
        let id = text_at(&answer, "/id");
        ensure!(answer["type"] != "error" && !id.is_empty(), "the scanner answered {answer}");
        Ok(id.into())
    }

    /// The scanner's first answer about `id` that is not `busy`.
    pub(super) async fn last_answer(&self, id: &str) -> Result<Value> {
        let mut heard = Instant::now();
        loop {
            match async { read(self.0.get(format!("{ADDRESS}/v1/status?ID={id}")).send().await?).await }.await {
                Ok(answer) if answer["type"] == "busy" => heard = Instant::now(),
                Err(error) if heard.elapsed() < PATIENCE_TO_FOLLOW => tracing::warn!("scan {id}: {error:#}"),
                other => return other.context("the outcome is unknown"),
            }
            sleep(POLL).await;
        }
    }
}

async fn read(response: Response) -> Result<Value> {
    ensure!(response.status() == StatusCode::OK, "the scanner answered {}", response.status());
    response.json().await.context("the scanner's answer is not JSON")
}

/// Fails unless `answer` says that this very scan succeeded.
pub(super) fn confirm(id: &str, answer: &Value) -> Result<()> {
    match text_at(answer, "/outcome") {
        "succeeded" if answer["id"] == id && answer["type"] == "notBusy" => Ok(()),
        "failed" if answer["id"] == id => bail!("the scan failed: {}", text_at(answer, "/response")),
        "cancelled" if answer["id"] == id => bail!("the scan was cancelled"),
        _ => bail!("the outcome is unknown: the scanner answered {answer}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_a_success_for_the_same_scan_confirms_it() {
        assert!(confirm("a", &json!({"id": "a", "type": "notBusy", "outcome": "succeeded"})).is_ok());
        for (answer, said) in [
            (json!({"id": "a", "type": "notBusy", "outcome": "failed", "response": "no rules"}), "failed: no rules"),
            (json!({"id": "a", "type": "notBusy", "outcome": "cancelled"}), "was cancelled"),
            (json!({"id": "b", "type": "notBusy", "outcome": "succeeded"}), "unknown"),
            (json!({"id": "b", "type": "notBusy", "outcome": "failed"}), "unknown"),
            (json!({"id": "a", "type": "error", "outcome": "succeeded"}), "unknown"),
            (json!({"type": "notBusy", "outcome": "succeeded"}), "unknown"),
            (json!({"id": "a", "type": "notBusy"}), "unknown"),
            (json!({"type": "notBusy"}), "unknown"),
        ] {
            assert!(confirm("a", &answer).unwrap_err().to_string().contains(said), "{answer}");
        }
    }
}
