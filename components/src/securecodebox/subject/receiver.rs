//! Records what the workers say of themselves, and hands them their orders.
//!
//! `GET /` gives the [`Records`]. `POST /orders` takes a map from tasks to orders.

use super::{Order, PORT, Report};
use crate::shared::server;
use anyhow::Result;
use axum::{
    Json, Router,
    extract::State,
    routing::{get, post},
};
use serde::Serialize;
use std::{collections::BTreeMap, time::Duration};
use tokio::sync::watch;

/// A held worker asks again after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(clap::Parser)]
pub(in super::super) struct Flags {}

/// Each list has a task once for each run, in order of arrival.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Records {
    /// When this process started. Nothing older is on record.
    since: String,
    started: Vec<String>,
    finished: Vec<String>,
    failed: Vec<String>,
    /// For each task, those that had finished when it first started.
    started_after: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    orders: BTreeMap<String, Order>,
}

type Shared = State<watch::Sender<Records>>;

pub(in super::super) async fn run(_: Flags) -> Result<()> {
    let records = Records { since: jiff::Timestamp::now().to_string(), ..Records::default() };
    let routes = Router::new()
        .route("/", get(async |State(records): Shared| Json(records.borrow().clone())))
        .route("/orders", post(set_orders))
        .route("/start", post(start))
        .route("/ask", post(ask))
        .route("/finish", post(finish));
    server::http(PORT, routes.with_state(watch::Sender::new(records))).await
}

async fn set_orders(State(records): Shared, Json(orders): Json<BTreeMap<String, Order>>) {
    records.send_modify(|records| records.orders.extend(orders));
}

async fn start(State(records): Shared, Json(Report { task }): Json<Report>) {
    records.send_modify(|records| {
        records.started_after.entry(task.clone()).or_insert_with(|| records.finished.clone());
        records.started.push(task);
    });
}

/// Answers `succeed`, `fail`, or after a while `hold`.
async fn ask(State(records): Shared, Json(Report { task }): Json<Report>) -> Json<Order> {
    let is_free = |records: &Records| records.orders.get(&task) != Some(&Order::Hold);
    let _ = tokio::time::timeout(LONGEST_WAIT, records.subscribe().wait_for(is_free)).await;
    let mut answer = Order::Hold;
    records.send_modify(|records| {
        answer = match records.orders.get(&task).copied().unwrap_or_default() {
            Order::FailOnce if records.failed.contains(&task) => Order::Succeed,
            Order::FailOnce => Order::Fail,
            order => order,
        };
        if answer == Order::Fail {
            records.failed.push(task);
        }
    });
    Json(answer)
}

async fn finish(State(records): Shared, Json(Report { task }): Json<Report>) {
    records.send_modify(|records| records.finished.push(task));
}
