//! Where kwitness keeps downloads and clusters, and how it writes there.

use crate::{Error, Result, error::Doing};
use std::{
    fs,
    io::Write,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

/// The folder for downloads and packed images: `KWITNESS_CACHE`, else the user's cache folder.
pub(crate) fn cache() -> Result<PathBuf> {
    let folder = chosen("KWITNESS_CACHE", "/var/cache", "XDG_CACHE_HOME", ".cache")?;
    fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()).doing(format!("make {}", folder.display()))
}

/// The folder that holds a folder for each cluster: `KWITNESS_STATE`, else the user's state folder.
pub(super) fn state() -> Result<PathBuf> {
    let folder = chosen("KWITNESS_STATE", "/var/lib", "XDG_STATE_HOME", ".local/state")?.join("clusters");
    let making = format!("make {}", folder.display());
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).doing(&making)?;
    if fs::metadata(&folder).doing(&making)?.uid() != nix::unistd::geteuid().as_raw() {
        let error = Error::setup(format!("{} belongs to another user", folder.display()));
        return Err(error.hint("point KWITNESS_STATE at a folder of your own"));
    }
    folder.canonicalize().doing(making)
}

fn chosen(variable: &str, for_root: &str, xdg: &str, in_home: &str) -> Result<PathBuf> {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(folder) = set(variable) {
        return Ok(folder);
    }
    // Under sudo, HOME may still be the user's, and root's files do not belong there.
    let base = if nix::unistd::geteuid().is_root() {
        Some(for_root.into())
    } else {
        set(xdg).filter(|folder| folder.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(in_home)))
    };
    let homeless = || Error::setup("this user has no home folder").hint(format!("set {variable} to a folder"));
    Ok(base.ok_or_else(homeless)?.join("kwitness"))
}

/// Replaces `path` in one step with a file that only its owner can read.
pub(super) fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content.as_ref())?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().doing(format!("write {}", path.display()))
}

/// The executable called `name` on PATH.
pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(runs)
}
