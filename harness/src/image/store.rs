//! The archives that kwitness makes, kept in the cache under a key for what they were made from.

use super::sha256;
use crate::{Result, error::Doing};
use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// An archive is removed only once this many others have been used since, and it has lain unused this long.
const KEPT: usize = 8;
const IN_USE: Duration = Duration::from_secs(30 * 60);

/// A folder of archives that any number of processes may share.
pub(super) struct Store(pub PathBuf);

impl Store {
    pub(super) fn in_cache() -> Result<Self> {
        Ok(Self(crate::cluster::cache()?.join("images")))
    }

    fn path(&self, key: &str) -> PathBuf {
        self.0.join(format!("{}.tar", &sha256(format!("{} {key}", env!("CARGO_PKG_VERSION")))[..32]))
    }

    /// The archive for `key`, if there is one.
    pub(super) fn find(&self, key: &str) -> Option<PathBuf> {
        Some(self.path(key)).filter(|path| mark_used(path))
    }

    /// The archive for `key`. If there is none, `make` writes it while other processes wait.
    pub(super) fn get(&self, key: &str, make: impl FnOnce(&mut File) -> Result<()>) -> Result<PathBuf> {
        let path = self.path(key);
        if mark_used(&path) {
            return Ok(path);
        }
        let writing = format!("write an image archive in {}", self.0.display());
        fs::create_dir_all(&self.0).doing(&writing)?;
        let lock = File::create(self.0.join("lock")).doing(&writing)?;
        lock.lock().doing(&writing)?;
        if !mark_used(&path) {
            self.prune();
            let mut draft = tempfile::Builder::new().suffix(".draft").tempfile_in(&self.0).doing(&writing)?;
            make(draft.as_file_mut())?;
            draft.persist(&path).doing(&writing)?;
        }
        Ok(path)
    }

    /// Called under the lock, so any draft is that of a process that died.
    fn prune(&self) {
        let mut archives = Vec::new();
        for path in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            match (path.extension().and_then(|ending| ending.to_str()), path.metadata().and_then(|m| m.modified())) {
                (Some("draft"), _) => drop(fs::remove_file(path)),
                (Some("tar"), Ok(used)) => archives.push((used.elapsed().unwrap_or_default(), path)),
                _ => {}
            }
        }
        archives.sort();
        for (_, path) in archives.into_iter().skip(KEPT).filter(|(idle, _)| *idle > IN_USE) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Gives whether the archive exists. One that belongs to another user serves without being marked.
fn mark_used(path: &Path) -> bool {
    File::open(path).map(|file| file.set_modified(SystemTime::now())).is_ok()
}

/// A key that changes whenever the file, or anything in the folder, is changed or replaced. It reads no content.
pub(super) fn stamp(path: &Path) -> io::Result<String> {
    let meta = path.metadata()?;
    let mut parts = vec![format!("{:?}", (meta.dev(), meta.ino(), meta.len(), meta.modified()?))];
    if meta.is_dir() {
        for entry in fs::read_dir(path)? {
            parts.push(stamp(&entry?.path())?);
        }
    }
    parts.sort();
    Ok(parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{
        io::Write,
        sync::atomic::{AtomicUsize, Ordering},
    };

    #[test]
    fn rivals_make_an_archive_once() {
        let folder = tempfile::tempdir().unwrap();
        let (store, made) = (Store(folder.path().into()), AtomicUsize::new(0));
        let make = |file: &mut File| {
            made.fetch_add(1, Ordering::SeqCst);
            file.write_all(b"whole").doing("write")
        };
        std::thread::scope(|threads| {
            for _ in 0..8 {
                threads.spawn(|| assert_eq!(fs::read(store.get("key", make).unwrap()).unwrap(), b"whole"));
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn only_old_archives_past_the_newest_few_are_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().into());
        let get = |key: usize| store.get(&key.to_string(), |_| Ok(())).unwrap();
        let paths: Vec<_> = (0..KEPT + 3).map(get).collect();
        for path in &paths[..2] {
            File::open(path).unwrap().set_modified(SystemTime::now() - 2 * IN_USE).unwrap();
        }
        get(1);
        get(100);
        let gone: Vec<_> = paths.iter().filter(|path| !path.exists()).collect();
        assert_eq!(gone, [&paths[0]]);
    }
}
