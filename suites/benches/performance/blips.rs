//! False statuses that each last one write.

use crate::{
    rig::{Rig, apply, note, notes, until},
    row,
    tools::{Peer, Step},
};
use anyhow::Result;
use kube::{Api, api::DynamicObject};
use serde_json::{Value, json};
use std::{fs, process::Stdio, time::Duration};

const LIES: usize = 1000;
const BETWEEN: Duration = Duration::from_millis(20);

fn claim(is_honest: bool, is_over: bool) -> Value {
    note("claim", json!({"status": {"honest": is_honest, "over": is_over}}))
}

/// Begins once the tool has made the note `sign`.
async fn tell_lies(notes: &Api<DynamicObject>, sign: &str) -> Result<()> {
    until("the tool to begin", async || notes.get(sign).await.is_ok()).await?;
    for _ in 0..LIES {
        tokio::time::sleep(BETWEEN).await;
        apply(notes, claim(false, false)).await?;
        apply(notes, claim(true, false)).await?;
    }
    apply(notes, claim(true, true)).await
}

pub(crate) async fn run() -> Result<()> {
    let rig = Rig::new()?;
    let notes = notes(&rig.stand().await?);
    let scenario = json!({
        "observe": {"claim": {"apiVersion": "bench.example/v1", "kind": "Note", "name": "claim", "namespace": "default"}},
        "steps": [{"apply": note("kwitness", json!({}))}, {"until": "claim.status.over", "within": "10m"}],
        "checks": [{"name": "honest", "always": "claim.status.honest"}],
    });
    rig.write_scenario("blips", scenario)?;
    apply(&notes, claim(true, false)).await?;
    let mut run = rig.visit("blips")?.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let told = tell_lies(&notes, "kwitness").await;
    told.or_else(|error| run.kill().map_err(Into::into).and(Err(error)))?;
    run.wait()?;
    let ours = rig.result()?["checks"][0]["finding"]["count"].as_u64().unwrap_or_default();

    let mut measured = format!("kwitness {ours}");
    for peer in [Peer::Chainsaw, Peer::Kuttl] {
        // Neither can say "never". Its best is to wait for a lie again and again, which may count one twice.
        let name = peer.name().to_lowercase();
        let (sign, lie) = (note(&name, json!({})), note("claim", json!({"status": {"honest": false}})));
        let steps: Vec<Step> = [(Some(sign.clone()), sign)].into_iter().chain(vec![(None, lie); LIES]).collect();
        let Some(mut test) = peer.test(&rig, &steps)? else { continue };
        let mut test = test.stdout(fs::File::create(rig.path("output"))?).stderr(Stdio::null()).spawn()?;
        let told = tell_lies(&notes, &name).await;
        test.kill().and_then(|()| test.wait())?;
        told?;
        let caught = peer.passed(&fs::read_to_string(rig.path("output"))?).checked_sub(1);
        measured += &format!(", {} {}", peer.name(), caught.map_or("unknown".into(), |caught| caught.to_string()));
    }
    row(&format!("{LIES} lies of one write each, caught"), &measured, "all", Some(ours == LIES as u64));
    Ok(())
}
