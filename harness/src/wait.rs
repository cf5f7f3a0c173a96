//! Waiting for something that has to be asked about.

use crate::{Error, Result, scenario::Span};
use std::time::{Duration, Instant};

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
