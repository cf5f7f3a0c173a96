//! Finds containerd: on PATH, else from the distribution's package, which is unpacked and never installed.

use crate::{
    Error, Result,
    cluster::{folders, packages::fill_once},
    error::Doing,
    process, progress,
};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::process::Command;

pub(super) const PROGRAMS: [&str; 3] = ["containerd", "containerd-shim-runc-v2", "ctr"];
const INSTALL: &str = "install your distribution's containerd package; its service need not run";

/// The folder that holds [`PROGRAMS`], if this machine has one already.
pub(super) fn present() -> Option<PathBuf> {
    let on_path = folders::on_path(PROGRAMS[0]).and_then(|found| Some(found.parent()?.to_owned()));
    let cached = folders::cache().ok().map(|cache| cache.join("packages/containerd"));
    on_path.into_iter().chain(cached).find(|folder| PROGRAMS.iter().all(|name| folder.join(name).exists()))
}

/// Fails if containerd could not be fetched on this machine.
pub(super) fn is_fetchable() -> Result<()> {
    let tools = ["apt-get", "dpkg-deb"].into_iter().all(|name| folders::on_path(name).is_some());
    if tools { Ok(()) } else { Err(Error::setup("containerd is not on PATH").hint(INSTALL)) }
}

/// The folder that holds [`PROGRAMS`]. apt checks the package against the distribution's signed index.
pub(super) async fn find() -> Result<PathBuf> {
    if let Some(folder) = present() {
        return Ok(folder);
    }
    is_fetchable()?;
    let folder = folders::cache()?.join("packages/containerd");
    let fetch = async |draft: &Path| {
        let _stage = progress::stage("fetching the distribution's containerd");
        if apt(draft, false, &["download", "containerd"]).await.is_err() {
            // The machine's package lists are missing or stale, and only root could renew them.
            std::fs::create_dir_all(draft.join("lists/partial")).doing("make a folder for package lists")?;
            apt(draft, true, &["update"]).await?;
            apt(draft, true, &["download", "containerd"]).await?;
        }
        let mut unpack = Command::new("sh");
        unpack.args(["-c", "dpkg-deb --extract containerd_*.deb unpacked"]).current_dir(draft);
        process::output(&mut unpack, Duration::from_secs(300)).await?;
        Ok(draft.join("unpacked/usr/bin"))
    };
    fill_once(&folder, fetch).await.map_err(|error| error.or_hint(INSTALL))?;
    Ok(folder)
}

async fn apt(folder: &Path, own_lists: bool, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("apt-get");
    if own_lists {
        command.arg(format!("-oDir::State::Lists={}/lists", folder.display()));
        command.arg(format!("-oDir::Cache={}", folder.display()));
    }
    process::output(command.args(arguments).current_dir(folder), Duration::from_secs(600)).await
}
