//! Which checks a fault holds up, when it puts some of the installed pods out of action.
//!
//! A status is late through no fault of the product if the program that writes it is down. If some other workload is
//! down, saying so in time is just what the status is for. RBAC tells who may write what.

use crate::{
    Context,
    api::{ApiResult, few_at_once, text_at},
    expr::Kind,
    fault::{Disables, Fault},
    history::Plan,
    scenario::Selection,
};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// Kinds that follow from a workload's own health, or from what a controller makes.
const OF_WORKLOADS: [&str; 8] =
    ["DaemonSet", "Deployment", "EndpointSlice", "Endpoints", "Job", "Pod", "ReplicaSet", "StatefulSet"];

/// Whether a fault stops deadlines, and if not those of all checks, the indices of which.
pub(super) struct Outage {
    pub disables: bool,
    pub checks: Option<Vec<usize>>,
}

impl Outage {
    /// `disables` is what the step says, if it does.
    pub(super) async fn of(
        fault: &Fault,
        disables: Option<bool>,
        context: &Context,
        plan: &Plan,
        observe: &BTreeMap<String, Selection>,
    ) -> Self {
        if let Some(disables) = disables {
            return Self { disables, checks: None };
        }
        match fault.disables(context).await {
            Disables::Nothing => Self { disables: false, checks: None },
            Disables::All => Self { disables: true, checks: None },
            Disables::Pods(pods) => Self { disables: true, checks: Some(held_up(context, &pods, plan, observe).await) },
        }
    }
}

/// The indices of the checks whose claims cannot be expected to move while `pods` are down.
async fn held_up(context: &Context, pods: &[Value], plan: &Plan, observe: &BTreeMap<String, Selection>) -> Vec<usize> {
    let account =
        |pod: &Value| ["/metadata/namespace", "/spec/serviceAccountName"].map(|at| text_at(pod, at).to_owned());
    let accounts: BTreeSet<_> = pods.iter().map(account).collect();
    let (mut held_up, mut writes) = (Vec::new(), BTreeMap::new());
    for (index, check) in plan.checks.iter().enumerate().filter(|(_, check)| check.within.is_some()) {
        let Ok((claim, witness)) = check.compile(&plan.scope) else { continue };
        let reads = claim.as_ref().unwrap_or(&witness).reads().iter();
        let mut is_held_up = false;
        for name in reads.filter(|name| plan.scope.names[*name] != Kind::Remembered) {
            // Nothing says who answers a probe.
            let Some(selection) = observe.get(name) else {
                is_held_up = true;
                break;
            };
            if !writes.contains_key(name) {
                writes.insert(name.clone(), may_write(context, &accounts, selection).await.unwrap_or(true));
            }
            is_held_up |= writes[name] || claim.is_none() && OF_WORKLOADS.contains(&&*selection.kind);
        }
        held_up.extend(is_held_up.then_some(index));
    }
    held_up
}

/// Whether one of the service `accounts`, each a namespace and a name, may change the selected objects.
async fn may_write(context: &Context, accounts: &BTreeSet<[String; 2]>, selection: &Selection) -> ApiResult<bool> {
    let resource = context.api.resource(&selection.api_version, &selection.kind).await?;
    let group = selection.api_version.rsplit_once('/').map_or("", |(group, _)| group);
    let mut reviews = Vec::new();
    for [home, name] in accounts {
        let namespace = match selection.namespace.as_deref() {
            _ if !resource.namespaced => "",
            // A right in all namespaces is also one in its own.
            Some("*") => home,
            given => given.unwrap_or(context.namespace()),
        };
        let writes =
            [("create", ""), ("update", ""), ("patch", ""), ("delete", ""), ("update", "status"), ("patch", "status")];
        reviews.extend(writes.map(|(verb, subresource)| {
            json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {
                "user": format!("system:serviceaccount:{home}:{name}"),
                "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{home}")],
                "resourceAttributes": {
                    "verb": verb, "group": group, "resource": resource.plural, "subresource": subresource,
                    "namespace": namespace, "name": selection.name,
                },
            }})
        }));
    }
    let answers = few_at_once(reviews.iter().map(|review| context.api.create(review, false))).await;
    answers.into_iter().try_fold(false, |may, answer| Ok(may || answer?["status"]["allowed"] == true))
}
