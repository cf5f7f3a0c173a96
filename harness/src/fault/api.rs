//! Faults between a controller and the API server. One is armed by its step, and takes hold when its request comes.

use super::{Workload, process, removal};
use crate::{
    Context, Error, Result,
    history::FaultPhase,
    probe::{Pattern, Pods},
    proxy::{Effect, Proxy, Rule, Verb},
    scenario::Span,
    wait,
};
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{fmt, num::NonZero, sync::Arc, time::Duration};
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApiFault {
    /// Whose requests. It must exist once all is installed.
    pub controller: Workload,
    /// The verb of the requests.
    verb: Verb,
    /// Their resource, such as `jobs` or `scans/status`, or `*`.
    resource: String,
    /// The name of their object.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// A pattern found in their body.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Pattern>,
    /// Which of those requests is the first to be hit, counted from this step; the first unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    occurrence: Option<NonZero<usize>>,
    /// How many are hit; one unless given, and with 0, all until healed.
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<usize>,
    /// What happens to them.
    #[serde(rename = "do")]
    effect: Effect,
}

/// A fault that is waiting for its request, or has had it.
pub(crate) struct Armed {
    taken: Shared<BoxFuture<'static, Result<()>>>,
    proxy: Arc<Proxy>,
    id: usize,
    within: Duration,
    /// Whether it goes on after it has taken hold.
    lasts: bool,
}

impl ApiFault {
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        match self.effect {
            Effect::Refuse(code) if !(400..600).contains(&code) => Some("`refuse` takes a status from 400 to 599"),
            Effect::DeleteMade
                if self.verb != Verb::Create
                    || !["jobs", "pods"].contains(&&*self.resource)
                    || self.times.is_some() =>
            {
                Some("`deleteMade` goes only with one create of `jobs` or `pods`")
            }
            Effect::Expire if self.verb != Verb::Watch => Some("`expire` goes only with `verb: watch`"),
            _ => None,
        }
    }

    fn kills(&self) -> bool {
        matches!(self.effect, Effect::KillBefore | Effect::KillAfter)
    }

    /// Whether it goes on after it has taken hold.
    pub(super) fn lasts(&self) -> bool {
        !self.kills() && (self.times.unwrap_or(1) != 1 || self.effect == Effect::Hold)
    }

    pub(super) fn disables_controller(&self) -> bool {
        self.kills() || self.effect == Effect::Hold || self.times == Some(0)
    }

    /// `report` is told each phase as it comes, with its proof. `id` tells this fault from the controller's others.
    pub(crate) async fn arm(
        &self,
        context: &Context,
        proxy: Arc<Proxy>,
        id: usize,
        within: Duration,
        report: impl Fn(FaultPhase, Option<String>) + Send + Sync + 'static,
    ) -> Result<Armed> {
        let Self { verb, resource, name, body, effect, .. } = self.clone();
        // A controller that is being killed must get no other request through.
        let times = if self.kills() { 0 } else { self.times.unwrap_or(1) };
        proxy
            .arm(
                id,
                &Rule {
                    verb,
                    resource,
                    name,
                    body,
                    effect,
                    times,
                    occurrence: self.occurrence.map_or(1, NonZero::get),
                },
            )
            .await?;
        let lasts = self.lasts();
        let (this, context, watched) = (self.clone(), context.clone(), proxy.clone());
        let take = async move {
            let hit = watched.hit(id).await?;
            report(FaultPhase::Begun, None);
            let answered = if hit.code == 0 {
                String::new()
            } else {
                format!(", which the API server answered with {}", hit.code)
            };
            let mut proof =
                format!("the proxy hit {} {} {}", hit.verb, hit.resource, hit.name).trim_end().to_owned() + &answered;
            let mut restart = None;
            if this.kills() {
                let killed =
                    process::kill(context.clone(), &this.controller.pod_selector(&context).await?, within).await?;
                watched.disarm(id).await?;
                (proof, restart) = (format!("{proof}; {}", killed.proof), Some(killed.heal));
            }
            if effect == Effect::DeleteMade {
                let (name, namespace) = (Some(hit.name), Some(hit.namespace));
                let deleted = match hit.resource.as_str() {
                    "jobs" => removal::Jobs { name, namespace, selector: None }.delete(context, within).await?,
                    _ => {
                        removal::delete_pods(
                            context.clone(),
                            Pods { name, namespace, ..Pods::default() }.list(&context).await?,
                            within,
                        )
                        .await?
                    }
                };
                proof = deleted.proof;
            }
            report(FaultPhase::Held, Some(proof));
            futures::future::OptionFuture::from(restart).await.transpose()?;
            if let Effect::Delay(span) = effect {
                tokio::time::sleep(span.0).await;
            }
            if !lasts {
                report(FaultPhase::Healed, None);
            }
            Ok(())
        };
        let task = AbortOnDropHandle::new(tokio::spawn(wait::on_same_clock(take)));
        let taken = task.map(|joined| joined.unwrap_or_else(|error| Err(Error::setup(error)))).boxed().shared();
        Ok(Armed { taken, proxy, id, within, lasts })
    }
}

impl Armed {
    /// Returns once the fault has taken hold, and after a kill, once the controller is ready again.
    pub(crate) async fn taken(&self) -> Result<()> {
        let never =
            || Error::setup(format!("the fault did not take hold: no such request came within {}", Span(self.within)));
        wait::timeout(self.within, self.proxy.hit(self.id)).await.ok_or_else(never)??;
        self.taken.clone().await
    }

    /// Gives whether the fault had lasted until now.
    pub(crate) async fn release(&self) -> Result<bool> {
        self.proxy.disarm(self.id).await.map(|()| self.lasts)
    }
}

impl fmt::Display for ApiFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.effect {
            Effect::Refuse(code) => write!(f, "refuse with {code}"),
            Effect::Delay(span) => write!(f, "delay by {span}"),
            Effect::Hold => write!(f, "hold"),
            Effect::LoseReply => write!(f, "lose the reply to"),
            Effect::Expire => write!(f, "expire"),
            Effect::KillBefore => write!(f, "kill before"),
            Effect::DeleteMade => write!(f, "delete what is made by"),
            Effect::KillAfter => write!(f, "kill after"),
        }?;
        write!(f, " {} {}", json!(self.verb).as_str().unwrap_or_default(), self.resource)?;
        self.occurrence
            .iter()
            .filter(|number| number.get() > 1)
            .try_for_each(|number| write!(f, " number {number}"))?;
        write!(f, " by {}", self.controller.name)
    }
}
