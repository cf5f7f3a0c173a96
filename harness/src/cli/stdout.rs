//! Standard output, which may be a closed pipe or a full disk.

use crate::{output, progress};
use std::{fmt::Display, io, sync::OnceLock};

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Prints a line on standard output. If that fails, the command goes on to write its files, and then does not exit 0.
pub(crate) fn say(text: impl Display) {
    note(progress::above(|| output::print(text)));
}

/// Keeps the first error of writing to standard output.
pub(super) fn note(written: io::Result<()>) {
    if let Err(error) = written {
        let _ = FAILURE.set(error);
    }
}

/// Why some of what was printed did not arrive.
pub(super) fn failure() -> Option<&'static io::Error> {
    note(io::Write::flush(&mut io::stdout()));
    FAILURE.get()
}
