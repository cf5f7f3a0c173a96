//! Turns judgements into what people and programs read. Reports read histories and logs, never a cluster.

mod html;
mod junit;
mod markdown;
mod plain;
mod status;
mod summary;
mod timeline;

pub(crate) use markdown::{issue, literal, summary as markdown};
pub(crate) use plain::account;
pub(crate) use status::{tally, why};
pub(crate) use summary::Summary;

use crate::{Judgement, Result, output};
use std::path::Path;

/// The reports of any run.
pub(crate) const FILES: [&str; 4] = [summary::FILE, "junit.xml", "summary.md", "report.html"];

/// Writes the [`FILES`] in `folder`.
pub(crate) fn write(folder: &Path, results: &[Judgement]) -> Result<()> {
    let texts = [Summary::of(results, folder).json(), junit::report(results)?, markdown(results), html::page(results)?];
    FILES.into_iter().zip(texts).try_for_each(|(name, text)| output::write(&folder.join(name), &text))
}
