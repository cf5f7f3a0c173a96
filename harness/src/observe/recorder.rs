//! Gives each event its time, writes it down and shows it to the judge, in one order.

use crate::{
    Error, Result,
    check::{Judge, Judgement},
    expr::Expression,
    history::{Event, Line, Time, Writer},
    secret, wait,
};
use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};
use tokio::sync::{oneshot, watch};

struct State {
    writer: Writer,
    /// Why nothing more can be written.
    failure: Option<Error>,
    judge: Judge,
    began: Instant,
    latest: Option<Time>,
    /// For each source, the time at or after which a read of it should begin.
    demands: BTreeMap<String, watch::Sender<Time>>,
    /// What a step is waiting for. It is tried on every version, however brief.
    awaited: Option<(Arc<Expression>, oneshot::Sender<()>)>,
}

/// Clones share one history.
#[derive(Clone)]
pub(crate) struct Recorder {
    state: Arc<Mutex<State>>,
    /// Changes with every line.
    lines: watch::Sender<()>,
}

impl State {
    fn now(&mut self) -> Time {
        let now = self.began.elapsed().as_micros() as Time;
        *self.latest.insert(self.latest.map_or(now, |latest| now.max(latest + 1)))
    }

    fn demand(&self, source: &str, now: Time) {
        // One demand at a time: a read that is under way is not made pointless by asking again.
        let is_met = |wanted: Time| wanted <= self.judge.last_read(source);
        self.demands
            .get(source)
            .map(|demand| demand.send_if_modified(|wanted| is_met(*wanted) && std::mem::replace(wanted, now) != now));
    }

    fn ask_for_reads(&mut self) {
        let now = self.now();
        self.judge.wanted(now).iter().for_each(|source| self.demand(source, now));
    }

    fn try_awaited(&mut self) {
        if let Some((_, met)) = self.awaited.take_if(|(expression, _)| expression.evaluate(self.judge.world()).is(true))
        {
            let _ = met.send(());
        }
    }
}

impl Recorder {
    pub(crate) fn create(folder: &Path) -> Result<Self> {
        let (writer, judge, began) = (Writer::create(folder)?, Judge::default(), Instant::now());
        let state =
            State { writer, failure: None, judge, began, latest: None, demands: BTreeMap::new(), awaited: None };
        Ok(Self { state: Arc::new(Mutex::new(state)), lines: watch::Sender::new(()) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// A time after that of every line so far, and before that of every later one.
    pub(crate) fn now(&self) -> Time {
        self.state().now()
    }

    /// The judge sees the real values, and the file gets them hidden.
    pub(crate) fn record(&self, mut event: Event) {
        let mut changed = None;
        match &mut event {
            Event::Put { source, object: value }
            | Event::Delete { source, object: value }
            | Event::Sample { source, value, .. } => {
                secret::trim(value);
                changed = Some(source.clone());
            }
            Event::Read { source, .. } => changed = Some(source.clone()),
            Event::Remember { value, .. } | Event::Note { data: value, .. } => secret::trim(value),
            _ => {}
        }
        let mut hidden = event.clone();
        match &mut hidden {
            Event::Put { object, .. } | Event::Delete { object, .. } => _ = secret::hide(object),
            Event::Read { .. } => {}
            other => _ = secret::hide_record(other),
        }
        let mut state = self.state();
        if state.failure.is_none() && !state.judge.has_ended() {
            let line = Line { t: state.now(), event };
            state.failure =
                state.writer.append(&Line { t: line.t, event: hidden }).and_then(|()| state.judge.feed(&line)).err();
            if changed.is_some_and(|source| {
                state.awaited.as_ref().is_some_and(|(awaited, _)| awaited.reads().contains(&source))
            }) {
                state.try_awaited();
            }
            state.ask_for_reads();
        }
        drop(state);
        self.lines.send_replace(());
    }

    pub(crate) fn problem(&self, error: &Error) {
        self.record(Event::Problem { message: error.to_string(), bad_input: error.is_bad_input() });
    }

    pub(super) fn demand(&self, source: &str) -> watch::Receiver<Time> {
        self.state().demands.entry(source.into()).or_insert_with(|| watch::Sender::new(0)).subscribe()
    }

    pub(super) fn ask_for_reads(&self) {
        self.state().ask_for_reads();
    }

    /// Looks at the judge as it stands.
    pub(crate) fn look<T>(&self, look: impl FnOnce(&Judge) -> T) -> T {
        look(&self.state().judge)
    }

    async fn when(&self, holds: impl Fn(&mut State) -> bool) {
        let _ = self.lines.subscribe().wait_for(|()| holds(&mut self.state())).await;
    }

    /// Waits up to `limit` for the judge to be in some state, and gives whether it got there.
    pub(crate) async fn wait_for(&self, limit: Duration, holds: impl Fn(&Judge) -> bool) -> bool {
        tokio::time::timeout(limit, self.when(|state| holds(&state.judge))).await.is_ok()
    }

    /// Returns once the run would be a failure if it ended.
    pub(crate) async fn contradiction(&self) {
        self.when(|state| state.judge.would_fail()).await;
    }

    /// Returns when the history can no longer be written.
    pub(crate) async fn failure(&self) {
        self.when(|state| state.failure.is_some()).await;
    }

    /// Returns once the history holds all that has happened so far to `sources`, or to all if none are given.
    pub(crate) async fn catch_up(&self, sources: Option<Vec<String>>, limit: Duration) -> Result<()> {
        let now = self.now();
        let lagging = |state: &mut State| {
            let asked =
                state.demands.keys().filter(|name| sources.as_ref().is_none_or(|sources| sources.contains(name)));
            let lagging: Vec<_> = asked.filter(|name| state.judge.last_read(name) < now).cloned().collect();
            lagging.iter().for_each(|name| state.demand(name, now));
            lagging
        };
        let _ = tokio::time::timeout(limit, self.when(|state| lagging(state).is_empty())).await;
        let lagging = lagging(&mut self.state());
        wait::ensure(lagging.is_empty(), format!("`{}` could not be read", lagging.join("`, `")))
    }

    /// Resolves once `expression` has been true, from now on. Only the latest such wait is served.
    pub(crate) fn once_true(&self, expression: Arc<Expression>) -> oneshot::Receiver<()> {
        let ((met, receiver), mut state) = (oneshot::channel(), self.state());
        state.awaited = Some((expression, met));
        state.try_awaited();
        receiver
    }

    /// Ends such a wait.
    pub(crate) fn stop_waiting(&self) {
        self.state().awaited = None;
    }

    pub(crate) fn judgement(&self) -> Judgement {
        let state = self.state();
        let mut judgement = state.judge.judgement();
        judgement.problems.splice(0..0, state.failure.iter().map(Error::to_string));
        secret::hide_record(&mut judgement);
        judgement
    }
}
