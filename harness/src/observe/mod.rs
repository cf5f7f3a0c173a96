//! Records what a cluster does: watches that keep every version, samples, and the reads that give them an order.

mod recorder;
mod watch;

pub(crate) use recorder::Recorder;

use crate::{
    Context,
    history::{Event, Time},
    probe::Probe,
    scenario::Compiled,
};
use std::time::Duration;
use tokio::{sync::watch::Receiver, task::JoinSet};

/// Starts recording every source of `compiled`. Recording ends when the set is dropped.
pub(crate) fn start(recorder: &Recorder, context: &Context, compiled: &Compiled) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    for (name, selection) in &compiled.observe {
        tasks.spawn(watch::Watch::new(recorder, context, name, selection).run(recorder.demand(name)));
    }
    for (name, probe) in &compiled.probes {
        tasks.spawn(sample(recorder.clone(), context.clone(), name.clone(), probe.clone(), recorder.demand(name)));
    }
    let recorder = recorder.clone();
    tasks.spawn(async move {
        // A deadline can run out while nothing happens.
        loop {
            tokio::time::sleep(Duration::from_millis(50)).await;
            recorder.ask_for_reads();
        }
    });
    tasks
}

async fn sample(recorder: Recorder, context: Context, source: String, probe: Probe, mut demand: Receiver<Time>) {
    loop {
        let began = recorder.now();
        let reading = probe.read(&context).await;
        let (value, unknown) = reading.value.map_or_else(|why| (Default::default(), Some(why)), |value| (value, None));
        recorder.record(Event::Sample { source: source.clone(), began, value, unknown, version: reading.version });
        // On a slow machine, samples at the usual pace would starve the product that they watch.
        let pause = context.scaled(probe.interval());
        let _ = tokio::time::timeout(pause, demand.wait_for(|wanted| *wanted > began)).await;
    }
}
