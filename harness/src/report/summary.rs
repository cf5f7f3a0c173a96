//! `summary.json`.

use crate::{Error, Judgement, Result, json_limits::JsonLimits};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub(super) const FILE: &str = "summary.json";
const FORMAT: u32 = 1;
/// More than a real summary has within the 16 MiB that any file may take.
const LIMITS: JsonLimits = JsonLimits { containers: 200_000, members: 1_000_000 };
const MAX_RESULTS: usize = 50_000;

/// The one key that every format has.
#[derive(Deserialize)]
struct Versioned {
    format: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    format: u32,
    pub results: Vec<Judgement>,
}

impl Summary {
    /// Evidence is named from `folder`, so that the two can be moved together.
    pub(crate) fn of(results: &[Judgement], folder: &Path) -> Self {
        let relative = |result: &Judgement| Judgement {
            evidence: result.evidence.strip_prefix(folder).unwrap_or(&result.evidence).into(),
            ..result.clone()
        };
        Self { format: FORMAT, results: results.iter().map(relative).collect() }
    }

    pub(crate) fn json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// `path` itself, or the summary in it if it is a folder.
    pub(crate) fn file(path: &Path) -> PathBuf {
        if path.is_dir() { path.join(FILE) } else { path.into() }
    }

    /// Reads a summary, or the one in a folder.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let path = Self::file(path);
        let text = crate::file::Origin::Disk(path.clone()).text()?;
        let unread = |cause: serde_json::Error| {
            Error::input(format!("{}:{}: this is not a kwitness summary ({cause})", path.display(), cause.line()))
        };
        let text = text.trim_start_matches('\u{feff}');
        let too_large = |excess| Error::input(format!("{} has {excess}", path.display()));
        LIMITS.check(text.as_bytes()).map_err(too_large)?;
        let Versioned { format } = serde_json::from_str(text).map_err(unread)?;
        if format > FORMAT.into() {
            return Err(Error::input(format!(
                "{} has format {format}, and this kwitness reads up to {FORMAT}",
                path.display()
            )));
        }
        let mut summary: Self = serde_json::from_str(text).map_err(unread)?;
        if summary.results.len() > MAX_RESULTS {
            return Err(too_large(format!("more results than the limit of {MAX_RESULTS}")));
        }
        summary.results.iter_mut().for_each(|result| result.evidence = path.with_file_name("").join(&result.evidence));
        Ok(summary)
    }
}
