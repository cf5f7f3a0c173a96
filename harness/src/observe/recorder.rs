//! Gives each event its time, writes it down and shows it to the judge, in one order.

use super::hiding;
use crate::{
    Error, Result,
    check::{CheckResult, Judge, Judgement, Transcript},
    expr::{Expression, Outcome},
    history::{Event, Header, Line, Stalled, Time, Wait, Writer},
    secret, wait,
};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};
use tokio::{sync::watch, time::Instant};
use tokio_util::task::AbortOnDropHandle;

/// How often the clock is looked at while nothing happens.
const TICK: Duration = Duration::from_millis(50);
/// If it has not been looked at for this long, kwitness itself was not running.
const STALL: Time = 250_000;

/// Stores a line.
type Sink = Box<dyn FnMut(&Line) -> Result<()> + Send>;

struct State {
    sink: Sink,
    /// Why nothing more can be written.
    failure: Option<Error>,
    transcript: Transcript,
    began: Instant,
    latest: Option<Time>,
    is_ticking: bool,
    has_hidden_a_memory: bool,
    /// For each source, the time at or after which a read of it should begin.
    demands: BTreeMap<String, watch::Sender<Time>>,
}

/// Clones share one history.
#[derive(Clone)]
pub(crate) struct Recorder {
    state: Arc<Mutex<State>>,
    /// Changes with every line and every tick.
    news: watch::Sender<()>,
    /// How long a source may take to answer before the run is given up.
    patience: Duration,
}

impl State {
    fn judge(&self) -> &Judge {
        &self.transcript.judge
    }

    /// A stall is written down before anything else gets a time, so no deadline ever runs through one.
    fn now(&mut self) -> Time {
        let now = (self.began.elapsed().as_micros() as Time).max(self.latest.map_or(0, |latest| latest + 1));
        let unwatched = now - self.latest.replace(now).unwrap_or(now);
        if self.is_ticking && unwatched > STALL {
            let lost = unwatched - TICK.as_micros() as Time;
            self.write(Line::new(now, Event::Stall { lost, of: Stalled::Harness }), None);
            return *self.latest.insert(now + 1);
        }
        self.transcript.judge.advance(now);
        now
    }

    fn write(&mut self, line: Line, hidden: Option<Event>) {
        if self.failure.is_none() && !self.judge().has_ended() {
            self.failure = self.transcript.take(line, hidden).and_then(|stored| (self.sink)(&stored)).err();
        }
    }

    fn demand(&self, source: &str, now: Time) {
        // One demand at a time: a read that is under way is not made pointless by asking again.
        let is_met = |wanted: Time| wanted <= self.judge().last_read(source);
        self.demands
            .get(source)
            .map(|demand| demand.send_if_modified(|wanted| is_met(*wanted) && std::mem::replace(wanted, now) != now));
    }

    fn ask_for_reads(&mut self) {
        let now = self.now();
        self.judge().wanted().iter().for_each(|source| self.demand(source, now));
    }
}

impl Recorder {
    /// Writes the history in `folder`.
    pub(crate) fn create(folder: &Path, time_scale: f64) -> Result<Self> {
        let mut writer = Writer::create(folder)?;
        Ok(Self::new(Box::new(move |line| writer.append(line)), time_scale))
    }

    /// Judges steps whose history nobody keeps.
    pub(crate) fn unstored(time_scale: f64) -> Self {
        let recorder = Self::new(Box::new(|_| Ok(())), time_scale);
        recorder.record(Event::Header(Header { time_scale, ..Header::default() }));
        recorder
    }

    pub(super) fn new(sink: Sink, time_scale: f64) -> Self {
        let (transcript, demands, began) = (Transcript::default(), BTreeMap::new(), Instant::now());
        let state = State {
            sink,
            failure: None,
            transcript,
            began,
            latest: None,
            is_ticking: false,
            has_hidden_a_memory: false,
            demands,
        };
        let patience = Duration::from_secs(30).mul_f64(time_scale);
        Self { state: Arc::new(Mutex::new(state)), news: watch::Sender::new(()), patience }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// Runs `work`, in which deadlines can run out while nothing happens, and none counts the time that is lost.
    pub(crate) async fn keeping_time<T>(&self, work: impl Future<Output = T>) -> T {
        let [ticking, timing] = [self.clone(), self.clone()];
        let _ticks = AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                ticking.state().ask_for_reads();
                ticking.news.send_replace(());
                tokio::time::sleep(TICK).await;
            }
        }));
        let lost = move || {
            let mut state = timing.state();
            state.now();
            Duration::from_micros(state.judge().lost())
        };
        self.state().is_ticking = true;
        let done = wait::excusing(lost, work).await;
        self.state().is_ticking = false;
        done
    }

    pub(super) fn patience(&self) -> Duration {
        self.patience
    }

    /// A time after that of every line so far, and before that of every later one.
    pub(crate) fn now(&self) -> Time {
        self.state().now()
    }

    /// The line is judged as it is, and stored without its secrets.
    pub(crate) fn record(&self, event: Event) {
        let hidden = hiding::hidden(&event);
        self.record_as(event, hidden);
    }

    fn record_as(&self, event: Event, hidden: Option<Event>) {
        let mut state = self.state();
        let line = Line::new(state.now(), event);
        state.write(line, hidden);
        state.ask_for_reads();
        drop(state);
        self.news.send_replace(());
    }

    pub(crate) fn problem(&self, error: &Error) {
        self.record(Event::Problem { message: error.to_string(), bad_input: error.is_bad_input() });
    }

    pub(super) fn demand(&self, source: &str) -> watch::Receiver<Time> {
        self.state().demands.entry(source.into()).or_insert_with(|| watch::Sender::new(0)).subscribe()
    }

    /// Looks at the judge as it stands.
    pub(crate) fn look<T>(&self, look: impl FnOnce(&Judge) -> T) -> T {
        look(self.state().judge())
    }

    async fn when(&self, holds: impl Fn(&State) -> bool) {
        let _ = self.news.subscribe().wait_for(|()| holds(&self.state())).await;
    }

    /// Waits up to `limit` for the judge to be in some state.
    pub(super) async fn wait_for(&self, limit: Duration, holds: impl Fn(&Judge) -> bool) {
        wait::timeout(limit, self.when(|state| holds(state.judge()))).await;
    }

    /// Returns once the run would be a failure if it ended.
    pub(crate) async fn contradiction(&self) {
        self.when(|state| state.judge().would_fail()).await;
    }

    /// Returns when the history can no longer be written.
    pub(crate) async fn failure(&self) {
        self.when(|state| state.failure.is_some()).await;
    }

    /// Returns once the history holds all that has happened so far to `sources`, or to all if none are given.
    pub(crate) async fn catch_up(&self, sources: Option<&[String]>) -> Result<()> {
        let now = self.now();
        let lagging = |state: &State| {
            let recorded = state.demands.iter().filter(|(_, demand)| !demand.is_closed()).map(|(name, _)| name);
            let asked = recorded.filter(|name| sources.is_none_or(|sources| sources.contains(name)));
            let lagging: Vec<_> = asked.filter(|name| state.judge().last_read(name) < now).cloned().collect();
            lagging.iter().for_each(|name| state.demand(name, now));
            lagging
        };
        wait::timeout(self.patience, self.when(|state| lagging(state).is_empty())).await;
        let lagging = lagging(&self.state());
        wait::ensure(lagging.is_empty(), format!("`{}` could not be read", lagging.join("`, `")))
    }

    /// Records that a step waits, and gives a future for what the judge makes of it.
    pub(crate) fn wait(&self, wait: Wait, within: Duration) -> impl Future<Output = Result<CheckResult>> {
        let index = wait.index;
        self.record(Event::Wait(wait));
        async move {
            // The deadline stands still while a killed controller comes back, which it may never do.
            let is_over = |judge: &Judge| judge.waited(index).is_some() || judge.kept_waiting() > self.patience;
            self.wait_for(within + 6 * self.patience, is_over).await;
            self.look(|judge| match judge.waited(index) {
                Some(result) => Ok(result),
                None if judge.kept_waiting() > self.patience => Err(Error::setup("what it reads could not be read")),
                None => Err(Error::setup("its deadline stood still for a fault that never ended")),
            })
        }
    }

    /// Records the present value of `expression` under `name`, and gives it.
    pub(crate) async fn remember(&self, name: &str, expression: &Expression) -> Result<Result<Value, Outcome>> {
        self.catch_up(Some(&Vec::from_iter(expression.reads().iter().cloned()))).await?;
        let (real, shown) = {
            let transcript = &self.state().transcript;
            (expression.evaluate(transcript.real().world()), expression.evaluate(transcript.judge.world()))
        };
        let Outcome::Value(value) = real else { return Ok(Err(shown)) };
        // What was worked out from a secret is stored as the same sum on its placeholder.
        let shown = if let Outcome::Value(shown) = shown { shown } else { secret::HIDDEN.into() };
        let [real, shown] = [value.clone(), shown].map(|value| Event::Remember { name: name.into(), value });
        let hidden = hiding::hidden(&shown).or((shown != real).then_some(shown));
        self.state().has_hidden_a_memory |= hidden.is_some();
        self.record_as(real, hidden);
        Ok(Ok(value))
    }

    /// Whether a remembered value is, or follows from, a secret.
    pub(crate) fn has_hidden_a_memory(&self) -> bool {
        self.state().has_hidden_a_memory
    }

    pub(crate) fn judgement(&self) -> Judgement {
        let state = self.state();
        let mut judgement = state.judge().judgement();
        judgement.problems.splice(0..0, state.failure.iter().map(Error::to_string));
        secret::hide_record(&mut judgement);
        judgement
    }
}
