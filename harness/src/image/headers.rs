//! Reads the headers of a tar within limits. The `tar` crate holds a long name or a pax header in memory, whatever its size.

use crate::text;
use std::{
    cell::Cell,
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom},
};

/// For all that describes one file: its header, long name, long link and pax header.
const LARGEST_HEADER: u64 = 1 << 20;
const ALL_HEADERS: u64 = 64 << 20;
/// For a manifest or an index. Parsed, JSON can take a hundred times its length.
pub(super) const LARGEST_MANIFEST: u64 = 1 << 20;

/// The offset and length of each file in a tar, by name.
pub(super) type Places = HashMap<String, (u64, u64)>;

/// Lists a tar, and seeks past the files' contents. A file that ends after `length` bytes gives the error `too_long`.
///
/// An error completes "cannot use this as an image archive: ...".
pub(super) fn scan(source: impl Read + Seek, length: u64, too_long: &str) -> Result<Places, String> {
    let (room, mut total, mut places) = (Cell::new(LARGEST_HEADER), 0, Places::new());
    let mut tar = tar::Archive::new(Limited { source, room: &room });
    for entry in tar.entries_with_seek().map_err(|cause| cause.to_string())? {
        let entry = entry.map_err(|_| match room.get() {
            0 => format!("a header in it goes past the limit of {} MiB", LARGEST_HEADER >> 20),
            _ if places.is_empty() => "it is not a tar file".into(),
            _ => "it is damaged".into(),
        })?;
        total += LARGEST_HEADER - room.replace(LARGEST_HEADER);
        if total > ALL_HEADERS {
            return Err(format!("its headers go past the limit of {} MiB in all", ALL_HEADERS >> 20));
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        // Its size is not what it takes up in the tar, and a copy of the tar would spell it out.
        if entry.header().entry_type().is_gnu_sparse() {
            return Err(format!("{} in it is a sparse file", text::clipped(&name, 200)));
        }
        if entry.raw_file_position().saturating_add(entry.size()) > length {
            return Err(too_long.into());
        }
        if ["manifest.json", "index.json"].contains(&&*name) {
            check_length(&name, entry.size(), LARGEST_MANIFEST)?;
        }
        places.insert(name, (entry.raw_file_position(), entry.size()));
    }
    Ok(places)
}

pub(super) fn check_length(name: &str, length: u64, limit: u64) -> Result<(), String> {
    if length <= limit {
        return Ok(());
    }
    Err(format!("{} in it is larger than the limit of {} MiB", text::clipped(name, 200), limit >> 20))
}

/// Fails once `room` bytes have been read. Seeking takes none of them.
struct Limited<'a, R> {
    source: R,
    room: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.room.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.source.by_ref().take(self.room.get()).read(buffer)?;
        self.room.set(self.room.get() - count as u64);
        Ok(count)
    }
}

impl<R: Seek> Seek for Limited<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}
