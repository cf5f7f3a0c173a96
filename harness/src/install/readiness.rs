//! Waits for workloads, and gives up early on a pod that will never start.

use crate::{
    Context, Error, Result,
    api::{condition_is, container_statuses, items, pod_path, text_at, title},
    progress,
    scenario::{Selection, Span},
    text, wait,
};
use serde_json::Value;
use std::time::Duration;

/// How often a container may end before it is given up on. Products often crash once or twice while others start.
const RESTARTS: u64 = 3;

pub(super) fn is_workload(object: &Value) -> bool {
    matches!(text_at(object, "/apiVersion"), "v1" | "apps/v1")
        && matches!(text_at(object, "/kind"), "Deployment" | "StatefulSet" | "DaemonSet" | "Pod")
}

/// The pods that a workload or a Job selects.
pub(crate) fn pods_of(workload: &Value) -> Selection {
    let selector = &workload["spec"]["selector"];
    let labels = selector["matchLabels"].as_object().into_iter().flatten();
    let labels = labels.map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default()));
    let expressions = items(&selector["matchExpressions"]).iter().map(|one| {
        let (key, values) = (text_at(one, "/key"), items(&one["values"]).iter().filter_map(Value::as_str));
        match text_at(one, "/operator") {
            "Exists" => key.into(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), values.collect::<Vec<_>>().join(",")),
        }
    });
    let pods = Selection::of("v1", "Pod").in_namespace(text_at(workload, "/metadata/namespace"));
    match text_at(workload, "/kind") {
        "Pod" => pods.named(text_at(workload, "/metadata/name")),
        _ => pods.labelled(labels.chain(expressions).collect::<Vec<_>>().join(",")),
    }
}

fn is_ready(object: &Value) -> bool {
    let count = |pointer| object.pointer(pointer).and_then(Value::as_u64).unwrap_or_default();
    let (wanted, counts) = match text_at(object, "/kind") {
        "CustomResourceDefinition" => return condition_is(object, "Established", "True"),
        "Pod" => return condition_is(object, "Ready", "True") || object["status"]["phase"] == "Succeeded",
        "DaemonSet" => (
            "/status/desiredNumberScheduled",
            ["/status/numberReady", "/status/updatedNumberScheduled", "/status/currentNumberScheduled"],
        ),
        _ => ("/spec/replicas", ["/status/readyReplicas", "/status/updatedReplicas", "/status/replicas"]),
    };
    count("/status/observedGeneration") >= count("/metadata/generation")
        && counts.iter().all(|one| count(one) == count(wanted))
}

/// Returns once the workloads among `objects` are rolled out and their CRDs are served.
pub(crate) async fn ready(context: &Context, objects: &[Value], limit: Duration) -> Result<()> {
    let began = wait::Instant::now();
    for object in objects.iter().filter(|one| is_workload(one) || one["kind"] == "CustomResourceDefinition") {
        let path = context.api.paths(object).await?.1;
        let _stage = is_workload(object).then(|| progress::stage(format!("waiting for {}", title(object))));
        loop {
            let now = context.api.get(&path).await?;
            if is_ready(&now) {
                break;
            }
            let pods = if is_workload(&now) { context.api.list(&pods_of(&now)).await? } else { Vec::new() };
            for pod in &pods {
                hopeless(context, pod).await.map_or(Ok(()), Err)?;
            }
            if began.elapsed() > limit {
                let conditions = pods.iter().chain([&now]).flat_map(|one| items(&one["status"]["conditions"]));
                let said: String =
                    conditions.filter_map(|one| Some(format!("\n  {}", one["message"].as_str()?))).collect();
                let troubles = crate::evidence::troubles(context).await;
                return Err(Error::setup(format!(
                    "{} was not ready after {}:{said}{troubles}",
                    title(&now),
                    Span(limit)
                ))
                .hint("see the logs and events.json in the evidence; on a slow machine, raise --time-scale"));
            }
            wait::pause(began).await;
        }
    }
    Ok(())
}

/// Returns when a pod in `namespace` will never start.
pub(super) async fn doomed(context: &Context, namespace: &str) -> Error {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        for pod in context.api.list(&Selection::of("v1", "Pod").in_namespace(namespace)).await.unwrap_or_default() {
            let is_ours = context.installed.runs(&pod) || pod["metadata"]["ownerReferences"][0]["kind"] == "Job";
            if is_ours && let Some(error) = hopeless(context, &pod).await {
                return error;
            }
        }
    }
}

async fn hopeless(context: &Context, pod: &Value) -> Option<Error> {
    for status in container_statuses(pod).filter(|_| pod["metadata"]["deletionTimestamp"].is_null()) {
        let (container, waiting) = (text_at(status, "/name"), &status["state"]["waiting"]);
        let cannot = |why: String| Error::setup(format!("{container} in {} cannot start: {why}", title(pod)));
        let reason = text_at(waiting, "/reason");
        if matches!(reason, "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName") {
            return Some(cannot(format!("{reason} for {}", text_at(status, "/image"))).hint(
                "pass the image with --image, and keep its pull policy from being Always: the cluster has no route out",
            ));
        }
        let end = [&status["state"]["terminated"], &status["lastState"]["terminated"]]
            .into_iter()
            .find(|end| end.is_object());
        let is_last = pod["status"]["phase"] == "Failed" && pod["metadata"]["ownerReferences"].is_null()
            || status["restartCount"].as_u64() >= Some(RESTARTS - 1) && status["state"]["running"].is_null();
        if let Some(end) = end.filter(|end| is_last && end["exitCode"] != 0) {
            let path = format!("{}/log?container={container}&tailLines=100", pod_path(pod));
            let log = context.api.text(http::Method::GET, &path, None).await.unwrap_or_default();
            let log = text::tail(text_at(end, "/message"), 8, 400) + &text::tail(&log, 8, 400);
            return Some(
                cannot(format!("it exits with {}{log}", end["exitCode"])).hint("its whole log is in the evidence"),
            );
        }
    }
    None
}
