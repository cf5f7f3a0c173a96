//! Remembers which images a cluster holds, so that each is loaded once.

use super::{Record, folders, lock::Lock};
use crate::{Result, error::Doing, image::Archive, progress};
use std::collections::BTreeMap;

/// Runs `load` unless every name in `archive` already stands for the same image in the cluster.
pub(super) async fn once(record: &Record, archive: &Archive, load: impl Future<Output = Result<()>>) -> Result<()> {
    let path = record.folder.join("images.json");
    let _lock = Lock::wait(&path.with_extension("lock")).await?;
    let mut ids: BTreeMap<String, String> =
        std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    if archive.images.iter().all(|image| ids.get(&image.name) == Some(&image.id)) {
        return Ok(());
    }
    let save = |ids: &BTreeMap<_, _>| folders::write_private(&path, serde_json::to_vec(ids).doing("note the images")?);
    // A load that is cut short may have moved a name or not.
    ids.retain(|name, _| archive.images.iter().all(|image| image.name != *name));
    save(&ids)?;
    let names: Vec<_> = archive.images.iter().map(|image| image.name.as_str()).collect();
    let _stage = progress::stage(format!("loading {}", names.join(", ")));
    load.await?;
    ids.extend(archive.images.iter().map(|image| (image.name.clone(), image.id.clone())));
    save(&ids)
}
