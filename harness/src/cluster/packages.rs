//! The pinned programs that kwitness fetches into its cache on first use.

use super::{folders, lock::Lock};
use crate::{
    Error, Result,
    api::{items, text_at},
    download,
    error::Doing,
};
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

const CHANNEL: &str = "https://conda.anaconda.org/conda-forge";
const MIRROR: &str = "KWITNESS_MIRROR";

/// One conda-forge package for Linux on amd64.
#[derive(Clone, Copy, Debug)]
pub(super) struct Package<'a> {
    file: &'a str,
    size: u64,
    sha256: &'a str,
}

impl Package<'static> {
    fn all() -> impl Iterator<Item = Self> {
        include_str!("packages.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
            let mut words = line.split(' ');
            Some(Self { file: words.next()?, size: words.next()?.parse().ok()?, sha256: words.next()? })
        })
    }

    /// Every pinned version of a package, oldest first.
    pub(super) fn versions(name: &str) -> Vec<&'static str> {
        let mut versions: Vec<_> = Self::all().filter(|known| known.name() == name).map(Self::version).collect();
        versions.sort_by_key(|version| semver::Version::parse(version).ok());
        versions
    }

    /// The package of that name, at `version` if it is pinned at several.
    pub(super) fn pinned(name: &str, version: Option<&str>) -> Result<Self> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::setup(format!("kwitness can fetch {name} only for Linux on amd64")));
        }
        let wanted = |known: &Self| known.name() == name && version.is_none_or(|version| known.version() == version);
        Self::all().find(wanted).ok_or_else(|| Error::setup(format!("kwitness knows no package called {name}")))
    }
}

impl<'a> Package<'a> {
    fn name(self) -> &'a str {
        self.file.rsplitn(3, '-').nth(2).unwrap_or_default()
    }

    fn version(self) -> &'a str {
        self.file.rsplit('-').nth(1).unwrap_or_default()
    }

    fn folder_in(self, cache: &Path) -> PathBuf {
        cache.join("packages").join(format!("{}-{}-{}", self.name(), self.version(), &self.sha256[..8]))
    }

    /// How many bytes [`Self::fetch`] would download.
    pub(super) fn missing_bytes(self) -> u64 {
        if folders::cache().is_ok_and(|cache| self.folder_in(&cache).exists()) { 0 } else { self.size }
    }

    /// The folder that holds the unpacked package.
    pub(super) async fn fetch(self) -> Result<PathBuf> {
        let channel = std::env::var(MIRROR).ok().filter(|mirror| !mirror.is_empty());
        self.fetch_from(channel.as_deref().unwrap_or(CHANNEL), &folders::cache()?).await
    }

    async fn fetch_from(self, channel: &str, cache: &Path) -> Result<PathBuf> {
        let folder = self.folder_in(cache);
        let url = format!("{}/linux-64/{}", channel.trim_end_matches('/'), self.file);
        fill_once(&folder, async |draft| {
            let (archive, unpacked) = (draft.join(self.file), draft.join("unpacked"));
            let label = format!("fetching {} {}", self.name(), self.version());
            let next = format!("check the network and HTTPS_PROXY, or set {MIRROR} to a mirror of conda-forge");
            let fetched = download::verified(download::client()?.get(url), &archive, self.size, self.sha256, &label);
            fetched.await.map_err(|error| error.or_hint(next))?;
            let into = unpacked.clone();
            let unpack = move || rattler_package_streaming::fs::extract(&archive, &into).map(drop);
            let unpacking = format!("unpack {} in {}", self.file, cache.display());
            tokio::task::spawn_blocking(unpack).await.doing(&unpacking)?.doing(&unpacking)?;
            relocate(&unpacked).doing(unpacking).map(|()| unpacked)
        })
        .await?;
        Ok(folder)
    }
}

/// Conda leaves a placeholder in a program that must find a library. It becomes the place where a sandbox has them.
fn relocate(folder: &Path) -> std::io::Result<()> {
    let Ok(listed) = fs::read(folder.join("info/paths.json")) else { return Ok(()) };
    let listed: serde_json::Value = serde_json::from_slice(&listed)?;
    for file in
        items(&listed["paths"]).iter().filter(|file| file["file_mode"] == "binary" && file["_path"] == "bin/runc")
    {
        let (path, placeholder) =
            (folder.join(text_at(file, "/_path")), regex::escape(text_at(file, "/prefix_placeholder")));
        let search_path =
            regex::bytes::Regex::new(&format!(r"(?-u){placeholder}[^\x00]*")).map_err(std::io::Error::other)?;
        let padded = |found: &regex::bytes::Captures| format!("{:\0<1$}", super::sandbox::LIBRARIES, found[0].len());
        fs::write(&path, search_path.replace_all(&fs::read(&path)?, padded))?;
    }
    Ok(())
}

/// Makes `folder` whole or not at all, once, however many processes ask. `make` works in a scratch folder and gives
/// the part of it that is to become `folder`.
pub(super) async fn fill_once(folder: &Path, make: impl AsyncFnOnce(&Path) -> Result<PathBuf>) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let making = format!("make {}", folder.display());
    fs::create_dir_all(folder.parent().unwrap_or(folder)).doing(&making)?;
    let _lock = Lock::wait(&folder.with_added_extension("lock")).await?;
    if folder.exists() {
        return Ok(());
    }
    let draft = folder.with_added_extension("draft");
    let _ = fs::remove_dir_all(&draft);
    fs::create_dir(&draft).doing(&making)?;
    let made = make(&draft).await.and_then(|made| share(&made).and_then(|()| fs::rename(made, folder)).doing(making));
    let _ = fs::remove_dir_all(draft);
    made
}

/// A sandbox that root starts runs the programs under other ids, whatever root's umask is.
fn share(path: &Path) -> std::io::Result<()> {
    let about = path.symlink_metadata()?;
    if about.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| share(&entry?.path()))?;
    }
    if about.is_symlink() || about.permissions().mode() & 0o100 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

/// `helm`, `kind` or `kubectl`: from PATH, else fetched into the cache.
pub(crate) async fn tool(name: &str) -> Result<PathBuf> {
    if let Some(found) = folders::on_path(name) {
        return Ok(found);
    }
    let package = format!("kubernetes-{}", if name == "kubectl" { "client" } else { name });
    let package = Package::pinned(&package, None).map_err(|error| error.hint(format!("put {name} on PATH")))?;
    Ok(package.fetch().await?.join("bin").join(name))
}

/// MinIO's server, fetched into the cache.
pub(crate) async fn minio() -> Result<PathBuf> {
    Ok(Package::pinned("minio-server", None)?.fetch().await?.join("bin/minio"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use axum::{Router, http::StatusCode, routing::get};
    use sha2::Digest;
    use std::sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    };

    const FILE: &str = "tool-1.0.0-0.tar.bz2";

    fn archive() -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("tool"), "a program").unwrap();
        let mut bytes = Vec::new();
        let paths = [folder.path().join("tool")];
        rattler_package_streaming::write::write_tar_bz2_package(
            &mut bytes,
            folder.path(),
            &paths,
            Default::default(),
            None,
            None,
        )
        .unwrap();
        bytes
    }

    async fn serve(status: StatusCode, body: Vec<u8>) -> (String, Arc<AtomicUsize>) {
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        let answer = async move || {
            counter.fetch_add(1, Ordering::SeqCst);
            (status, body)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(
            axum::serve(listener, Router::new().route(&format!("/linux-64/{FILE}"), get(answer))).into_future(),
        );
        (address, requests)
    }

    #[tokio::test]
    async fn two_fetches_at_once_download_once_and_later_ones_work_offline() {
        let (bytes, cache) = (archive(), tempfile::tempdir().unwrap());
        let sha256 = hex::encode(sha2::Sha256::digest(&bytes));
        let package = Package { file: FILE, size: bytes.len() as u64, sha256: &sha256 };
        let (channel, requests) = serve(StatusCode::OK, bytes).await;
        let fetch = || package.fetch_from(&channel, cache.path());
        let (first, second) = tokio::try_join!(fetch(), fetch()).unwrap();
        assert_eq!(first, second);
        assert_eq!(fs::read_to_string(fetch().await.unwrap().join("tool")).unwrap(), "a program");
        assert_eq!(requests.load(Ordering::SeqCst), 1);
    }

    #[tokio::test]
    async fn a_corrupt_or_failed_download_is_named_and_leaves_nothing() {
        let (bytes, cache) = (archive(), tempfile::tempdir().unwrap());
        let sha256 = hex::encode(sha2::Sha256::digest(&bytes));
        let package = Package { file: FILE, size: bytes.len() as u64, sha256: &sha256 };
        let corrupt: Vec<_> = bytes.iter().map(|byte| !byte).collect();
        for (status, body, says) in [(StatusCode::OK, corrupt, "SHA-256"), (StatusCode::NOT_FOUND, vec![], "404")] {
            let error = package.fetch_from(&serve(status, body).await.0, cache.path()).await.unwrap_err().to_string();
            assert!(error.contains(says) && error.contains(FILE) && error.contains(MIRROR), "{error}");
            assert!(!package.folder_in(cache.path()).exists());
        }
    }

    #[test]
    fn every_kubernetes_version_has_both_of_its_packages() {
        assert_eq!(Package::all().count(), include_str!("packages.txt").lines().count() - 1);
        assert_eq!(Package::versions("kubernetes-server"), Package::versions("kubernetes-node"));
    }
}
