//! How long a scenario waits for its cluster.

use crate::{
    rig::{Rig, median, timed},
    row,
    tools::is_on_path,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{fs, process::Command};

/// A program that starts a like cluster in some other way, and prints the seconds until a pod ran on it.
const PEER: &str = "plain-sandbox";
const RUNS: usize = 5;

/// Runs the scenario, and gives the seconds until it had its cluster and until its pod ran.
fn moments(rig: &Rig) -> Result<[f64; 2]> {
    timed(&mut rig.kwitness("run pod.yaml"))?;
    let history = fs::read_to_string(rig.path("out/pod/history.jsonl"))?;
    let lines = history.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let at = |event: &str| Some(lines.iter().find(|line| line["event"] == event)?["t"].as_f64()? / 1e6);
    Ok([at("cluster").context("no cluster")?, at("closing").context("no last step")?])
}

pub(crate) fn run() -> Result<()> {
    let rig = Rig::new()?;
    let container = json!({"name": "hold", "image": "${workload}", "args": ["hold"]});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one"}, "spec": {"containers": [container]}});
    // An object with no namespace makes it need a clean cluster, and leave one that is not.
    let role =
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "one"}});
    let scenario = json!({
        "name": "pod",
        "observe": {"pod": {"apiVersion": "v1", "kind": "Pod", "name": "one"}},
        "steps": [{"apply": [role, pod]}, {"expect": "pod.status.phase == 'Running'"}],
    });
    rig.write_scenario("pod", scenario)?;
    // The first run of each kind is left out: it fills the cache, or finds a cluster that needs no cleaning.
    let medians = || -> Result<[f64; 2]> {
        let runs = (0..=RUNS).map(|_| moments(&rig)).collect::<Result<Vec<_>>>()?;
        Ok([0, 1].map(|moment| median(runs[1..].iter().map(|run| run[moment]).collect())))
    };
    let [created, ours] = medians()?;

    let what = "From nothing to a running pod";
    if is_on_path(PEER) {
        let once = |_| Ok(timed(&mut Command::new(PEER))?.0.parse()?);
        let theirs = median((0..RUNS).map(once).collect::<Result<_>>()?);
        let measured = format!("{:.2} times the time of `{PEER}` ({ours:.1} s and {theirs:.1} s)", ours / theirs);
        row(what, &measured, "no slower", Some(ours <= theirs));
    } else {
        row(what, &format!("{ours:.1} s; `{PEER}` is not on PATH"), "no slower", None);
    }

    timed(&mut rig.kwitness("cluster up"))?;
    let [cleaned, _] = medians()?;
    let measured = format!("{:.1} times quicker ({cleaned:.2} s and {created:.1} s)", created / cleaned);
    row("Cleaning a cluster, against creating one", &measured, "10 times", Some(created / cleaned >= 10.0));
    Ok(())
}
