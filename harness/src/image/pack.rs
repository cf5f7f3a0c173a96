//! Makes a one-layer image of a Linux program. The same program and libraries always give the same bytes.

use super::{
    Archive, LOCAL_REGISTRY, append, elf, header, sha256,
    store::{Store, stamp},
};
use crate::{Error, Result, error::Doing, progress};
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io,
    path::Path,
};

const USER: &str = "65532";

/// How an image starts its program.
#[derive(Debug)]
pub(crate) struct Recipe {
    /// The program is `/NAME`, and the image is `kwitness.invalid/NAME:HASH`.
    pub name: &'static str,
    /// The arguments that are part of the entry point.
    pub entry_arguments: &'static [&'static str],
    /// The arguments that a pod's `args` replace.
    pub default_arguments: &'static [&'static str],
}

/// Packs any Linux program, with its loader and libraries, into an archive in the cache.
pub(crate) fn pack_with(program: &Path, recipe: &Recipe) -> Result<Archive> {
    pack_into(&Store::in_cache()?, program, recipe)
}

fn pack_into(store: &Store, program: &Path, recipe: &Recipe) -> Result<Archive> {
    let reading = format!("read the program {}", program.display());
    let program = program.canonicalize().doing(&reading)?;
    let path = store.get(&format!("{recipe:?} {}", stamp(&program).doing(&reading)?), |archive| {
        let _stage = progress::stage(format_args!("packing {} into an image", recipe.name));
        let stripped = elf::strip(fs::read(&program).doing(&reading)?).ok_or_else(|| {
            Error::setup(format!("{} is not a 64-bit Linux program, so pods cannot run it", program.display()))
        })?;
        let mut files = BTreeMap::from([(recipe.name.to_owned(), stripped.bytes)]);
        if let Some(loader) = stripped.loader {
            let libraries = elf::libraries(&loader, &program)?.into_iter();
            let libraries = libraries.map(|(name, file)| (format!("lib/{name}"), file));
            for (place, file) in libraries.chain([(loader.trim_start_matches('/').into(), loader.into())]) {
                files.insert(place, fs::read(&file).doing(format_args!("read {}", file.display()))?);
            }
        }
        write(archive, recipe, stripped.architecture, files).doing("write the image archive")
    })?;
    Archive::read(store, &path)
}

fn write(archive: &mut File, recipe: &Recipe, architecture: &str, files: BTreeMap<String, Vec<u8>>) -> io::Result<()> {
    let layer = layer(files)?;
    let layer_hash = sha256(&layer);
    let program = format!("/{}", recipe.name);
    let entry_point = [&[program.as_str()], recipe.entry_arguments].concat();
    let config = json!({
        "architecture": architecture,
        "os": "linux",
        "config": {
            "Entrypoint": entry_point,
            "Cmd": recipe.default_arguments,
            "User": format!("{USER}:{USER}"),
            "Env": ["PATH=/", "LD_LIBRARY_PATH=/lib"],
        },
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{layer_hash}")]},
    })
    .to_string();
    let id = sha256(&config);
    let (config_path, layer_path) = (format!("{id}.json"), format!("{layer_hash}/layer.tar"));
    let name = format!("{LOCAL_REGISTRY}/{}:{}", recipe.name, &id[..16]);
    let manifest = json!([{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}]).to_string();
    let mut tar = tar::Builder::new(archive);
    append(&mut tar, "manifest.json", 0o644, manifest.as_bytes())?;
    append(&mut tar, &config_path, 0o644, config.as_bytes())?;
    append(&mut tar, &layer_path, 0o644, &layer)?;
    tar.finish()
}

fn layer(programs: BTreeMap<String, Vec<u8>>) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    let parents = programs.keys().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
    for folder in parents.chain(["etc", "tmp"]).collect::<BTreeSet<_>>() {
        let mode = if folder == "tmp" { 0o1777 } else { 0o755 };
        tar.append_data(&mut header(tar::EntryType::Directory, mode, 0), folder, io::empty())?;
    }
    let users = format!("root:x:0:0::/:/\nnonroot:x:{USER}:{USER}::/tmp:/\n");
    append(&mut tar, "etc/passwd", 0o644, users.as_bytes())?;
    append(&mut tar, "etc/nsswitch.conf", 0o644, b"hosts: files dns\n")?;
    for (path, bytes) in programs {
        append(&mut tar, &path, 0o755, &bytes)?;
    }
    tar.into_inner()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    const SHELL: Recipe = Recipe { name: "sh", entry_arguments: &[], default_arguments: &[] };

    #[test]
    fn the_image_depends_on_the_content_of_the_program_alone() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().join("store"));
        let pack = |source: &str, copy: &str| {
            fs::copy(source, folder.path().join(copy)).unwrap();
            pack_into(&store, &folder.path().join(copy), &SHELL).unwrap()
        };
        let (first, second) = (pack("/bin/sh", "first"), pack("/bin/sh", "second"));
        assert_ne!(first.path, second.path);
        assert_eq!(sha256(fs::read(&first.path).unwrap()), sha256(fs::read(&second.path).unwrap()));
        assert_eq!(first.images[0].name, format!("kwitness.invalid/sh:{}", &first.images[0].id[7..23]));
        assert_ne!(pack("/usr/bin/env", "first").images, first.images);
    }

    #[test]
    fn a_script_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("script");
        fs::write(&script, "#!/bin/sh\n").unwrap();
        let error = pack_into(&Store(folder.path().join("store")), &script, &SHELL).unwrap_err();
        assert!(error.to_string().contains("is not a 64-bit Linux program"), "{error}");
    }
}
