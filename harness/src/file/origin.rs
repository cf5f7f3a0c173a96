//! Where a scenario file and the files that it names are read from.

use crate::{Error, Result};
use include_dir::Dir;
use std::{
    fmt, fs,
    io::Read,
    path::{Component, Path, PathBuf},
};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Disk(PathBuf),
    /// A path inside a folder that is embedded in the program.
    Embedded(&'static Dir<'static>, PathBuf),
}

impl Origin {
    pub(crate) fn path(&self) -> &Path {
        let (Self::Disk(path) | Self::Embedded(_, path)) = self;
        path
    }

    /// What `relative` means when this file says it.
    pub(crate) fn beside(&self, relative: &str) -> Self {
        let joined = self.path().parent().unwrap_or(Path::new("")).join(relative);
        let Self::Embedded(root, _) = self else { return Self::Disk(joined) };
        let mut path = PathBuf::new();
        for part in joined.components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::Normal(name) => path.push(name),
                _ => {}
            }
        }
        Self::Embedded(root, path)
    }

    pub(crate) fn exists(&self) -> bool {
        match self {
            Self::Disk(path) => path.exists(),
            Self::Embedded(root, path) => root.contains(path),
        }
    }

    /// The file's text, from UTF-8 or, with a byte order mark, from UTF-16 as PowerShell writes it.
    pub(crate) fn text(&self) -> Result<String> {
        let mut bytes = Vec::new();
        match self {
            Self::Disk(path) => fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)),
            Self::Embedded(root, path) => match root.get_file(path) {
                Some(file) => file.contents().read_to_end(&mut bytes),
                None => Err(std::io::ErrorKind::NotFound.into()),
            },
        }
        .map_err(|cause| Error::input(format!("cannot read {self}: {cause}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::input(format!("{self} is larger than the limit of 16 MiB")));
        }
        let wide = |unit: fn([u8; 2]) -> u16| {
            let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
            String::from_utf16(&units).map_err(|_| Error::input(format!("{self} is not valid UTF-16")))
        };
        match bytes[..] {
            [0xff, 0xfe, ..] => wide(u16::from_le_bytes),
            [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
            _ => String::from_utf8(bytes).map_err(|bad| {
                let line = bad.as_bytes()[..bad.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
                Error::input(format!("{self}:{line}: this is not UTF-8")).hint("save the file as UTF-8")
            }),
        }
    }

    /// The names in the folder that this path would be in.
    pub(super) fn neighbours(&self) -> Vec<String> {
        let folder = self.beside(".").entries().unwrap_or_default();
        folder.iter().filter_map(|one| Some(one.path().file_name()?.to_str()?.into())).collect()
    }

    pub(super) fn is_folder(&self) -> bool {
        match self {
            Self::Disk(path) => path.is_dir(),
            Self::Embedded(root, path) => path.as_os_str().is_empty() || root.get_dir(path).is_some(),
        }
    }

    /// What is in this folder, in order of name, less what is hidden.
    pub(super) fn entries(&self) -> Result<Vec<Self>> {
        let mut entries: Vec<_> = match self {
            Self::Disk(path) => {
                let listed =
                    fs::read_dir(path).map_err(|cause| Error::input(format!("cannot read {self}: {cause}")))?;
                listed.flatten().map(|entry| Self::Disk(entry.path())).collect()
            }
            Self::Embedded(root, path) => {
                let listed = root.get_dir(path).unwrap_or(root).entries().iter();
                listed.map(|entry| Self::Embedded(root, entry.path().into())).collect()
            }
        };
        entries.retain(|entry| entry.path().file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        entries.sort_by(|a, b| a.path().cmp(b.path()));
        Ok(entries)
    }

    pub(super) fn is_yaml(&self) -> bool {
        self.path()
            .extension()
            .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
    }

    /// The YAML and JSON files in this folder and below. Links to folders are not followed.
    pub(super) fn files_below(&self) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in self.entries()? {
            if entry.is_folder() && !matches!(&entry, Self::Disk(path) if path.is_symlink()) {
                files.extend(entry.files_below()?);
            } else if entry.is_yaml() {
                files.push(entry);
            }
        }
        Ok(files)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().display().fmt(f)
    }
}
