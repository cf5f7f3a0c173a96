//! Signals to a container's processes. They come from the node, since nothing inside can kill or stop process 1.

use super::{Active, node_agent};
use crate::{
    Context, Result,
    api::{container_statuses, pod_path, text_at, title, titles},
    probe::Pods,
    wait::{self, ensure},
};
use futures::future::try_join_all;
use serde_json::Value;
use std::{sync::atomic::Ordering, time::Duration};

/// Sets `$ids` to the processes whose mounts hold `$1`.
pub(super) const FIND: &str = r#"ids=$(grep -lsF -- "$1" /proc/[0-9]*/mountinfo | cut -d/ -f3)
    [ -n "$ids" ] || { echo "the container has no process" >&2; exit 1; }"#;

/// Text found in the mounts of one container's processes alone: the place of its termination log.
pub(super) fn mark(pod: &Value, container: &str) -> String {
    format!("/pods/{}/containers/{container}/", text_at(pod, "/metadata/uid"))
}

/// Signals the container, and for STOP waits until all of it has stopped.
async fn signal(context: &Context, pod: &Value, container: &str, signal: &str) -> Result<()> {
    if context.cluster.is_borrowed() {
        return node_agent::signal(context, text_at(pod, "/spec/nodeName"), &mark(pod, container), signal).await;
    }
    let script = format!(
        r#"{FIND}
        kill -s "$2" $ids 2>/dev/null
        [ "$2" = STOP ] || exit 0
        for id in $ids; do while grep -qs '^State:.[RSD]' /proc/$id/status; do sleep 0.01; done; done"#
    );
    let command = ["sh", "-c", &script, "signal", &mark(pod, container), signal];
    context.cluster.on_node(text_at(pod, "/spec/nodeName"), &command, &[]).await.map(drop)
}

fn status<'a>(pod: &'a Value, container: &str) -> &'a Value {
    container_statuses(pod).find(|status| status["name"] == container).unwrap_or(&Value::Null)
}

pub(super) async fn kill(context: Context, pods: &Pods, within: Duration) -> Result<Active> {
    let (targets, mut killed) = (pods.targets(&context).await?, Vec::new());
    node_agent::prepare(&context, &targets, within).await?;
    for pod in targets {
        let container = pods.container_in(&pod).to_owned();
        // The kubelet reports a start a little after the process exists.
        let running = async || {
            let pod = context.api.get(&pod_path(&pod)).await?;
            ensure(status(&pod, &container)["state"]["running"].is_object(), "it does not").map(|()| pod)
        };
        let pod = wait::until(within, &format!("{} to run", title(&pod)), running).await?;
        signal(&context, &pod, &container, "KILL").await?;
        killed.push((pod, container));
    }
    let ended = async |(pod, container): &(Value, String)| {
        let has_ended = async || {
            let now = match context.api.get(&pod_path(pod)).await {
                Err(error) if error.is_absent() => return Ok(format!("{} is gone", title(pod))),
                other => other?,
            };
            let (id, now) = (&status(pod, container)["containerID"], status(&now, container));
            let end = [&now["state"]["terminated"], &now["lastState"]["terminated"]]
                .into_iter()
                .find(|end| end["containerID"] == *id);
            ensure(end.is_some(), "the kubelet reports no end")?;
            Ok(format!("{container} in {} exited with {}", title(pod), end.unwrap_or(&Value::Null)["exitCode"]))
        };
        wait::until(within, "the container to end", has_ended).await
    };
    let proof = try_join_all(killed.iter().map(ended)).await?.join("; ");
    Ok(Active::new(proof, async move {
        for (pod, container) in killed.iter().filter(|(pod, _)| pod["spec"]["restartPolicy"] == "Always") {
            let is_back = async || {
                let now = context.api.get(&pod_path(pod)).await?;
                let (now, before) = (status(&now, container), status(pod, container));
                ensure(now["containerID"] != before["containerID"] && now["ready"] == true, "it is not ready")
            };
            wait::until(within, &format!("{} to restart", title(pod)), is_back).await?;
        }
        Ok(())
    }))
}

pub(super) async fn pause(context: Context, pods: &Pods, within: Duration) -> Result<Active> {
    let (targets, pods) = (pods.targets(&context).await?, pods.clone());
    node_agent::prepare(&context, &targets, within).await?;
    context.paused.fetch_add(1, Ordering::Relaxed);
    for pod in &targets {
        wait::until(within, "the container to stop", || signal(&context, pod, pods.container_in(pod), "STOP")).await?;
    }
    let proof = format!("the processes of {} are stopped", titles(&targets));
    Ok(Active::new(proof, async move {
        for pod in &targets {
            // A liveness probe may have had the container replaced.
            let resumed = signal(&context, pod, pods.container_in(pod), "CONT").await;
            resumed.or_else(|error| if error.to_string().contains("has no process") { Ok(()) } else { Err(error) })?;
        }
        context.paused.fetch_sub(1, Ordering::Relaxed);
        Ok(())
    }))
}
