//! Waiting, on a clock that stands still while the machine loses time.

use crate::{Error, Result, scenario::Span};
use std::{sync::Arc, time::Duration};

/// Gives how much time the machine has lost so far.
type Lost = Arc<dyn Fn() -> Duration + Send + Sync>;

tokio::task_local! {
    static LOST: Lost;
}

fn lost() -> Duration {
    LOST.try_with(|lost| lost()).unwrap_or_default()
}

/// Runs `work` with all of this module's waits leaving out the time that `lost` counts.
pub(crate) fn excusing<F: Future>(
    lost: impl Fn() -> Duration + Send + Sync + 'static,
    work: F,
) -> impl Future<Output = F::Output> {
    LOST.scope(Arc::new(lost), work)
}

/// Keeps the present clock for `work`, which is to be spawned.
pub(crate) fn on_same_clock<F: Future>(work: F) -> impl Future<Output = F::Output> {
    LOST.scope(LOST.try_with(Lost::clone).unwrap_or_else(|_| Arc::new(Duration::default)), work)
}

/// A moment on that clock.
#[derive(Clone, Copy)]
pub(crate) struct Instant {
    at: tokio::time::Instant,
    lost: Duration,
}

impl Instant {
    pub(crate) fn now() -> Self {
        Self { lost: lost(), at: tokio::time::Instant::now() }
    }

    pub(crate) fn elapsed(self) -> Duration {
        self.at.elapsed().saturating_sub(lost().saturating_sub(self.lost))
    }
}

pub(crate) async fn sleep(length: Duration) {
    let began = Instant::now();
    while let Some(left) = length.checked_sub(began.elapsed()).filter(|left| !left.is_zero()) {
        tokio::time::sleep(left).await;
    }
}

/// Gives nothing if `work` is not done in time.
pub(crate) async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = sleep(limit) => None,
    }
}

/// Asks, soon at first and then less often, until the answer is not an error. When time runs out, the error says
/// "waited ... for `what`" and gives the last answer.
pub(crate) async fn until<T, F: Future<Output = Result<T>>>(
    limit: Duration,
    what: &str,
    ask: impl Fn() -> F,
) -> Result<T> {
    let began = Instant::now();
    loop {
        match ask().await {
            Ok(answer) => return Ok(answer),
            Err(last) if began.elapsed() > limit => {
                return Err(last.during(format!("waited {} for {what}", Span(limit))));
            }
            Err(_) => pause(began).await,
        }
    }
}

/// The pause before asking again, in a wait that `began` then.
pub(crate) async fn pause(began: Instant) {
    tokio::time::sleep((began.elapsed() / 5).clamp(Duration::from_millis(5), Duration::from_millis(100))).await;
}

/// An error with this text unless `holds`.
pub(crate) fn ensure(holds: bool, otherwise: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setup(otherwise)) }
}
