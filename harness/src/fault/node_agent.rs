//! Reaches the processes on a node of somebody else's cluster, through a pod that shares the node's process ids.
//!
//! The pod has a namespace of its own, so that no scenario observes it. It stays until the run ends, because a paused
//! webhook could refuse the pod that was to resume it.

use crate::{
    Context, Error, Result,
    api::{pod_path, text_at},
    error::Doing,
    wait::{self, ensure},
};
use k8s_openapi::api::core::v1::Pod;
use kube::api::AttachParams;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::io::AsyncReadExt;

fn namespace(context: &Context) -> String {
    format!("{}-nodes", context.namespace())
}

/// Makes sure that an agent runs on the node of each pod. It does nothing on a cluster that kwitness made.
pub(super) async fn prepare(context: &Context, pods: &[Value], within: Duration) -> Result<()> {
    if !context.cluster.is_borrowed() {
        return Ok(());
    }
    context.cluster.permit_cluster_wide("signal processes from a hostPID pod")?;
    let name = namespace(context);
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
    context.ledger.add_object(format!("/api/v1/namespaces/{name}"));
    context.api.apply(&home, false).await?;
    for pod in pods {
        let runs = async || {
            let pod = context.api.get(&pod_path(pod)).await?;
            let agent = context.api.apply(&agent(context, text_at(&pod, "/spec/nodeName")), false).await?;
            ensure(agent["status"]["phase"] == "Running", format_args!("its status is {}", agent["status"]))
        };
        wait::until(within, "the hostPID pod to run", runs).await?;
    }
    Ok(())
}

fn agent(context: &Context, node: &str) -> Value {
    let security = json!({
        "runAsUser": 0, "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"], "add": ["KILL"]},
    });
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": node, "namespace": namespace(context)},
        "spec": {
            "nodeName": node, "hostPID": true, "automountServiceAccountToken": false,
            "tolerations": [{"operator": "Exists"}],
            "containers": [{"name": "agent", "image": context.workload, "securityContext": security}],
        },
    })
}

/// Has the agent on `node` send the signal to the processes whose mounts hold `mark`.
pub(super) async fn signal(context: &Context, node: &str, mark: &str, signal: &str) -> Result<()> {
    let agents = kube::Api::<Pod>::namespaced(context.api.client().clone(), &namespace(context));
    let (command, options) = (["/kwitness", "workload", "signal", mark, signal], AttachParams::default().stdout(false));
    let work = async {
        let mut process = agents.exec(node, command, &options).await.doing("run a command in the hostPID pod")?;
        let (status, mut said) = (process.take_status().expect("the status has not been taken"), String::new());
        if let Some(mut stderr) = process.stderr() {
            let _ = stderr.read_to_string(&mut said).await;
        }
        let status = status.await.unwrap_or_default();
        let failure = format!("{} {}", said.trim(), status.message.unwrap_or_default());
        ensure(status.status.as_deref() == Some("Success"), failure)
    };
    let heard = wait::timeout(context.scaled(Duration::from_secs(60)), work).await;
    heard.ok_or_else(|| Error::setup("the hostPID pod did not answer in time"))?
}
