//! The faults of one run: injecting them, writing down their phases, and healing them.

use super::outage::Outage;
use crate::{
    Context, Error, Result,
    fault::{Active, Armed, Fault, Workload},
    history::{Event, FaultPhase},
    observe::Recorder,
    progress,
    proxy::{self, Proxy},
    scenario::{Action, Step},
};
use futures::future::try_join_all;
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

enum State {
    /// Behind a lock only because its healing cannot be shared between threads.
    Active(Mutex<Active>),
    Armed(Armed),
}

/// A fault that has not been healed.
struct InForce {
    name: Option<String>,
    /// The line that says it is healed.
    healed: Event,
    state: State,
}

pub(super) struct Faults {
    recorder: Recorder,
    in_force: Vec<InForce>,
    /// By the API path of their controllers.
    proxies: BTreeMap<String, Arc<Proxy>>,
}

impl Faults {
    pub(super) fn new(recorder: Recorder) -> Self {
        Self { recorder, in_force: Vec::new(), proxies: BTreeMap::new() }
    }

    /// Sends through a proxy the `traced` controllers, of which `*` means all that were installed, and those that an
    /// `api` fault in `steps` names.
    pub(super) async fn route(&mut self, context: &Context, mut traced: Vec<Workload>, steps: &[Step]) -> Result<()> {
        if traced.extract_if(.., |one| one.name == "*").count() > 0 {
            traced.extend(context.installed.controllers());
        }
        for step in steps {
            if let Action::Fault(fault) = &step.action
                && let Fault::Api(api) = &**fault
            {
                traced.push(api.controller.clone());
            }
        }
        let mut controllers = BTreeMap::new();
        for controller in traced {
            controllers.insert(controller.path(context).await?, controller);
        }
        let proxies = try_join_all(controllers.values().map(|controller| proxy::route(context, controller))).await?;
        self.proxies = controllers.into_keys().zip(proxies).collect();
        Ok(())
    }

    pub(super) async fn inject(
        &mut self,
        context: &Context,
        index: usize,
        step: &Step,
        fault: &Fault,
        outage: Outage,
        within: Duration,
    ) -> Result<()> {
        if fault.is_cluster_wide(context) {
            context.cluster.permit_cluster_wide(&fault.describe())?;
        }
        let (Outage { disables, checks }, lasts) = (outage, fault.lasts());
        let (what, recorder) = (fault.describe(), self.recorder.clone());
        let line = move |phase, proof| Event::Fault {
            index,
            what: what.clone(),
            phase,
            disables,
            checks: checks.clone(),
            lasts,
            proof,
        };
        let healed = line(FaultPhase::Healed, None);
        let report = move |phase, proof| recorder.record(line(phase, proof));
        let state = if let Fault::Api(api) = fault {
            let proxy = self.proxies.get(&api.controller.path(context).await?).cloned();
            let proxy = proxy.ok_or_else(|| Error::setup("its controller must be known before the first step"))?;
            State::Armed(api.arm(context, proxy, index, within, report).await?)
        } else {
            report(FaultPhase::Begun, None);
            let active =
                fault.inject(context, within).await.map_err(|error| error.during("the fault did not take hold"))?;
            report(FaultPhase::Held, Some(active.proof.clone()));
            State::Active(active.into())
        };
        self.in_force.push(InForce { name: step.name.clone(), healed, state });
        if fault.is_momentary() { self.heal_at(self.in_force.len() - 1).await } else { Ok(()) }
    }

    fn position(&self, name: &str) -> Result<usize> {
        let position = self.in_force.iter().position(|fault| fault.name.as_deref() == Some(name));
        position.ok_or_else(|| Error::setup("that fault is not in force"))
    }

    /// Waits until the fault of this name has taken hold.
    pub(super) async fn taken(&self, name: &str) -> Result<()> {
        if let State::Armed(armed) = &self.in_force[self.position(name)?].state { armed.taken().await } else { Ok(()) }
    }

    /// Waits until every fault has taken hold, without which a run cannot pass.
    pub(super) async fn all_taken(&self) -> Result<()> {
        let armed = self
            .in_force
            .iter()
            .filter_map(|fault| if let State::Armed(armed) = &fault.state { Some(armed) } else { None });
        try_join_all(armed.map(Armed::taken).collect::<Vec<_>>()).await.map(drop)
    }

    pub(super) async fn heal(&mut self, name: &str) -> Result<()> {
        self.taken(name).await?;
        self.heal_at(self.position(name)?).await
    }

    async fn heal_at(&mut self, position: usize) -> Result<()> {
        let InForce { healed, state, .. } = self.in_force.remove(position);
        let had_lasted = match state {
            State::Active(active) => active.into_inner().expect("it is never locked").heal.await.map(|()| true),
            State::Armed(armed) => armed.release().await,
        };
        if had_lasted? {
            self.recorder.record(healed);
        }
        Ok(())
    }

    pub(super) async fn heal_all(&mut self) {
        for position in (0..self.in_force.len()).rev() {
            self.heal_at(position)
                .await
                .unwrap_or_else(|error| progress::note(format!("could not heal a fault: {error}")));
        }
    }
}
