//! Turns judgements into what people and programs read. Reports read histories and logs, never a cluster.

mod html;
mod junit;
mod markdown;
mod plain;
mod summary;
mod timeline;

pub(crate) use markdown::{issue, literal, summary as markdown};
pub(crate) use plain::{account, tally};
pub(crate) use summary::Summary;

use crate::{Judgement, Result, error::Doing};
use std::path::Path;

/// Writes `summary.json`, `junit.xml`, `summary.md` and `report.html` in `folder`.
pub(crate) fn write(folder: &Path, results: &[Judgement]) -> Result<()> {
    let files = [
        (summary::FILE, Summary::of(results, folder).json()),
        ("junit.xml", junit::report(results)?),
        ("summary.md", markdown(results)),
        ("report.html", html::page(results)?),
    ];
    files.into_iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&path, text))
            .doing(format!("write {}", path.display()))
    })
}
