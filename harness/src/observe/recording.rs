//! The tasks that record sources, and how recording ends.

use super::{Recorder, store::Store, watch::Watch};
use crate::{Result, check::Judge, history::Event, progress, wait};
use serde_json::Value;
use std::time::Duration;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

/// Recording ends when this is dropped.
pub(crate) struct Recording {
    recorder: Recorder,
    watches: Vec<(String, AbortOnDropHandle<()>)>,
    probes: Vec<AbortOnDropHandle<()>>,
    /// Tells the watches to deliver what is on its way, and to end.
    draining: CancellationToken,
}

/// How the steps ended, and what is still wanted of the run.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    pub were_all_done: bool,
    /// Whether the other checks are judged to their end although one has failed.
    pub outlasts_failure: bool,
}

fn spawn(task: impl Future<Output = ()> + Send + 'static) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(wait::on_same_clock(task)))
}

impl Recording {
    pub(crate) fn new(recorder: &Recorder) -> Self {
        Self { recorder: recorder.clone(), watches: Vec::new(), probes: Vec::new(), draining: CancellationToken::new() }
    }

    pub(crate) fn watch(&mut self, source: &str, store: impl Store) {
        let watch = Watch::new(&self.recorder, source, store, self.draining.clone());
        self.watches.push((source.into(), spawn(watch.run())));
    }

    /// Takes a sample after each `pause`, and sooner when the judge needs one.
    pub(super) fn sample<F>(&mut self, source: &str, pause: Duration, read: impl Fn() -> F + Send + 'static)
    where
        F: Future<Output = Result<Value>> + Send,
    {
        let (recorder, source, mut demand) = (self.recorder.clone(), source.to_owned(), self.recorder.demand(source));
        self.probes.push(spawn(async move {
            loop {
                let began = recorder.now();
                let (value, unknown) = match read().await {
                    Ok(value) => (value, None),
                    Err(why) => (Value::Null, Some(why.to_string())),
                };
                recorder.record(Event::Sample { source: source.clone(), began, value, unknown });
                let _ = tokio::time::timeout(pause, demand.wait_for(|wanted| *wanted > began)).await;
            }
        }));
    }

    /// Ends, once the watches that a verdict rests on have delivered all that was older than their last reads.
    pub(crate) async fn drain(mut self) -> Result<()> {
        self.probes.clear();
        self.watches.retain(|(source, _)| self.recorder.look(|judge| judge.relies_on(source)));
        self.draining.cancel();
        for (source, task) in self.watches {
            let has_ended = wait::timeout(self.recorder.patience(), task).await.is_some();
            wait::ensure(has_ended, format!("`{source}` could not be read to the end"))?;
        }
        Ok(())
    }

    /// After the last step: records for the longest `within`, then follows what stands until it ends or is proved.
    pub(crate) async fn close(self, ending: Ending) -> Result<()> {
        let recorder = self.recorder.clone();
        let is_hurried = |judge: &Judge| judge.has_failed() && !ending.outlasts_failure;
        let caught_up = recorder.catch_up(None).await;
        recorder.record(Event::Closing);
        caught_up?;
        let tail = recorder.look(Judge::tail);
        if ending.were_all_done && !tail.is_zero() {
            let _stage = progress::stage(format!("recording for {:.0} s more", tail.as_secs_f64()));
            recorder.wait_for(tail, is_hurried).await;
        }
        recorder.record(Event::Settling);
        let limit = 2 * recorder.look(Judge::longest_deadline) + recorder.patience();
        recorder.wait_for(limit, |judge| !judge.is_worth_following(is_hurried(judge))).await;
        self.drain().await?;
        recorder.record(Event::Stop);
        Ok(())
    }
}
