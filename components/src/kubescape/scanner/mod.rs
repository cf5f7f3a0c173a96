//! A scanner with the real one's HTTP API, which scenarios can steer and whose records they read.
//!
//! Like the real one, it answers from memory, so it knows no scan from before a restart.

mod controls;
mod orders;
mod record;

use crate::shared::{Client, server, text_at};
use anyhow::{Result, ensure};
use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use orders::Orders;
use record::Record;
use serde_json::{Value, json};
use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};
use tokio::sync::Notify;

const PAUSE: Duration = Duration::from_millis(250);

struct Scan {
    id: String,
    cancel: Arc<Notify>,
    /// What `/v1/status` says of it.
    answer: Value,
}

struct Scanner {
    client: Client,
    /// In order of arrival.
    scans: Mutex<Vec<Scan>>,
}

pub(super) async fn run() -> Result<()> {
    let scanner = Arc::new(Scanner { client: Client::new("scanner")?, scans: Mutex::default() });
    while let Err(error) = record::mark_lost(&scanner.client).await {
        tracing::warn!("{error:#}");
        tokio::time::sleep(PAUSE).await;
    }
    let readiness = server::Readiness::default();
    readiness.set(true);
    let routes = Router::new().route("/v1/scan", post(start).delete(cancel)).route("/v1/status", get(status));
    server::http(8080, routes.with_state(scanner).merge(readiness.routes())).await
}

impl Scanner {
    fn scans(&self) -> MutexGuard<'_, Vec<Scan>> {
        self.scans.lock().expect("no holder panics")
    }

    /// Looks at the scan that the query names, or at the latest if it names none.
    fn with_scan<T>(&self, uri: &Uri, look: impl FnOnce(&Scan) -> T) -> Option<T> {
        self.scans().iter().rfind(|scan| id_in(uri).is_none_or(|id| id == scan.id)).map(look)
    }

    async fn accept(self: Arc<Self>, body: Bytes) -> Result<Response> {
        let request: Value = serde_json::from_slice(&body)?;
        let account = text_at(&request, "/account").to_owned();
        let orders = Orders::read(&self.client, &account).await?;
        let record = Record::new(&self.client, account)?;
        if orders.has("refuse") || orders.has("garble") {
            record.write("refused", "").await;
            ensure!(orders.has("garble"), "the scanner was told to refuse");
            return Ok("<html>no scanner here</html>".into_response());
        }
        record.write("running", "").await;
        let (answer, cancel) = (json!({"id": record.id, "type": "busy"}), Arc::new(Notify::new()));
        self.scans().push(Scan { id: record.id.clone(), cancel: cancel.clone(), answer: answer.clone() });
        tokio::spawn(async move {
            let (outcome, detail) = tokio::select! {
                () = cancel.notified() => ("cancelled", String::new()),
                report = self.work(&record.account, &request) => match report {
                    Ok(failing) => ("succeeded", failing.join("\n")),
                    Err(error) => ("failed", format!("{error:#}")),
                },
            };
            // The record comes first, so that nobody can learn of an outcome that it lacks.
            record.write(outcome, &detail).await;
            if let Some(scan) = self.scans().iter_mut().find(|scan| scan.id == record.id) {
                scan.answer = orders.last_answer(&record.id, outcome, &detail);
            }
        });
        Ok(Json(answer).into_response())
    }

    /// The failing controls, once the scan is no longer held.
    async fn work(&self, account: &str, request: &Value) -> Result<Vec<String>> {
        loop {
            match Orders::read(&self.client, account).await {
                Ok(orders) if orders.has("hold") => {}
                Ok(orders) => {
                    ensure!(!orders.has("fail"), "the scanner was told to fail");
                    return controls::scan(&self.client, request).await;
                }
                Err(error) => tracing::warn!("{error:#}"),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// The operator spells the parameter `ID`, and other clients `id`.
fn id_in(uri: &Uri) -> Option<&str> {
    let mut pairs = uri.query()?.split('&').filter_map(|pair| pair.split_once('='));
    pairs.find(|(name, _)| name.eq_ignore_ascii_case("id")).map(|(_, id)| id)
}

async fn start(State(scanner): State<Arc<Scanner>>, body: Bytes) -> Response {
    // In a task of its own, so that a client that goes away leaves nothing half done.
    let accepted = tokio::spawn(scanner.accept(body)).await.unwrap_or_else(|error| Err(error.into()));
    accepted.unwrap_or_else(|error| {
        let answer = json!({"type": "error", "response": format!("{error:#}")});
        (StatusCode::INTERNAL_SERVER_ERROR, Json(answer)).into_response()
    })
}

async fn status(State(scanner): State<Arc<Scanner>>, uri: Uri) -> Json<Value> {
    let known = scanner.with_scan(&uri, |scan| scan.answer.clone());
    Json(known.unwrap_or_else(|| json!({"id": id_in(&uri).unwrap_or_default(), "type": "notBusy"})))
}

async fn cancel(State(scanner): State<Arc<Scanner>>, uri: Uri) -> StatusCode {
    scanner.with_scan(&uri, |scan| scan.cancel.notify_one()).map_or(StatusCode::NOT_FOUND, |()| StatusCode::OK)
}
