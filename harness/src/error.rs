//! The one error type: what went wrong, whose fault it is, and what to try next.

use crate::secret::hide_text;
use std::fmt;

/// A result whose error is kwitness's own.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run could not be made. An error is never a verdict on the product. It is shown with secrets hidden.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    bad_input: bool,
    message: String,
    hint: Option<String>,
}

impl Error {
    /// The user's flags or files are wrong. The program exits 2.
    pub fn input(message: impl fmt::Display) -> Self {
        Self { bad_input: true, message: message.to_string(), hint: None }
    }

    /// The machine or the cluster did not do its part. The run is inconclusive and the program exits 3.
    pub fn setup(message: impl fmt::Display) -> Self {
        Self { bad_input: false, message: message.to_string(), hint: None }
    }

    /// Adds the next step for the reader to take.
    #[must_use]
    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// Adds a next step unless there is one already.
    pub(crate) fn or_hint(self, hint: impl fmt::Display) -> Self {
        if self.hint.is_some() { self } else { self.hint(hint) }
    }

    /// Puts the stage or place in which the error arose before its message.
    #[must_use]
    pub fn during(mut self, stage: impl fmt::Display) -> Self {
        self.message = format!("{stage}: {}", self.message);
        self
    }

    /// Whether the user's flags or files are at fault.
    pub fn is_bad_input(&self) -> bool {
        self.bad_input
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hide_text(&self.message))?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhelp: {}", hide_text(hint)))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (message, hint) = (hide_text(&self.message), self.hint.as_deref().map(hide_text));
        f.debug_struct("Error")
            .field("bad_input", &self.bad_input)
            .field("message", &message)
            .field("hint", &hint)
            .finish()
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into a set-up error that says what was being done.
pub(crate) trait Doing<T> {
    /// `what` completes "could not ...".
    fn doing(self, what: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Doing<T> for Result<T, E> {
    fn doing(self, what: impl fmt::Display) -> Result<T> {
        self.map_err(|error| {
            let described = Error::setup(format!("could not {what}: {}", causes(&error)));
            if disk_is_full(&error) {
                described.hint("the disk is full: free some space, or point KWITNESS_CACHE and --out at a larger disk")
            } else {
                described
            }
        })
    }
}

fn chain<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// An error and its causes on one line, without the causes that its text already quotes.
pub(crate) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    chain(error).map(ToString::to_string).fold(String::new(), |line, cause| match line {
        line if line.is_empty() => cause,
        line if line.contains(&cause) => line,
        line => format!("{line}: {cause}"),
    })
}

fn disk_is_full(error: &(dyn std::error::Error + 'static)) -> bool {
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    chain(error)
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|io| matches!(io.kind(), StorageFull | QuotaExceeded))
}
