//! As much of the ELF format as packing needs: stripping a program, and finding its loader and libraries.

use crate::{Error, Result, error::Doing};
use std::{
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
};

/// Offsets in the header of a 64-bit file, and in each entry of its table of segments.
const MACHINE: Range<usize> = 18..20;
const SEGMENT_TABLE: Range<usize> = 32..40;
const SECTION_TABLE: Range<usize> = 40..48;
const SEGMENT_ENTRY_SIZE: Range<usize> = 54..56;
const SEGMENT_COUNT: Range<usize> = 56..58;
const SECTION_COUNT_AND_NAMES: Range<usize> = 60..64;
const SEGMENT_TYPE: Range<usize> = 0..4;
const SEGMENT_OFFSET: Range<usize> = 8..16;
const SEGMENT_SIZE: Range<usize> = 32..40;
const LOADER_SEGMENT: usize = 3;

/// A Linux program without the parts that are never loaded into memory.
pub(super) struct Stripped {
    pub bytes: Vec<u8>,
    /// As images name it, such as `amd64`.
    pub architecture: &'static str,
    /// Absent for a static program.
    pub loader: Option<String>,
}

/// Cuts off symbols, debugging data and the table of sections, which follow the last segment.
/// Gives nothing unless `bytes` is a whole 64-bit little-endian ELF file.
pub(super) fn strip(mut bytes: Vec<u8>) -> Option<Stripped> {
    if !bytes.starts_with(b"\x7fELF\x02\x01") {
        return None;
    }
    let architecture = match number(&bytes, MACHINE)? {
        21 => "ppc64le",
        62 => "amd64",
        183 => "arm64",
        243 => "riscv64",
        _ => return None,
    };
    let (table, size) = (number(&bytes, SEGMENT_TABLE)?, number(&bytes, SEGMENT_ENTRY_SIZE)?);
    let table = table..table.checked_add(size * number(&bytes, SEGMENT_COUNT)?)?;
    let (mut end, mut loader) = (table.end, None);
    for entry in bytes.get(table)?.chunks(size.max(1)) {
        let start = number(entry, SEGMENT_OFFSET)?;
        let content = bytes.get(start..start.checked_add(number(entry, SEGMENT_SIZE)?)?)?;
        end = end.max(start + content.len());
        if number(entry, SEGMENT_TYPE)? == LOADER_SEGMENT {
            loader = Some(std::str::from_utf8(content).ok()?.trim_end_matches('\0').to_owned());
        }
    }
    bytes.truncate(end);
    bytes.get_mut(SECTION_TABLE)?.fill(0);
    bytes.get_mut(SECTION_COUNT_AND_NAMES)?.fill(0);
    Some(Stripped { bytes, architecture, loader })
}

fn number(bytes: &[u8], at: Range<usize>) -> Option<usize> {
    usize::try_from(bytes.get(at)?.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))).ok()
}

/// The libraries that `program` needs, by the name it asks for and the file that `loader` finds.
pub(super) fn libraries(loader: &str, program: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listed = Command::new(loader).arg("--list").arg(program).env_remove("LD_PRELOAD").output();
    let listed = listed.doing(format_args!("run {loader}, the loader of {}", program.display()))?;
    if !listed.status.success() {
        let cause = String::from_utf8_lossy(&listed.stderr);
        return Err(Error::setup(format!("could not find the libraries of {}: {}", program.display(), cause.trim())));
    }
    let text = String::from_utf8_lossy(&listed.stdout);
    let pairs = text.lines().filter_map(|line| line.trim().rsplit_once(" (")?.0.split_once(" => "));
    let mut found: Vec<_> = pairs
        .filter(|(name, _)| !name.contains('/'))
        .map(|(name, file)| (name.to_owned(), PathBuf::from(file)))
        .collect();
    // Before version 2.34, glibc opens these by itself when it first looks up a host name.
    if let Some((_, libc)) = found.iter().find(|(name, _)| name == "libc.so.6").cloned() {
        let late = ["libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2"];
        found
            .extend(late.map(|name| (name.into(), libc.with_file_name(name))).into_iter().filter(|one| one.1.exists()));
    }
    Ok(found)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_stripped_program_is_smaller_and_still_runs() {
        let whole = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        let before = whole.len();
        let stripped = strip(whole).unwrap();
        assert!(stripped.bytes.len() < before);
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("copy");
        std::fs::write(&copy, stripped.bytes).unwrap();
        std::fs::set_permissions(&copy, PermissionsExt::from_mode(0o700)).unwrap();
        let listed = Command::new(copy).arg("--list").output().unwrap();
        assert!(String::from_utf8_lossy(&listed.stdout).contains("a_stripped_program_is_smaller_and_still_runs"));
    }

    #[test]
    fn a_script_and_a_cut_program_are_refused() {
        assert!(strip(b"#!/bin/sh\n".to_vec()).is_none());
        let whole = std::fs::read("/bin/sh").unwrap();
        for length in [6, 40, 64, 200, 5000] {
            assert!(strip(whole[..length].to_vec()).is_none(), "{length}");
        }
    }
}
