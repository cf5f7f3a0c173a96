//! Writes and reads `history.jsonl`.

use super::{Event, FORMAT, Line};
use crate::{Error, Result, error::Doing, json_limits::JsonLimits};
use std::{
    fs::File,
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

pub(crate) const FILE: &str = "history.jsonl";
pub(crate) const GZIPPED: &str = "history.jsonl.gz";
const MAX_LINE: u64 = 64 << 20;
/// Room for the largest object that etcd stores, 1.5 MiB, even if it is nothing but `{},`.
const LINE_LIMITS: JsonLimits = JsonLimits { containers: 600_000, members: 4_000_000 };

/// Writing and reading share this test, so that every history which a run leaves can be opened.
fn check_size(line: &[u8]) -> Result<(), String> {
    if line.len() as u64 >= MAX_LINE {
        return Err("the line is longer than the limit of 64 MiB".into());
    }
    LINE_LIMITS.check(line).map_err(|excess| format!("the line has {excess}"))
}

/// Each line goes to the kernel in one write, so a killed run leaves all that it had recorded.
pub(crate) struct Writer {
    file: File,
    path: PathBuf,
}

impl Writer {
    pub(crate) fn create(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let file = std::fs::create_dir_all(folder).and_then(|()| File::create(&path));
        Ok(Self { file: file.doing(format_args!("write {}", path.display()))?, path })
    }

    pub(crate) fn append(&mut self, line: &Line) -> Result<()> {
        let mut bytes = serde_json::to_vec(line).doing("describe an event")?;
        bytes.push(b'\n');
        check_size(&bytes).map_err(|cause| {
            Error::setup(format!("could not write {}: {cause}", self.path.display()))
                .hint("have the probes read less, as with `matching` on `logs`")
        })?;
        self.file.write_all(&bytes).doing(format_args!("write {}", self.path.display()))
    }
}

/// The history in `folder` itself, plain or gzipped.
pub(crate) fn in_folder(folder: &Path) -> Option<PathBuf> {
    [FILE, GZIPPED].map(|name| folder.join(name)).into_iter().find(|file| file.is_file())
}

/// The folders in `folder`, in order of name. Links are not followed.
pub(crate) fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder);
    let entries = entries.map_err(|cause| Error::input(format!("cannot read {}: {cause}", folder.display())))?;
    let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    Ok(folders)
}

/// The histories in `folder` and in the folders below it that can be read, in order of path.
pub(crate) fn find(folder: &Path) -> Vec<PathBuf> {
    let below = subfolders(folder).unwrap_or_default().into_iter().flat_map(|folder| find(&folder));
    in_folder(folder).into_iter().chain(below).collect()
}

/// Gives `each` every line. A last line that was cut short is left out; damage anywhere else is an error.
pub(crate) fn read(path: &Path, mut each: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let file = File::open(path).map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?;
    let is_gzipped = path.extension().is_some_and(|ending| ending == "gz");
    let plain: Box<dyn Read> =
        if is_gzipped { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let (mut reader, mut bytes, mut latest) = (BufReader::new(plain), Vec::new(), None);
    for number in 1.. {
        let bad = |cause: &dyn std::fmt::Display| Error::input(format!("{}:{number}: {cause}", path.display()));
        bytes.clear();
        match (&mut reader).take(MAX_LINE).read_until(b'\n', &mut bytes) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => break,
            Err(cause) => return Err(bad(&cause)),
            Ok(0) => break,
            Ok(_) => check_size(&bytes).map_err(|cause| bad(&cause))?,
        }
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let line: Line = match serde_json::from_slice(text) {
            Ok(line) => line,
            Err(_) if text.is_empty() => continue,
            Err(cause) if cause.is_eof() && !bytes.ends_with(b"\n") => break,
            Err(cause) => return Err(bad(&format!("this is not a line of a kwitness history ({cause})"))),
        };
        match (&line.event, latest.replace(line.t)) {
            (Event::Header(header), None) if header.format > FORMAT => {
                let error =
                    bad(&format!("this history has format {}, and this kwitness reads up to {FORMAT}", header.format));
                return Err(error.hint(format!("use kwitness {} or later", header.kwitness)));
            }
            (Event::Header(_), None) => {}
            (_, None) | (Event::Header(_), _) => return Err(bad(&"a history has one header, on its first line")),
            (_, Some(before)) if line.t <= before => return Err(bad(&"time does not move forward here")),
            _ => {}
        }
        each(line).map_err(|error| error.during(format_args!("{}:{number}", path.display())))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = r#"{"t":0,"event":"header","format":1}"#;

    fn events(text: &str) -> Result<Vec<Event>> {
        let (folder, mut events) = (tempfile::tempdir().unwrap(), Vec::new());
        std::fs::write(folder.path().join(FILE), text).unwrap();
        let keep = |line: Line| {
            events.push(line.event);
            Ok(())
        };
        read(&find(folder.path())[0], keep).map(|()| events)
    }

    #[test]
    fn saved_forms_a_torn_end_and_later_events_are_read() {
        let text =
            format!("\u{feff}{HEADER}\r\n\r\n{{\"t\":1,\"event\":\"novel\",\"x\":1}}\r\n{{\"t\":2,\"event\":\"re");
        assert_eq!(events(&text).unwrap()[1..], [Event::Other]);
    }

    fn sample(value: serde_json::Value) -> Line {
        Line::new(1, Event::Remember { name: "all".into(), value })
    }

    #[test]
    fn a_line_of_too_many_objects_is_neither_written_nor_read() {
        let line = sample(vec![serde_json::json!({}); LINE_LIMITS.containers].into());
        let folder = tempfile::tempdir().unwrap();
        let refusal = Writer::create(folder.path()).unwrap().append(&line).unwrap_err();
        assert!(refusal.to_string().contains("than the limit of 600000"), "{refusal}");

        let error = events(&format!("{HEADER}\n{}\n", serde_json::to_string(&line).unwrap())).map(drop).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("history.jsonl:2: the line has more"), "{error}");
    }

    #[test]
    fn the_densest_kubernetes_object_and_a_long_log_are_read() {
        let densest = vec![serde_json::json!({}); (3 << 19) / "{},".len()];
        let log = vec![serde_json::json!(r#"{"a":[{},{},{}]}"#); 250_000];
        for line in [sample(densest.into()), sample(log.into())] {
            let read = events(&format!("{HEADER}\n{}\n", serde_json::to_string(&line).unwrap())).unwrap();
            assert!(read[1] == line.event);
        }
    }

    #[test]
    fn damage_is_named_with_its_line() {
        for (text, says) in [
            (format!("{HEADER}\n{{\"t\":1,\n{HEADER}\n"), "history.jsonl:2: this is not a line"),
            (format!("{HEADER}\n{{\"t\":0,\"event\":\"end\"}}\n"), "history.jsonl:2: time does not"),
            (HEADER.replace(":1", ":2"), "history.jsonl:1: this history has format 2"),
            ("{\"t\":0,\"event\":\"end\"}".into(), "history.jsonl:1: a history has one header"),
        ] {
            let error = events(&text).unwrap_err();
            assert!(error.is_bad_input() && error.to_string().contains(says), "{error}");
        }
    }
}
