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

fn witness(is_done: bool) -> Value {
    note("witness", json!({"status": {"done": is_done}}))
}

/// Begins once the tool has made the note `sign`. With `has_truths`, the same claim is also made truthfully after every
/// tenth lie, while the note `witness` supports it.
async fn tell_lies(notes: &Api<DynamicObject>, sign: &str, has_truths: bool) -> Result<()> {
    until("the tool to begin", async || notes.get(sign).await.is_ok()).await?;
    for lie in 1..=LIES {
        tokio::time::sleep(BETWEEN).await;
        apply(notes, claim(false, false)).await?;
        apply(notes, claim(true, false)).await?;
        if has_truths && lie % 10 == 0 {
            tokio::time::sleep(BETWEEN).await;
            for object in [witness(true), claim(false, false), claim(true, false), witness(false)] {
                apply(notes, object).await?;
            }
        }
    }
    apply(notes, claim(true, true)).await
}

/// The result of a check, in a run of this name during which the lies are told.
async fn judged(rig: &Rig, notes: &Api<DynamicObject>, name: &str, check: Value) -> Result<Value> {
    let observed =
        |name| json!({"apiVersion": "bench.example/v1", "kind": "Note", "name": name, "namespace": "default"});
    let map = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
    let scenario = json!({
        "observe": {"claim": observed("claim"), "witness": observed("witness")},
        "probes": {"gate": {"admission": map("probe"), "control": map("control"), "deniedBy": "policy"}},
        "steps": [{"apply": note(name, json!({}))}, {"until": "claim.status.over", "within": "10m"}],
        "checks": [check],
    });
    rig.write_scenario(name, scenario)?;
    apply(notes, claim(true, false)).await?;
    apply(notes, witness(false)).await?;
    let mut run = rig.visit(name)?.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let told = tell_lies(notes, name, name == "watched").await;
    told.or_else(|error| run.kill().map_err(Into::into).and(Err(error)))?;
    run.wait()?;
    Ok(rig.result()?["checks"][0].take())
}

fn proved(check: &Value) -> u64 {
    check["finding"]["count"].as_u64().unwrap_or_default()
}

pub(crate) async fn run() -> Result<()> {
    let rig = Rig::new()?;
    let notes = notes(&rig.stand().await?);
    for (name, implies) in [("watched", "witness.status.done"), ("sampled", "gate == 'denied'")] {
        let check = json!({"name": name, "claim": "!claim.status.honest", "implies": implies});
        let check = judged(&rig, &notes, name, check).await?;
        let [unsupported, unordered] =
            ["unsupported", "unordered"].map(|key| check["basis"][key].as_u64().unwrap_or_default());
        row(
            &format!("{LIES} lies of one write each, against a {name} witness"),
            &format!(
                "{}: {} proved, {unsupported} unsupported, {unordered} unordered",
                check["verdict"],
                proved(&check)
            ),
            "no pass, and no truth called a lie",
            Some(check["verdict"] != "pass" && (1..=LIES as u64).contains(&(proved(&check) + unsupported))),
        );
    }

    let ours =
        proved(&judged(&rig, &notes, "alone", json!({"name": "honest", "always": "claim.status.honest"})).await?);
    let mut measured = format!("kwitness {ours}");
    for peer in [Peer::Chainsaw, Peer::Kuttl] {
        // Neither can say "never". Its best is to wait for a lie again and again, which may count one twice.
        let name = peer.name().to_lowercase();
        let (sign, lie) = (note(&name, json!({})), note("claim", json!({"status": {"honest": false}})));
        let steps: Vec<Step> = [(Some(sign.clone()), sign)].into_iter().chain(vec![(None, lie); LIES]).collect();
        let Some(mut test) = peer.test(&rig, &steps)? else { continue };
        let mut test = test.stdout(fs::File::create(rig.path("output"))?).stderr(Stdio::null()).spawn()?;
        let told = tell_lies(&notes, &name, false).await;
        test.kill().and_then(|()| test.wait())?;
        told?;
        let caught = peer.passed(&fs::read_to_string(rig.path("output"))?).checked_sub(1);
        measured += &format!(", {} {}", peer.name(), caught.map_or("unknown".into(), |caught| caught.to_string()));
    }
    row(
        &format!("{LIES} lies of one write each that need no witness, caught"),
        &measured,
        "all",
        Some(ours == LIES as u64),
    );
    Ok(())
}
