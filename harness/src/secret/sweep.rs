//! The last pass over a run's evidence, for values that were learnt only after they had been written.

use super::{document, hider::Hider, table::Table};
use crate::{Result, error::Doing, evidence, history};
use serde_json::Value;
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::Path,
};
use tempfile::NamedTempFile;

/// The folders of other runs may be below `folder`, and are left alone.
pub(super) fn sweep(table: &Table, folder: &Path, hide_history: fn(&Path) -> Result<()>) -> Result<()> {
    let logs =
        [evidence::LOGS, evidence::CLUSTER_LOGS].into_iter().flat_map(|name| evidence::files(&folder.join(name)));
    let mut outcomes: Vec<_> =
        logs.map(|path| rewrite(&path, |text| Hider::new(Some(table), None).text(text))).collect();
    outcomes.extend(evidence::LISTS.map(|name| {
        rewrite(&folder.join(name), |text| {
            let mut list: Value = serde_json::from_str(text).ok()?;
            Hider::twice(table, |hider| hider.json(&mut list)).then(|| format!("{list:#}\n"))
        })
    }));
    let path = folder.join(history::FILE);
    let has_secrets = has_secrets(table, &path).doing(format!("read {}", path.display()));
    outcomes.push(has_secrets.and_then(|has_secrets| if has_secrets { hide_history(folder) } else { Ok(()) }));
    outcomes.into_iter().collect()
}

/// A file that will take the place of `path` in one step, so that a killed run leaves the old or the new one whole.
fn replacement(path: &Path) -> io::Result<NamedTempFile> {
    let file = NamedTempFile::new_in(path.with_file_name("."))?;
    file.as_file().set_permissions(fs::metadata(path)?.permissions()).map(|()| file)
}

fn rewrite(path: &Path, hide: impl FnOnce(&str) -> Option<String>) -> Result<()> {
    let rewrite = || -> io::Result<()> {
        if path.is_file()
            && let Some(new) = hide(&String::from_utf8_lossy(&fs::read(path)?))
        {
            let mut file = replacement(path)?;
            file.write_all(new.as_bytes())?;
            file.persist(path)?;
        }
        Ok(())
    };
    rewrite().doing(format!("hide secrets in {}", path.display()))
}

fn has_secrets(table: &Table, history: &Path) -> io::Result<bool> {
    for line in BufReader::new(File::open(history)?).lines() {
        let line = line?;
        // These are nearly all of a history. They were hidden by position when they were written.
        let event = line.split_once(r#""event":""#).and_then(|(_, rest)| rest.split('"').next());
        let is_clean =
            matches!(event, Some("put" | "delete" | "read" | "sample" | "note")) && table.find(&line).is_empty();
        if !is_clean && serde_json::from_str(&line).is_ok_and(|mut value| document::record(table, &mut value)) {
            return Ok(true);
        }
    }
    Ok(false)
}
