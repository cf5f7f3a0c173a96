//! Progress on standard error: spinners and bars on a terminal, plain lines elsewhere.

use crate::{secret::hide_text, text::inert};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::{fmt::Display, sync::LazyLock, time::Duration};
use tokio_util::task::AbortOnDropHandle;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

tokio::task_local! {
    static LABEL: String;
}

/// Runs `work` with its progress marked as belonging to `label`, so that parallel scenarios can be told apart.
pub(crate) async fn labelled<T>(label: String, work: impl Future<Output = T>) -> T {
    LABEL.scope(label, work).await
}

fn line(text: impl Display) -> String {
    let text = text.to_string();
    let text = hide_text(&text);
    inert(&LABEL.try_with(|label| format!("[{label}] {text}")).unwrap_or_else(|_| text.to_string()))
}

/// Says something that stays on the screen.
pub(crate) fn note(text: impl Display) {
    let line = line(text);
    above(|| crate::output::warn(line));
}

/// Runs `print` with the bars out of its way.
pub(crate) fn above<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

/// A stage under way. It leaves the screen when dropped.
#[must_use]
pub(crate) struct Stage(ProgressBar);

/// Shows that a stage of unknown length has begun.
pub(crate) fn stage(text: impl Display) -> Stage {
    begin(text, ProgressBar::new_spinner(), "{spinner} {elapsed:>3} {wide_msg}")
}

/// Shows a scenario's step on a terminal. Elsewhere it is told only if it takes long.
pub(crate) fn step(text: &str) -> (Option<Stage>, Option<AbortOnDropHandle<()>>) {
    if !BARS.is_hidden() {
        return (Some(stage(text)), None);
    }
    let line = line(format!("still at: {text}"));
    let tell = async move {
        tokio::time::sleep(Duration::from_secs(10)).await;
        note(line);
    };
    (None, Some(AbortOnDropHandle::new(tokio::spawn(tell))))
}

/// Shows a transfer of `total` bytes.
pub(crate) fn transfer(text: impl Display, total: u64) -> Stage {
    begin(text, ProgressBar::new(total), "{bar:20} {bytes}/{total_bytes} {wide_msg}")
}

fn begin(text: impl Display, bar: ProgressBar, template: &str) -> Stage {
    let bar = BARS.add(bar.with_style(ProgressStyle::with_template(template).expect("the templates are valid")));
    if BARS.is_hidden() {
        note(text);
    } else {
        bar.set_message(line(text));
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    Stage(bar)
}

impl Stage {
    /// Counts more bytes of a transfer.
    pub(crate) fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        BARS.remove(&self.0);
    }
}
