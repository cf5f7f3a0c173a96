//! Records what a cluster does: watches that keep every version, samples, the reads that give them an order, and the
//! time that the machine loses.

mod hiding;
mod processes;
mod recorder;
mod recording;
#[cfg(test)]
mod simulation;
mod stalls;
mod store;
mod watch;

pub(crate) use hiding::hide_again;
pub(crate) use recorder::Recorder;
pub(crate) use recording::{Ending, Recording};
pub(crate) use stalls::measure as measure_stalls;
pub(crate) use store::Selected;

use crate::{Context, scenario::Compiled};

/// Starts recording every source of `compiled`.
pub(crate) fn start(recorder: &Recorder, context: &Context, compiled: &Compiled) -> Recording {
    let mut recording = Recording::new(recorder);
    for (name, selection) in &compiled.observe {
        recording.watch(name, Selected::new(&context.api, selection));
    }
    for (name, probe) in &compiled.probes {
        // On a slow machine, samples at the usual pace would starve the product that they watch.
        let (pause, context, probe) = (context.scaled(probe.interval()), context.clone(), probe.clone());
        recording.sample(name, pause, move || {
            let (context, probe) = (context.clone(), probe.clone());
            async move { probe.read(&context).await }
        });
    }
    recording
}
