//! Signals a container's processes, from a pod that shares its node's process ids.

use crate::{Error, Result, error::Doing};
use nix::{
    errno::Errno,
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use std::{fs, thread, time::Duration};

fn read(id: i32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{file}")).unwrap_or_default()).into()
}

/// Signals each process whose mounts hold `mark`, and for STOP waits until all have stopped.
pub(super) fn send(mark: &str, signal: Signal) -> Result<u8> {
    let entries = fs::read_dir("/proc").doing("list processes")?.flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let ids: Vec<i32> = ids.filter(|&id| read(id, "mountinfo").contains(mark)).collect();
    if ids.is_empty() {
        return Err(Error::setup("the container has no process"));
    }
    for &id in &ids {
        match kill(Pid::from_raw(id), signal) {
            Err(Errno::ESRCH) => {}
            sent => sent.doing(format_args!("signal process {id}"))?,
        }
    }
    let runs = |&id: &i32| ["R", "S", "D"].iter().any(|state| read(id, "status").contains(&format!("State:\t{state}")));
    while signal == Signal::SIGSTOP && ids.iter().any(runs) {
        thread::sleep(Duration::from_millis(10));
    }
    Ok(0)
}

/// Only the mounts of one container of one pod are accepted as a mark.
pub(super) fn mark(text: &str) -> Result<String, &'static str> {
    match text.split('/').collect::<Vec<_>>()[..] {
        ["", "pods", uid, "containers", name, ""] if !uid.is_empty() && !name.is_empty() => Ok(text.into()),
        _ => Err("it must be /pods/UID/containers/NAME/"),
    }
}

pub(super) fn named(name: &str) -> Result<Signal, Errno> {
    format!("SIG{name}").parse()
}
