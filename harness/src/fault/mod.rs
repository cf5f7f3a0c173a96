//! Faults: each proves that it took hold, and each is undone.

mod api;
mod cut;
mod node_agent;
mod orphan;
mod process;
mod removal;
mod upgrade;

pub(crate) use api::Armed;
pub(crate) use removal::Workload;

use crate::{Context, Result, api::Api, probe::Pods, wait};
use futures::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Something that is made to go wrong.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) enum Fault {
    /// Sends SIGKILL to a container of each pod.
    Kill(Pods),
    /// Stops a container of each pod with SIGSTOP, until healed.
    Pause(Pods),
    /// Deletes pods.
    DeletePod(Pods),
    /// Deletes Jobs with their pods.
    DeleteJob(removal::Jobs),
    /// Takes all of a workload's pods away, until healed.
    ScaleToZero(removal::Workload),
    /// Replaces all of a workload's pods.
    Restart(removal::Workload),
    /// Leaves objects behind in a namespace that no longer exists, until healed.
    Orphan(orphan::Orphan),
    /// Drops the traffic from some pods to others or to the API server, until healed.
    Cut(cut::Cut),
    /// Makes a controller's request to the API server go wrong, when it comes.
    Api(api::ApiFault),
    /// Kills the API server and waits until it is back.
    RestartApiServer {},
    /// Upgrades a Helm release, or the product.
    Upgrade(upgrade::Upgrade),
}

/// What a fault puts out of action.
pub(crate) enum Disables {
    Nothing,
    Pods(Vec<serde_json::Value>),
    All,
}

/// A fault that has taken hold.
pub(crate) struct Active {
    /// What showed that it did, in one line.
    pub proof: String,
    /// Undoes the fault, and returns once what it hit has recovered.
    pub heal: BoxFuture<'static, Result<()>>,
}

impl Active {
    fn new(proof: impl Into<String>, heal: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        Self { proof: proof.into(), heal: heal.boxed() }
    }
}

impl Fault {
    /// What it does, in a few words.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Kill(pods) => format!("kill {pods}"),
            Self::Pause(pods) => format!("pause {pods}"),
            Self::DeletePod(pods) => format!("delete {pods}"),
            Self::DeleteJob(jobs) => format!("delete {}", jobs.selection()),
            Self::ScaleToZero(workload) => format!("scale {} to zero", workload.selection()),
            Self::Restart(workload) => format!("restart {}", workload.selection()),
            Self::Orphan(orphan) => orphan.to_string(),
            Self::Cut(cut) => cut.to_string(),
            Self::Api(api) => api.to_string(),
            Self::RestartApiServer {} => "restart the API server".into(),
            Self::Upgrade(upgrade) => upgrade.to_string(),
        }
    }

    /// The namespace that it names, if it is aimed at one.
    fn namespace(&self) -> Option<&str> {
        match self {
            Self::Kill(pods) | Self::Pause(pods) | Self::DeletePod(pods) => pods.namespace.as_deref(),
            Self::Cut(cut) => cut.from.namespace.as_deref(),
            Self::Api(api) => api.controller.namespace.as_deref(),
            Self::DeleteJob(jobs) => jobs.namespace.as_deref(),
            Self::ScaleToZero(workload) | Self::Restart(workload) => workload.namespace.as_deref(),
            Self::Orphan(_) | Self::RestartApiServer {} | Self::Upgrade(_) => Some("*"),
        }
    }

    /// Whether it may reach beyond the scenario's namespace. It is asked before `${...}` is filled in.
    pub(crate) fn leaves_namespace(&self) -> bool {
        self.namespace().is_some_and(|namespace| namespace != "${namespace}")
    }

    /// Whether it can disturb others than the scenario and what the scenario installed.
    pub(crate) fn is_cluster_wide(&self, context: &Context) -> bool {
        let is_foreign =
            |namespace: &str| namespace != context.namespace() && !context.installed.namespaces().contains(namespace);
        !matches!(self, Self::Upgrade(_)) && self.namespace().is_some_and(is_foreign)
    }

    /// What it puts out of action, of all that the scenario installed, unless the step says otherwise.
    pub(crate) async fn disables(&self, context: &Context) -> Disables {
        let pods = match self {
            Self::Kill(pods) | Self::Pause(pods) | Self::DeletePod(pods) => pods.list(context).await.ok(),
            Self::Cut(cut) => cut.from.list(context).await.ok(),
            Self::ScaleToZero(workload) | Self::Restart(workload) => workload.pods(context).await.ok(),
            Self::RestartApiServer {} | Self::Upgrade(_) => return Disables::All,
            Self::Api(api) if api.disables_controller() => {
                return api.controller.pods(context).await.map_or(Disables::All, Disables::Pods);
            }
            Self::Api(_) | Self::DeleteJob(_) | Self::Orphan(_) => None,
        };
        let installed: Vec<_> = pods.into_iter().flatten().filter(|pod| context.installed.runs(pod)).collect();
        if installed.is_empty() { Disables::Nothing } else { Disables::Pods(installed) }
    }

    /// Whether only a `heal` step can end it.
    pub(crate) fn lasts(&self) -> bool {
        if let Self::Api(api) = self { api.lasts() } else { !self.is_momentary() }
    }

    /// Whether it ends by itself, as a killed container does. The runner then heals it within the same step.
    pub(crate) fn is_momentary(&self) -> bool {
        !matches!(self, Self::Pause(_) | Self::ScaleToZero(_) | Self::Orphan(_) | Self::Cut(_) | Self::Api(_))
    }

    /// Injects the fault and returns once it is proved to have taken hold. Healing has the same deadline.
    pub(crate) async fn inject(&self, context: &Context, within: Duration) -> Result<Active> {
        let context = context.clone();
        match self {
            Self::Kill(pods) => process::kill(context, pods, within).await,
            Self::Pause(pods) => process::pause(context, pods, within).await,
            Self::DeletePod(pods) => removal::delete_pods(context.clone(), pods.targets(&context).await?, within).await,
            Self::DeleteJob(jobs) => jobs.delete(context, within).await,
            Self::ScaleToZero(workload) => workload.scale_to_zero(context, within).await,
            Self::Restart(workload) => {
                removal::delete_pods(context.clone(), workload.pods(&context).await?, within).await
            }
            Self::Orphan(orphan) => orphan.inject(context, within).await,
            Self::Cut(cut) => cut.inject(context).await,
            Self::Api(_) => unreachable!("an `api` fault is armed, not injected"),
            Self::RestartApiServer {} => {
                context.cluster.restart_api_server().await?;
                Ok(Active::new("its process is gone", async move { api_server_is_back(&context.api, within).await }))
            }
            Self::Upgrade(upgrade) => upgrade.inject(context, within).await,
        }
    }
}

async fn api_server_is_back(api: &Api, within: Duration) -> Result<()> {
    wait::until(within, "the API server", async || Ok(api.text(http::Method::GET, "/readyz", None).await.map(drop)?))
        .await
}
