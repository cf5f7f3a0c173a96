//! Builds the program's image with Docker, on a host whose own programs do not run on Linux.

use super::{
    Archive, LOCAL_REGISTRY, append, sha256,
    store::{Store, stamp},
};
use crate::{Error, Result, error::Doing, process, progress};
use std::{io, path::Path, time::Duration};
use tokio::process::Command;

/// It gives what [`super::pack`] gives on Linux.
const DOCKERFILE: &str = concat!(
    "FROM rust:",
    env!("CARGO_PKG_RUST_VERSION"),
    r#"-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin kwitness
FROM debian:bookworm-slim
COPY --from=build /source/target/release/kwitness /kwitness
USER 65532:65532
ENV PATH=/
ENTRYPOINT ["/kwitness", "workload"]
CMD ["hold"]
"#
);

/// The image of the source that this library was built from. It is built once for each build of `program`.
pub(super) async fn build(program: &Path) -> Result<Archive> {
    let store = Store::in_cache()?;
    let key = format!("built {}", stamp(program).doing(format!("read the program {}", program.display()))?);
    if let Some(path) = store.find(&key) {
        return Archive::read(&store, &path);
    }
    let source = std::env::var_os("KWITNESS_SOURCE").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/..").into());
    let context = context(Path::new(&source)).map_err(|cause| {
        Error::setup(format!("could not read kwitness's source in {}: {cause}", source.display()))
            .hint("pods need a Linux build of it; set KWITNESS_SOURCE to a checkout of this version")
    })?;
    let _stage = progress::stage("building kwitness for Linux with Docker");
    let (name, limit) = (format!("{LOCAL_REGISTRY}/kwitness:{}", &sha256(&context)[..16]), Duration::from_secs(3600));
    process::output_with_input(Command::new("docker").args(["build", "--tag", &name, "-"]), &context, limit).await?;
    let saved = process::output(Command::new("docker").args(["save", &name]), limit).await?;
    let path = store.get(&key, |file| io::Write::write_all(file, &saved).doing("write the image archive"))?;
    Archive::read(&store, &path)
}

/// A tar of the Dockerfile and of what cargo reads.
fn context(source: &Path) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    append(&mut tar, "Dockerfile", 0o644, DOCKERFILE.as_bytes())?;
    for file in ["Cargo.toml", "Cargo.lock"] {
        tar.append_path_with_name(source.join(file), file)?;
    }
    for folder in ["harness", "components", "suites", "manifests"] {
        tar.append_dir_all(folder, source.join(folder))?;
    }
    tar.into_inner()
}
