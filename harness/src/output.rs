//! The one way out for text: the terminal, and the files of evidence and reports. Secrets are hidden on the way.

use crate::{
    Result,
    error::Doing,
    secret::{self, hide_document},
};
use serde_json::Value;
use std::{fmt::Display, io::Write, path::Path};

/// Prints a line on standard output.
pub(crate) fn print(text: impl Display) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", hide_document(text.to_string().trim_end(), ""))
}

/// Prints a line on standard error. The terminal may be gone, and tidying up must go on.
pub(crate) fn warn(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", hide_document(text.to_string().trim_end(), ""));
}

/// Writes a whole file, and makes its folder. The ending of its name tells its format, which is kept valid.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    write_hidden(path, &hide_document(text, &path.extension().unwrap_or_default().to_string_lossy()))
}

/// Writes a log from a cluster, whatever its name.
pub(crate) fn write_log(path: &Path, log: &str) -> Result<()> {
    write_hidden(path, &secret::hide_text(log))
}

/// Writes JSON from a cluster.
pub(crate) fn write_objects(path: &Path, mut objects: Value) -> Result<()> {
    secret::trim(&mut objects);
    secret::hide(&mut objects);
    write_hidden(path, &format!("{objects:#}\n"))
}

fn write_hidden(path: &Path, text: &str) -> Result<()> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| std::fs::write(path, text)).doing(format!("write {}", path.display()))
}
