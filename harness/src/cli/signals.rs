//! Ctrl-C, SIGTERM and a closed terminal.

use crate::progress;
use futures::future::select_all;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub(super) const INTERRUPTED: u8 = 130;

/// The first signal cancels the token, so that the run is written down and tidied up. The second ends the program.
pub(super) fn watch() -> CancellationToken {
    let (interrupt, kinds) =
        (CancellationToken::new(), [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()]);
    let mut signals = kinds.map(|kind| signal(kind).expect("these signals can be handled"));
    let token = interrupt.clone();
    tokio::spawn(async move {
        select_all(signals.iter_mut().map(|one| Box::pin(one.recv()))).await;
        token.cancel();
        progress::note("interrupted; tidying up (interrupt again to leave at once)");
        select_all(signals.iter_mut().map(|one| Box::pin(one.recv()))).await;
        std::process::exit(INTERRUPTED.into());
    });
    interrupt
}
