//! Image archives: reading them, and packing this program into one without Docker.

mod archive;
mod blob;
mod contents;
mod docker;
mod elf;
mod headers;
mod name;
mod pack;
mod pull;
mod push;
mod store;

pub(crate) use archive::{Archive, Image};
pub use name::ImageName;
pub(crate) use pack::{Recipe, pack_with};
pub(crate) use pull::pull;
pub(crate) use push::{Destination, push};

use crate::{Result, cluster::Cluster, error::Doing};
use std::path::Path;

/// The registry of the names that kwitness makes up. It never resolves, so such an image is never fetched by mistake.
pub(crate) const LOCAL_REGISTRY: &str = "kwitness.invalid";

const WORKLOAD: Recipe = Recipe { name: "kwitness", entry_arguments: &["workload"], default_arguments: &["hold"] };

/// Packs `program`, stripped and with its loader and libraries, into an archive in the cache, named by its hash.
///
/// The program is `/kwitness`, the entry point is `/kwitness workload` and the default argument is `hold`, so the
/// image also serves as a pod's pause container. Its user is 65532.
pub(crate) fn pack(program: &Path) -> Result<Archive> {
    pack_with(program, &WORKLOAD)
}

/// [`pack`], off the runtime's threads. Where the host is not Linux, Docker builds the image from source.
pub(crate) async fn packed(program: &Path) -> Result<Archive> {
    if !cfg!(target_os = "linux") {
        return docker::build(program).await;
    }
    let program = program.to_owned();
    tokio::task::spawn_blocking(move || pack(&program)).await.doing("pack the program")?
}

/// Loads this program's image into `cluster` and gives the name that pods must use.
pub(crate) async fn load_workload(cluster: &Cluster, program: &Path) -> Result<String> {
    Ok(cluster.load(&packed(program).await?).await?.remove(0))
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

/// A tar header that depends on nothing but its arguments.
fn header(kind: tar::EntryType, mode: u32, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

fn append(tar: &mut tar::Builder<impl std::io::Write>, path: &str, mode: u32, bytes: &[u8]) -> std::io::Result<()> {
    tar.append_data(&mut header(tar::EntryType::Regular, mode, bytes.len() as u64), path, bytes)
}
