//! Downloads, through the user's proxy and with the system's certificate authorities.

use crate::{Error, Result, error::Doing, progress};
use futures::StreamExt;
use sha2::Digest;
use std::{io::Write, path::Path, time::Duration};

/// A client that gives up on a silent server.
pub(crate) fn client() -> Result<reqwest::Client> {
    builder().build().doing("set up an HTTP client")
}

/// As [`client`], for what kwitness started itself, which is never reached through a proxy.
pub(crate) fn direct_client() -> Result<reqwest::Client> {
    builder().no_proxy().build().doing("set up an HTTP client")
}

fn builder() -> reqwest::ClientBuilder {
    crate::tls::prepare();
    let builder = reqwest::Client::builder().user_agent(concat!("kwitness/", env!("CARGO_PKG_VERSION")));
    builder.connect_timeout(Duration::from_secs(30)).read_timeout(Duration::from_secs(120))
}

/// Saves the answer to `request` at `path`, and fails unless it has exactly this size and hash.
pub(crate) async fn verified(
    request: reqwest::RequestBuilder,
    path: &Path,
    size: u64,
    sha256: &str,
    label: &str,
) -> Result<()> {
    let bar = progress::transfer(format!("{label} ({} MB)", size.div_ceil(1_000_000)), size);
    let response = request.send().await.and_then(reqwest::Response::error_for_status).doing("download")?;
    let name = response.url().path().rsplit('/').next().unwrap_or_default().to_owned();
    let writing = format!("write {}", path.display());
    let (mut file, mut hash) = (std::fs::File::create(path).doing(&writing)?, sha2::Sha256::new());
    let (mut chunks, mut received) = (response.bytes_stream(), 0);
    while received <= size
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.doing(format!("download {name}"))?;
        file.write_all(&chunk).doing(&writing)?;
        hash.update(&chunk);
        received += chunk.len() as u64;
        bar.advance(chunk.len() as u64);
    }
    let found = hex::encode(hash.finalize());
    if found == sha256 {
        return Ok(());
    }
    Err(Error::setup(format!(
        "the download of {name} is corrupt and was not used: expected {size} bytes with SHA-256 {sha256}, \
         got {received} with {found}"
    )))
}
