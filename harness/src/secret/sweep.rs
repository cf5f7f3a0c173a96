//! The last pass over a run's evidence, for values that were learnt only after they had been written.

use super::{document, hider::Hider, table::Table};
use crate::{Result, error::Doing, evidence, history};
use serde_json::Value;
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::Path,
};
use tempfile::NamedTempFile;

/// The folders of other runs may be below `folder`, and are left alone.
pub(super) fn sweep(table: &Table, folder: &Path) -> Result<()> {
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
    outcomes.push(lines(table, &path).doing(format!("hide secrets in {}", path.display())));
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

fn lines(table: &Table, path: &Path) -> io::Result<()> {
    let (mut reader, mut writer) = (BufReader::new(File::open(path)?), BufWriter::new(replacement(path)?));
    let (mut bytes, mut has_changed) = (Vec::new(), false);
    while reader.read_until(b'\n', &mut bytes)? > 0 {
        let new = line(table, &String::from_utf8_lossy(&bytes));
        has_changed |= new.is_some();
        writer.write_all(new.as_ref().map_or(&bytes, |new| new.as_bytes()))?;
        bytes.clear();
    }
    if has_changed {
        writer.into_inner()?.persist(path)?;
    }
    Ok(())
}

fn line(table: &Table, text: &str) -> Option<String> {
    // These are nearly all of a history. They were hidden by position when they were written.
    let event = text.split_once(r#""event":""#).and_then(|(_, rest)| rest.split('"').next());
    if matches!(event, Some("put" | "delete" | "read" | "sample" | "note")) && table.find(text).is_empty() {
        return None;
    }
    let mut value: Value = serde_json::from_str(text).ok()?;
    document::record(table, &mut value).then_some(())?;
    // As in every other line, the time and the event come first.
    let fields = value.as_object_mut()?;
    let (time, event) = (fields.remove("t")?, fields.remove("event")?);
    Some(format!("{{\"t\":{time},\"event\":{event},{}\n", &value.to_string()[1..]))
}
