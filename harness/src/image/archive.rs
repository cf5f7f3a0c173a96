//! Image archives as users bring them, made fit for containerd where they are not.

use super::{
    append,
    contents::Contents,
    headers,
    store::{Store, stamp},
};
use crate::{Error, Result, error::Doing, progress};
use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

const LARGEST_UNPACKED: u64 = 32 << 30;
/// How much is unpacked past the end of the tar, in order to reach the checksum of the gzip.
const LONGEST_PADDING: u64 = 16 << 20;

/// A file as `docker save` or an OCI tool writes it, holding one image or many.
#[derive(Clone, Debug)]
pub(crate) struct Archive {
    /// An uncompressed tar that `ctr images import` and `kind load image-archive` accept.
    pub path: PathBuf,
    /// At least one.
    pub images: Vec<Image>,
}

/// One named image in an archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Image {
    /// Fully qualified, such as `docker.io/library/busybox:1.37`.
    pub name: String,
    /// The digest of its configuration, `sha256:...`.
    pub id: String,
}

impl Archive {
    /// Reads a tar, a gzipped tar or an OCI layout folder. An image without a name is given one.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::read(&Store::in_cache()?, path)
    }

    pub(super) fn read(store: &Store, given: &Path) -> Result<Self> {
        let plain = plain_tar(store, given)?;
        let contents = Contents::of(&plain).map_err(|cause| unusable(given, cause))?;
        if contents.amended.is_empty() {
            return Ok(Self { path: plain, images: contents.images });
        }
        let key = format!("named {}", stamp(given).map_err(|cause| unusable(given, cause))?);
        let path = store.get(&key, |copy| amend(&plain, &contents, copy).doing("copy the image archive"))?;
        Ok(Self { path, images: contents.images })
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot use {} as an image archive: {cause}", path.display()))
        .hint("make one with `docker save -o FILE IMAGE`, or give an OCI layout; either may be gzipped")
}

fn plain_tar(store: &Store, given: &Path) -> Result<PathBuf> {
    let path = given.canonicalize().map_err(|cause| unusable(given, cause))?;
    let key = || stamp(&path).map_err(|cause| unusable(given, cause));
    if path.join("oci-layout").is_file() {
        return store.get(&key()?, |copy| {
            let mut tar = tar::Builder::new(copy);
            tar.append_dir_all("", &path).and_then(|()| tar.finish()).doing(format_args!("pack {}", given.display()))
        });
    }
    if !path.is_file() {
        return Err(unusable(given, "it is neither a file nor a folder with an `oci-layout` file"));
    }
    let open = || File::open(&path).map_err(|cause| unusable(given, cause));
    let mut start = Vec::new();
    open()?.take(4).read_to_end(&mut start).map_err(|cause| unusable(given, cause))?;
    match start[..] {
        [0x1f, 0x8b, ..] => store.get(&key()?, |copy| {
            let _stage = progress::stage(format_args!("unpacking {}", given.display()));
            unpack(given, open()?, copy)
        }),
        [0x28, 0xb5, 0x2f, 0xfd] | [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', _] | [b'P', b'K', 3, 4] => {
            Err(unusable(given, "it is compressed with something other than gzip"))
        }
        _ => Ok(path),
    }
}

/// Unpacks a gzipped tar into `copy`. Each header is checked before what it announces is unpacked.
fn unpack(given: &Path, packed: File, copy: &mut File) -> Result<()> {
    let source = flate2::bufread::MultiGzDecoder::new(BufReader::new(packed));
    let mut tee = Tee { source, copy, position: 0, failure: None };
    let too_long = format!("it unpacks to more than the limit of {} GiB", LARGEST_UNPACKED >> 30);
    let scanned = headers::scan(&mut tee, LARGEST_UNPACKED, &too_long);
    if scanned.is_ok() {
        // An error is kept in `failure`.
        let _ = tee.skip(LONGEST_PADDING);
    }
    match tee.failure {
        Some(cause) if cause.raw_os_error().is_none() => Err(unusable(given, format!("damaged gzip: {cause}"))),
        Some(cause) => Err(cause).doing(format_args!("unpack {}", given.display())),
        None => scanned.map(drop).map_err(|cause| unusable(given, cause)),
    }
}

/// Writes to `copy` all that is read from `source` or skipped in it.
struct Tee<'a, R> {
    source: R,
    copy: &'a mut File,
    position: u64,
    /// Why reading or writing failed, as opposed to what was wrong with the tar.
    failure: Option<io::Error>,
}

impl<R: Read> Tee<'_, R> {
    fn skip(&mut self, length: u64) -> io::Result<u64> {
        io::copy(&mut self.take(length), &mut io::sink())
    }
}

impl<R: Read> Read for Tee<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let copied = self.source.read(buffer).and_then(|count| self.copy.write_all(&buffer[..count]).map(|()| count));
        let count = copied.map_err(|cause| self.failure.insert(cause).kind())?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read> Seek for Tee<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match to {
            SeekFrom::Current(ahead @ 0..) => self.skip(ahead.unsigned_abs()).map(|_| self.position),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

fn amend(original: &Path, contents: &Contents, copy: &mut File) -> io::Result<()> {
    let mut tar = tar::Builder::new(copy);
    for entry in tar::Archive::new(File::open(original)?).entries()? {
        let entry = entry?;
        let (path, mut header) = (entry.path()?.into_owned(), entry.header().clone());
        let amended = contents.amended.iter().find(|(name, _)| path.strip_prefix(".").unwrap_or(&path) == *name);
        match amended {
            Some((name, document)) => append(&mut tar, name, 0o644, document.to_string().as_bytes())?,
            None => tar.append_data(&mut header, &path, entry)?,
        }
    }
    tar.finish()
}

#[cfg(test)]
mod tests {
    use super::{super::sha256, *};
    use serde_json::{Value, json};

    fn tar_of(files: &[(String, Value)]) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        files.iter().for_each(|(path, json)| append(&mut tar, path, 0o644, json.to_string().as_bytes()).unwrap());
        tar.into_inner().unwrap()
    }

    fn digest(document: &Value) -> String {
        format!("sha256:{}", sha256(document.to_string()))
    }

    fn saved(tags: Value) -> Vec<(String, Value)> {
        let manifest = json!([
            {"Config": "a.json", "RepoTags": tags, "Layers": ["l/layer.tar"]},
            {"Config": "b.json", "RepoTags": ["example.com/b:2"], "Layers": ["l/layer.tar"]},
        ]);
        let layer = json!("x".repeat(4000));
        [("manifest.json", manifest), ("a.json", json!("a")), ("b.json", json!("b")), ("l/layer.tar", layer)]
            .map(|(path, json)| (path.to_owned(), json))
            .into()
    }

    /// An index within an index, with an attestation first, as BuildKit writes it.
    fn layout(annotations: Value) -> Vec<(String, Value)> {
        let (config, layer) = (json!("a"), json!("layer"));
        let manifest = json!({"config": {"digest": digest(&config)}, "layers": [{"digest": digest(&layer)}]});
        let attestation = json!({"config": {"digest": digest(&layer)}, "layers": []});
        let inner = json!({"manifests": [
            {"digest": digest(&attestation), "platform": {"os": "unknown", "architecture": "unknown"}},
            {"digest": digest(&manifest), "platform": {"os": "linux", "architecture": "amd64"}},
        ]});
        let index = json!({"manifests": [{"digest": digest(&inner), "annotations": annotations}]});
        let blobs = [config, layer, manifest, attestation, inner];
        let blobs = blobs.map(|blob| (format!("blobs/{}", digest(&blob).replace(':', "/")), blob));
        [("oci-layout".into(), json!({})), ("index.json".into(), index)].into_iter().chain(blobs).collect()
    }

    /// The images, after checking that the archive that is handed on needs no further change.
    fn images(bytes: &[u8]) -> Result<Vec<(String, String)>> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("my image.tar");
        std::fs::write(&path, bytes).unwrap();
        let archive = Archive::read(&Store(folder.path().join("store")), &path)?;
        let again = Contents::of(&archive.path).unwrap();
        assert_eq!((&again.images, again.amended.len()), (&archive.images, 0));
        Ok(archive.images.into_iter().map(|image| (image.name, image.id)).collect())
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn a_saved_archive_gives_every_name_gzipped_or_not() {
        let tar = tar_of(&saved(json!(["a:1", "team/a"])));
        let expected = [("docker.io/library/a:1", "a"), ("docker.io/team/a:latest", "a"), ("example.com/b:2", "b")]
            .map(|(name, config)| (name.to_owned(), digest(&json!(config))));
        assert_eq!(images(&tar).unwrap(), expected);
        assert_eq!(images(&gzip(&tar)).unwrap(), expected);
    }

    #[test]
    fn an_oci_layout_is_read_as_a_tar_or_a_folder() {
        let files = layout(json!({"org.opencontainers.image.ref.name": "team/a:1"}));
        assert_eq!(images(&tar_of(&files)).unwrap(), [("docker.io/team/a:1".to_owned(), digest(&json!("a")))]);
        let folder = tempfile::tempdir().unwrap();
        tar::Archive::new(&tar_of(&files)[..]).unpack(folder.path().join("layout")).unwrap();
        let archive = Archive::read(&Store(folder.path().join("store")), &folder.path().join("layout")).unwrap();
        assert_eq!(Contents::of(&archive.path).unwrap().images[0].name, "docker.io/team/a:1");
    }

    #[test]
    fn an_image_without_a_name_is_given_one() {
        let name = format!("kwitness.invalid/unnamed:{}", &digest(&json!("a"))[7..23]);
        for files in [saved(Value::Null), layout(json!({"org.opencontainers.image.ref.name": "v1"}))] {
            assert_eq!(images(&tar_of(&files)).unwrap()[0].0, name);
        }
    }

    /// The start of a tar whose one entry claims `size` bytes, with 2 MiB of them.
    fn claiming(kind: tar::EntryType, name: &str, size: u64) -> Vec<u8> {
        let mut header = super::super::header(kind, 0o644, size);
        header.set_path(name).unwrap();
        header.set_cksum();
        [header.as_bytes(), &vec![0; 2 << 20][..]].concat()
    }

    #[test]
    fn a_header_that_claims_gigabytes_is_refused_before_they_are_read() {
        use tar::EntryType::{GNULongLink, GNULongName, Regular, XHeader};
        for kind in [GNULongName, GNULongLink, XHeader] {
            let tar = claiming(kind, "a", 3 << 30);
            for bytes in [gzip(&tar), tar] {
                let error = images(&bytes).unwrap_err().to_string();
                assert!(error.contains("my image.tar") && error.contains("limit of 1 MiB"), "{kind:?}: {error}");
            }
        }
        for (name, size, limit) in [("manifest.json", 3 << 30, "limit of 1 MiB"), ("layer", 1 << 40, "of 32 GiB")] {
            let error = images(&gzip(&claiming(Regular, name, size))).unwrap_err().to_string();
            assert!(error.contains(limit), "{name}: {error}");
        }
    }

    #[test]
    fn many_long_names_or_much_named_documents_are_refused() {
        let names: Vec<_> = (0..70).map(|n| (format!("{n}{}", "x".repeat(1_000_000)), json!(0))).collect();
        assert!(images(&tar_of(&names)).unwrap_err().to_string().contains("limit of 64 MiB"));
        let manifest = json!(vec![json!({"Config": "c", "Layers": []}); 70]);
        let files = [("manifest.json".into(), manifest), ("c".into(), json!("x".repeat(1 << 20)))];
        assert!(images(&tar_of(&files)).unwrap_err().to_string().contains("limit of 64 MiB"));
    }

    #[test]
    fn long_names_and_large_layers_are_read() {
        let layer = format!("{}/layer.tar", "l".repeat(3000));
        let manifest = json!([{"Config": "c", "RepoTags": ["a:1"], "Layers": [layer]}]);
        let files = [(layer, json!("x".repeat(3 << 20))), ("c".into(), json!("c")), ("manifest.json".into(), manifest)];
        assert_eq!(images(&gzip(&tar_of(&files))).unwrap()[0].0, "docker.io/library/a:1");
    }

    #[test]
    fn junk_is_refused_with_its_cause() {
        let whole = tar_of(&saved(json!(["a"])));
        for (bytes, cause) in [
            (Vec::new(), "it has neither manifest.json nor index.json"),
            (b"hello ".repeat(200), "it is not a tar file"),
            (tar_of(&[("manifest.json".into(), json!([]))]), "it holds no image"),
            (tar_of(&saved(json!(["a"]))[..3]), "it lacks l/layer.tar"),
            (tar_of(&saved(json!(["A B"]))), "`A B` is not an image name"),
            (whole[..whole.len() - 2000].to_vec(), "it is cut short"),
            (gzip(&whole)[..100].to_vec(), "damaged gzip"),
            (vec![0x28, 0xb5, 0x2f, 0xfd, 0], "other than gzip"),
        ] {
            let error = images(&bytes).unwrap_err();
            let text = error.to_string();
            assert!(error.is_bad_input() && text.contains(cause) && text.contains("my image.tar"), "{cause}: {text}");
        }
    }
}
