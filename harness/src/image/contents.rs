//! Finds the images in a tar, in Docker's format or the OCI one, without reading their layers.

use super::{
    Image, ImageName, LOCAL_REGISTRY,
    blob::Blob,
    headers::{self, LARGEST_MANIFEST, Places},
    sha256,
};
use crate::{
    api::{items, text_at},
    text,
};
use serde_json::{Value, json};
use std::{cell::Cell, fs::File, os::unix::fs::FileExt, path::Path};

const LARGEST_CONFIGURATION: u64 = 16 << 20;
/// For all manifests and configurations, each counted as often as it is named.
const MOST_READ: u64 = 64 << 20;
const DEEPEST_INDEX: usize = 4;
const CONTAINERD_NAME: &str = "io.containerd.image.name";
const OCI_NAME: &str = "org.opencontainers.image.ref.name";

/// The error completes "cannot use this as an image archive: ...".
type Found<T> = Result<T, String>;

/// What a tar holds.
pub(super) struct Contents {
    pub images: Vec<Image>,
    /// The documents that must be replaced for the images to be imported under those names.
    pub amended: Vec<(&'static str, Value)>,
}

impl Contents {
    pub(super) fn of(path: &Path) -> Found<Self> {
        let tar = Tar::open(path)?;
        // containerd too goes by the index where there are both.
        let file = if tar.has("oci-layout") {
            "index.json"
        } else if tar.has("manifest.json") {
            "manifest.json"
        } else {
            return Err("it has neither manifest.json nor index.json with oci-layout".into());
        };
        let original = tar.document(file)?;
        let mut document = original.clone();
        let images = if file == "index.json" { indexed(&tar, &mut document)? } else { saved(&tar, &mut document)? };
        if images.is_empty() {
            return Err("it holds no image".into());
        }
        Ok(Self { images, amended: if document == original { Vec::new() } else { vec![(file, document)] } })
    }
}

/// The configuration and then the layers of the image with this id.
pub(super) fn blobs(path: &Path, id: &str) -> Found<Vec<Blob>> {
    let tar = Tar::open(path)?;
    let images: Vec<Vec<String>> = if tar.has("oci-layout") {
        let index = tar.document("index.json")?;
        items(&index["manifests"]).iter().map(|entry| parts(&tar, entry, DEEPEST_INDEX)).collect::<Found<_>>()?
    } else {
        let files = |entry: &Value| {
            let files = std::iter::once(&entry["Config"]).chain(items(&entry["Layers"]));
            files.map(|file| text_at(file, "").into()).collect()
        };
        items(&tar.document("manifest.json")?).iter().map(files).collect()
    };
    let files = images.into_iter().find(|files| tar.digest(&files[0]).is_ok_and(|found| found == id));
    let blob = |file: &String| tar.place(file).map(|(offset, length)| Blob { archive: path.into(), offset, length });
    files.ok_or("the archive has changed")?.iter().map(blob).collect()
}

fn saved(tar: &Tar, manifest: &mut Value) -> Found<Vec<Image>> {
    let mut images = Vec::new();
    for entry in manifest.as_array_mut().into_iter().flatten() {
        let id = tar.digest(text_at(entry, "/Config"))?;
        items(&entry["Layers"]).iter().try_for_each(|layer| tar.place(text_at(layer, "")).map(drop))?;
        if items(&entry["RepoTags"]).is_empty() {
            entry["RepoTags"] = json!([made_up_name(&id)]);
        }
        for tag in items(&entry["RepoTags"]) {
            images.push(Image { name: qualified(text_at(tag, ""))?, id: id.clone() });
        }
    }
    Ok(images)
}

fn indexed(tar: &Tar, index: &mut Value) -> Found<Vec<Image>> {
    let mut images = Vec::new();
    for entry in index.get_mut("manifests").and_then(Value::as_array_mut).into_iter().flatten() {
        let id = tar.digest(&parts(tar, entry, DEEPEST_INDEX)?[0])?;
        let mut annotations = entry["annotations"].as_object().cloned().unwrap_or_default();
        let annotation = |key| annotations.get(key).and_then(Value::as_str);
        // The OCI annotation is often a bare tag.
        let given = annotation(CONTAINERD_NAME).or(annotation(OCI_NAME).filter(|name| name.contains(['/', ':'])));
        let name = given.map_or_else(|| Ok(made_up_name(&id)), qualified)?;
        annotations.insert(CONTAINERD_NAME.into(), json!(name));
        entry["annotations"] = annotations.into();
        images.push(Image { name, id });
    }
    Ok(images)
}

/// Follows a descriptor down to an image, for this machine's processor if there is a choice. Gives the files of its
/// configuration and its layers.
fn parts(tar: &Tar, descriptor: &Value, depth: usize) -> Found<Vec<String>> {
    let blob = |descriptor: &Value| format!("blobs/{}", text_at(descriptor, "/digest").replace(':', "/"));
    let document = tar.document(&blob(descriptor))?;
    if document["manifests"].is_null() {
        let files = std::iter::once(&document["config"]).chain(items(&document["layers"])).map(blob);
        return files.map(|file| tar.place(&file).map(|_| file)).collect();
    }
    let here = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let usable = |one: &&Value| matches!(text_at(one, "/platform/os"), "linux" | "") && tar.has(&blob(one));
    let choices = items(&document["manifests"]).iter().filter(usable);
    match choices.min_by_key(|one| text_at(one, "/platform/architecture") != here) {
        Some(chosen) if depth > 0 => parts(tar, chosen, depth - 1),
        _ => Err("an index in it leads to no Linux image".into()),
    }
}

fn made_up_name(id: &str) -> String {
    format!("{LOCAL_REGISTRY}/unnamed:{}", &id.trim_start_matches("sha256:")[..16])
}

fn qualified(name: &str) -> Found<String> {
    let parsed = ImageName::parse(name).map(|name| name.to_string());
    parsed.map_err(|_| format!("`{}` is not an image name", text::clipped(name, 200)))
}

/// A tar, and the offset and length of each file in it.
struct Tar {
    file: File,
    places: Places,
    bytes_read: Cell<u64>,
}

impl Tar {
    fn open(path: &Path) -> Found<Self> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        let length = file.metadata().map_err(|cause| cause.to_string())?.len();
        let places = headers::scan(&file, length, "it is cut short")?;
        Ok(Self { file, places, bytes_read: Cell::new(0) })
    }

    fn has(&self, name: &str) -> bool {
        self.place(name).is_ok()
    }

    fn place(&self, name: &str) -> Found<(u64, u64)> {
        let place = self.places.get(name.trim_start_matches("./")).filter(|_| !name.is_empty());
        place.copied().ok_or_else(|| format!("it lacks {}", text::clipped(name, 200)))
    }

    fn bytes(&self, name: &str, limit: u64) -> Found<Vec<u8>> {
        let (offset, length) = self.place(name)?;
        headers::check_length(name, length, limit)?;
        self.bytes_read.set(self.bytes_read.get() + length);
        if self.bytes_read.get() > MOST_READ {
            return Err(format!("its manifests and configurations go past the limit of {} MiB", MOST_READ >> 20));
        }
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset).map_err(|cause| cause.to_string())?;
        Ok(bytes)
    }

    fn digest(&self, name: &str) -> Found<String> {
        Ok(format!("sha256:{}", sha256(self.bytes(name, LARGEST_CONFIGURATION)?)))
    }

    fn document(&self, name: &str) -> Found<Value> {
        serde_json::from_slice(&self.bytes(name, LARGEST_MANIFEST)?)
            .map_err(|cause| format!("{name} in it is not JSON: {cause}"))
    }
}
