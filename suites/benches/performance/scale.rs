//! A long history over many objects, through a real API server.

use crate::{
    rig::{Rig, apply, note, notes, objects, until},
    row,
};
use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::Client;
use serde_json::json;
use std::{
    fs,
    process::{Child, Stdio},
    time::Duration,
};

/// Each object is made once and then changed.
const CHANGES_EACH: usize = 10;
/// The count is published after so many changes.
const BATCH: usize = 100;

/// Switches all objects on, then all off, and so on, and keeps the note `count` true.
async fn churn(client: &Client, namespace: &str, count: usize) -> Result<()> {
    let (notes, maps) = (notes(client), objects(client, namespace, ["", "ConfigMap"]));
    until("kwitness to begin", async || notes.get(namespace).await.is_ok()).await?;
    for round in 0..CHANGES_EACH {
        let state = ["on", "off"][round % 2];
        for first in (0..count).step_by(BATCH) {
            let write = |index| {
                let metadata = json!({"name": format!("item-{index}"), "labels": {"role": "item"}});
                apply(
                    &maps,
                    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"state": state}}),
                )
            };
            stream::iter(first..first + BATCH).map(write).buffer_unordered(16).try_collect::<()>().await?;
            let on = if state == "on" { first + BATCH } else { count - first - BATCH };
            apply(&notes, note("count", json!({"status": {"on": on, "over": false}}))).await?;
        }
    }
    apply(&notes, note("count", json!({"status": {"on": 0, "over": true}}))).await
}

/// Waits for the process, and gives the seconds of CPU that it used and its greatest resident size in MiB.
async fn cost(process: &mut Child) -> Result<(f64, f64)> {
    let (mut ticks, mut kibibytes) = (0.0, 0.0);
    let number = |word: &str| word.parse::<f64>().context("a number in /proc");
    while process.try_wait()?.is_none() {
        let [stat, status] =
            ["stat", "status"].map(|file| fs::read_to_string(format!("/proc/{}/{file}", process.id())));
        ticks = stat?.split(' ').skip(13).take(2).map(number).sum::<Result<f64>>()?;
        if let Some(peak) = status?.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1) {
            kibibytes = number(peak)?;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    ensure!(process.wait()?.success(), "the run did not pass");
    Ok((ticks / 100.0, kibibytes / 1024.0))
}

async fn measure(rig: &Rig, client: &Client, count: usize) -> Result<(f64, f64)> {
    let namespace = format!("items-{count}");
    let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
    apply(&objects(client, "", ["", "Namespace"]), home).await?;
    apply(&notes(client), note("count", json!({"status": {"on": 0, "over": false}}))).await?;
    let scenario = json!({
        "observe": {
            "count": {"apiVersion": "bench.example/v1", "kind": "Note", "name": "count", "namespace": "default"},
            "items": {"apiVersion": "v1", "kind": "ConfigMap", "selector": "role=item", "namespace": namespace},
        },
        "steps": [{"apply": note(&namespace, json!({}))}, {"until": "count.status.over", "within": "30m"}],
        "checks": [
            {"name": "count", "claim": "count.status.on", "equals": "size(items.filter(i, i.data.state == 'on'))", "within": "5s"},
            {"name": "states", "always": "items.all(i, i.data.state in ['on', 'off'])"},
        ],
    });
    rig.write_scenario("scale", scenario)?;
    let mut run = rig.visit("scale")?.stdout(fs::File::create(rig.path("output"))?).stderr(Stdio::null()).spawn()?;
    let both = tokio::try_join!(churn(client, &namespace, count), cost(&mut run));
    let _ = run.kill();
    Ok(both.with_context(|| fs::read_to_string(rig.path("output")).unwrap_or_default())?.1)
}

pub(crate) async fn run() -> Result<()> {
    let rig = Rig::new()?;
    let client = rig.stand().await?;
    let ((small, _), (large, memory)) = (measure(&rig, &client, 1000).await?, measure(&rig, &client, 10_000).await?);
    row(
        "100,000 changes over 10,000 objects, against a tenth",
        &format!("{:.1} times the CPU ({large:.1} s and {small:.1} s), {memory:.0} MiB", large / small),
        "12 times, 256 MiB",
        Some(large / small <= 12.0 && memory < 256.0),
    );
    Ok(())
}
