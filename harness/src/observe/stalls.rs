//! Measures the time that the cluster and its controllers lose. The recorder notices kwitness's own stalls itself.

use super::{Recorder, processes::Processes};
use crate::{
    Context,
    api::text_at,
    history::{Event, Stalled, Time},
    scenario::Selection,
};
use std::{sync::atomic::Ordering, time::Duration};
use tokio::time::{sleep, timeout};

/// How long an answer may take, before the time scale, without counting as a stall. It is also the pause between two.
pub(super) const PROMPT: Duration = Duration::from_millis(400);
/// After so long without a break, what is stopped is taken to be broken rather than stalled, and deadlines run again.
const LONGEST: Time = 120_000_000;
/// How often the processes are looked at.
const PERIOD: Duration = Duration::from_secs(1);

/// Records stalls until it is dropped.
pub(crate) async fn measure(recorder: Recorder, context: Context) {
    let namespace = format!("/api/v1/namespaces/{}", context.namespace());
    let ask = async || drop(context.api.get(&namespace).await);
    tokio::join!(time_answers(&recorder, context.scaled(PROMPT), ask), time_processes(&recorder, &context));
}

/// Asks again and again. An answer that is not `prompt` was a stall, which is recorded while it lasts.
pub(super) async fn time_answers<F: Future<Output = ()>>(recorder: &Recorder, prompt: Duration, ask: impl Fn() -> F) {
    loop {
        let (asked, mut answer) = (recorder.now(), std::pin::pin!(ask()));
        let (mut counted, mut is_answered) = (asked, timeout(prompt, &mut answer).await.is_ok());
        let is_stall = !is_answered;
        while is_stall && counted - asked < LONGEST {
            let now = recorder.now();
            recorder.record(Event::Stall { lost: now - counted, of: Stalled::Cluster });
            counted = now;
            if is_answered {
                break;
            }
            is_answered = timeout(prompt / 2, &mut answer).await.is_ok();
        }
        if !is_answered {
            answer.await;
        }
        sleep(prompt).await;
    }
}

async fn time_processes(recorder: &Recorder, context: &Context) {
    let (mut processes, mut looked, mut running) =
        (Processes::below(context.cluster.first_process()), 0, recorder.now());
    loop {
        let is_pausing = || context.paused.load(Ordering::Relaxed) > 0;
        let (was_pausing, look) = (is_pausing(), move || (processes.look(), processes));
        let Ok((seen, next)) = tokio::task::spawn_blocking(look).await else { return };
        let now = recorder.now();
        let is_controller_stopped = !was_pausing && !is_pausing() && is_installed(context, &seen.stopped_mounts).await;
        let share = if seen.is_service_stopped || is_controller_stopped {
            if now - running < LONGEST { 1.0 } else { 0.0 }
        } else {
            running = now;
            seen.starved
        };
        if looked > 0 && share > 0.0 {
            recorder.record(Event::Stall { lost: ((now - looked) as f64 * share) as Time, of: Stalled::Process });
        }
        (processes, looked) = (next, now);
        sleep(PERIOD).await;
    }
}

/// Whether one of these mount tables is that of a pod which the run installed. Any other may be another run's `pause`.
async fn is_installed(context: &Context, mounts: &[String]) -> bool {
    for namespace in context.installed.namespaces().into_iter().filter(|_| !mounts.is_empty()) {
        let pods = context.api.list(&Selection::of("v1", "Pod").in_namespace(namespace)).await.unwrap_or_default();
        let mut uids = pods.iter().filter(|pod| context.installed.runs(pod)).map(|pod| text_at(pod, "/metadata/uid"));
        if uids.any(|uid| mounts.iter().any(|table| table.contains(uid))) {
            return true;
        }
    }
    false
}
