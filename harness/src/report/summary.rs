//! `summary.json`.

use crate::{Error, Judgement, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(super) const FILE: &str = "summary.json";
const FORMAT: u32 = 1;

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

    /// Reads a summary, or the one in a folder.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE) } else { path.into() };
        let text = crate::file::Origin::Disk(path.clone()).text()?;
        let unread = |cause: serde_json::Error| {
            Error::input(format!("{}:{}: this is not a kwitness summary ({cause})", path.display(), cause.line()))
        };
        let text = text.trim_start_matches('\u{feff}');
        let format = serde_json::from_str::<serde_json::Value>(text).map_err(unread)?["format"].as_u64();
        if let Some(format) = format.filter(|format| *format > FORMAT.into()) {
            return Err(Error::input(format!(
                "{} has format {format}, and this kwitness reads up to {FORMAT}",
                path.display()
            )));
        }
        let mut summary: Self = serde_json::from_str(text).map_err(unread)?;
        summary.results.iter_mut().for_each(|result| result.evidence = path.with_file_name("").join(&result.evidence));
        Ok(summary)
    }
}
