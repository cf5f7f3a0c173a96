//! The one way out for text: the terminal, and the files of evidence and reports.

use crate::{Result, error::Doing, secret::redact_text};
use std::{fmt::Display, io::Write, path::Path};

/// Prints a line on standard output.
pub(crate) fn print(text: impl Display) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", redact_text(text.to_string().trim_end()))
}

/// Prints a line on standard error. The terminal may be gone, and tidying up must go on.
pub(crate) fn warn(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", redact_text(text.to_string().trim_end()));
}

/// Writes a whole file, and makes its folder.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| std::fs::write(path, &*redact_text(text))).doing(format!("write {}", path.display()))
}
