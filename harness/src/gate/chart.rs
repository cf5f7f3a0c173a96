//! The digest of a Helm chart on disk: a folder or a package, with the charts that it depends on.

use super::inputs::{self, digest_of_bytes};
use crate::{
    Error, Result,
    api::{items, text_at},
    file,
};
use serde_json::json;
use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// Helm's own limit on the size of a chart.
const MAX_BYTES: u64 = 100 << 20;
/// How deep dependencies and packages may nest.
const MAX_DEPTH: usize = 8;
/// What Helm reads of any chart. It reads the rest only for a template that uses `.Files`.
const PARTS: [&str; 9] = [
    "Chart.yaml",
    "Chart.lock",
    "requirements.yaml",
    "requirements.lock",
    "values.yaml",
    "values.schema.json",
    "templates",
    "crds",
    "charts",
];

/// Contents by their paths inside the chart.
type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(super) fn digest(path: &Path) -> Result<String> {
    Reader { bytes_left: MAX_BYTES }
        .chart(path, 0)
        .map_err(|cause| Error::input(format!("cannot read the chart {}: {cause}", path.display())))
}

struct Reader {
    bytes_left: u64,
}

impl Reader {
    fn chart(&mut self, path: &Path, depth: usize) -> io::Result<String> {
        if !path.is_dir() {
            let packed = self.read(fs::File::open(path)?)?;
            return self.package(&packed, depth);
        }
        let mut files = Files::new();
        for part in PARTS.map(Path::new).into_iter().filter(|part| path.join(part).exists()) {
            self.gather(path, part, &mut files)?;
        }
        if files.values().any(|bytes| String::from_utf8_lossy(bytes).contains(".Files")) {
            self.gather(path, Path::new(""), &mut files)?;
        }
        let mut digests = vec![self.contents(&files, depth)?];
        for dependency in local_dependencies(&files) {
            // One that Helm has already copied into `charts` need not be there.
            if path.join(&dependency).exists() {
                digests.push(self.chart(&path.join(dependency), depth + 1)?);
            }
        }
        Ok(digest_of_bytes(digests.concat().as_bytes()))
    }

    /// Adds the file at `inner`, or those below it. Git's and kwitness's own folders are no part of a chart.
    fn gather(&mut self, root: &Path, inner: &Path, files: &mut Files) -> io::Result<()> {
        let path = root.join(inner);
        if path.is_file() && !files.contains_key(inner) {
            files.insert(inner.into(), self.read(fs::File::open(&path)?)?);
        } else if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                let name = entry?.file_name();
                if name != ".git" && !crate::cli::is_out_folder(&path.join(&name)) {
                    self.gather(root, &inner.join(name), files)?;
                }
            }
        }
        Ok(())
    }

    /// A package is read file by file, since its bytes hold the time at which it was made.
    fn package(&mut self, packed: &[u8], depth: usize) -> io::Result<String> {
        let (plain, mut files) = (self.read(flate2::read::MultiGzDecoder::new(packed))?, Files::new());
        for entry in tar::Archive::new(&plain[..]).entries()? {
            let entry = entry?;
            if entry.header().entry_type().is_file() {
                let (path, mut bytes) = (entry.path()?.into_owned(), Vec::new());
                entry.take(MAX_BYTES).read_to_end(&mut bytes)?;
                files.insert(path, bytes);
            }
        }
        self.contents(&files, depth)
    }

    fn contents(&mut self, files: &Files, depth: usize) -> io::Result<String> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other(format!("its dependencies go past the limit of {MAX_DEPTH} levels")));
        }
        let mut lines = String::new();
        for (path, bytes) in files {
            let is_package = path.extension().is_some_and(|ending| ending == "tgz");
            let digest = if is_package { self.package(bytes, depth + 1)? } else { digest_of_file(path, bytes) };
            lines += &format!("{digest} {path}\n", path = json!(path.to_string_lossy()));
        }
        Ok(digest_of_bytes(lines.as_bytes()))
    }

    fn read(&mut self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes_left + 1).read_to_end(&mut bytes)?;
        let left = self.bytes_left.checked_sub(bytes.len() as u64);
        self.bytes_left = left.ok_or_else(|| io::Error::other("it is larger than the limit of 100 MiB"))?;
        Ok(bytes)
    }
}

/// Plain YAML is masked as data, in which a credential is known by its place. Templates can be masked only as text.
fn digest_of_file(path: &Path, bytes: &[u8]) -> String {
    let Ok(text) = str::from_utf8(bytes) else { return digest_of_bytes(bytes) };
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml" || ending == "json");
    let is_template = path.iter().any(|part| part == "templates") && text.contains("{{");
    let data = (is_yaml && !is_template).then(|| file::documents("", text).ok()).flatten();
    inputs::digest(data.map_or_else(|| text.into(), Into::into))
}

/// The folders of the dependencies with a `file://` repository.
fn local_dependencies(files: &Files) -> Vec<String> {
    let lists = ["Chart.yaml", "requirements.yaml"].into_iter().filter_map(|name| files.get(Path::new(name)));
    let lists: Vec<_> =
        lists.filter_map(|bytes| file::documents("", &String::from_utf8_lossy(bytes)).ok()?.pop()).collect();
    let dependencies = lists.iter().flat_map(|list| items(&list["dependencies"]));
    dependencies.filter_map(|one| Some(text_at(one, "/repository").strip_prefix("file://")?.to_owned())).collect()
}
