//! Frees the leader leases of the pods that a detour has replaced.
//!
//! A new pod is ready long before such a lease runs out, and does no work until then. That pause would be kwitness's
//! doing, and a scenario's deadlines would hold it against the controller.

use crate::{
    Context, Result,
    api::{MERGE_PATCH, text_at},
    scenario::Selection,
    wait::{self, ensure},
};
use http::Method;
use serde_json::{Value, json};
use std::time::Duration;

fn holder(lease: &Value) -> &str {
    text_at(lease, "/spec/holderIdentity")
}

/// Returns once each has a new holder, or would have run out. A holder's name begins with its pod's.
pub(super) async fn hand_over(context: &Context, workload: &Value) -> Result<()> {
    let (api, namespace) = (&context.api, text_at(workload, "/metadata/namespace"));
    let leases = api.list(&Selection::of("coordination.k8s.io/v1", "Lease").in_namespace(namespace)).await?;
    let pods = api.list(&Selection::of("v1", "Pod").in_namespace(namespace)).await?;
    let family = format!("{}-", text_at(workload, "/metadata/name"));
    let is_alive = |holder: &str| pods.iter().any(|pod| holder.starts_with(text_at(pod, "/metadata/name")));
    for lease in leases.iter().filter(|lease| holder(lease).starts_with(&family) && !is_alive(holder(lease))) {
        let path = api.paths(lease).await?.1;
        let version = &lease["metadata"]["resourceVersion"];
        let freed = json!({"metadata": {"resourceVersion": version}, "spec": {"holderIdentity": ""}});
        // It is refused if a new pod has taken the lease since.
        let _ = api.send(Method::PATCH, &path, Some((MERGE_PATCH, &freed))).await;
        let term = Duration::from_secs(lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or_default().min(60));
        let is_taken = async || ensure(![holder(lease), ""].contains(&holder(&api.get(&path).await?)), "it is free");
        // A controller need not want every lease again.
        let _ = wait::until(context.scaled(term), "a new leader", is_taken).await;
    }
    Ok(())
}
