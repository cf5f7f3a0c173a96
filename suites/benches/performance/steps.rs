//! Steps that each apply an object and wait for a controller to answer in its status.

use crate::{
    rig::{Rig, median, note, notes, timed},
    row,
    tools::{Peer, Step},
};
use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt};
use kube::{
    Api,
    api::{DynamicObject, Patch, PatchParams},
    runtime::{WatchStreamExt, watcher},
};
use serde_json::json;
use tokio::task::{JoinSet, block_in_place};

const STEPS: usize = 100;

/// Copies each note's spec to its status.
async fn echo(notes: Api<DynamicObject>) -> Result<()> {
    let mut changes = watcher(notes.clone(), watcher::Config::default()).applied_objects().boxed();
    while let Some(note) = changes.try_next().await? {
        if note.data["spec"] != note.data["status"] {
            let (name, status) = (note.metadata.name.unwrap_or_default(), json!({"status": note.data["spec"]}));
            // The note may have been deleted since.
            let _ = notes.patch(&name, &PatchParams::default(), &Patch::Merge(status)).await;
        }
    }
    Ok(())
}

pub(crate) async fn run() -> Result<()> {
    let (rig, mut controller) = (Rig::new()?, JoinSet::new());
    controller.spawn(echo(notes(&rig.stand().await?)));
    let step = |n| (Some(note("step", json!({"spec": {"n": n}}))), note("step", json!({"status": {"n": n}})));
    let steps: Vec<Step> = (1..=STEPS).map(step).collect();
    let own = steps.iter().flat_map(|(object, wanted)| [json!({"apply": object}), json!({"expect": wanted})]);
    rig.write_scenario("steps", json!({"steps": own.collect::<Vec<_>>()}))?;
    block_in_place(|| {
        let ours = median((0..3).map(|_| Ok(timed(&mut rig.visit("steps")?)?.1)).collect::<Result<_>>()?);
        for (peer, target) in [(Peer::Chainsaw, 2.0), (Peer::Kuttl, 10.0)] {
            let (what, wanted) = (format!("{STEPS} steps, against {}", peer.name()), format!("{target} times"));
            let Some(mut test) = peer.test(&rig, &steps)? else {
                row(&what, "it is not on PATH", &wanted, None);
                continue;
            };
            let (output, theirs) = timed(&mut test)?;
            ensure!(peer.passed(&output) == STEPS, "{} did not take every step:\n{output}", peer.name());
            let measured = format!("{:.1} times its speed ({ours:.1} s and {theirs:.1} s)", theirs / ours);
            row(&what, &measured, &wanted, Some(theirs / ours >= target));
        }
        Ok(())
    })
}
