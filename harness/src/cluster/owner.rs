//! The process whose end is the end of a cluster.

use serde::{Deserialize, Serialize};

/// A process, told apart from a later one with the same id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Process {
    pub id: u32,
    /// When it started, in whatever form the system gives.
    started: String,
}

impl Process {
    /// The owner of the clusters that this process starts: the nextest run if it is a test, else itself.
    ///
    /// A program that a test starts inherits nextest's variables, but is its own owner, as its parent is not nextest.
    pub(super) fn owner() -> Self {
        let parent = std::env::var_os("NEXTEST_RUN_ID").and_then(|_| status(std::os::unix::process::parent_id()));
        parent.filter(|parent| parent.name.starts_with("cargo-nextest")).map_or_else(Self::this, |run| run.process)
    }

    pub(super) fn this() -> Self {
        let id = std::process::id();
        Self::with_id(id).unwrap_or(Self { id, started: String::new() })
    }

    /// The running process with this id.
    pub(super) fn with_id(id: u32) -> Option<Self> {
        status(id).map(|status| status.process)
    }

    /// False also for a process that has ended and has not been waited for.
    pub(super) fn is_alive(&self) -> bool {
        Self::with_id(self.id).as_ref() == Some(self)
    }
}

struct Status {
    process: Process,
    name: String,
}

#[cfg(target_os = "linux")]
fn status(id: u32) -> Option<Status> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    // proc_pid_stat(5): the state is field 3 and the start, in ticks since boot, field 22.
    let fields: Vec<_> = rest.split(' ').collect();
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let started = format!("{}/{}", boot.trim(), fields.get(19)?);
    (!matches!(fields[0], "Z" | "X")).then(|| Status { process: Process { id, started }, name: name.into() })
}

#[cfg(not(target_os = "linux"))]
fn status(id: u32) -> Option<Status> {
    let mut ps = std::process::Command::new("ps");
    ps.args(["-o", "state=,lstart=,ucomm=", "-p", &id.to_string()]).env("LC_ALL", "C").env("TZ", "UTC");
    let printed = String::from_utf8(ps.output().ok()?.stdout).ok()?;
    let words: Vec<_> = printed.split_whitespace().collect();
    let (started, name) = (words.get(1..6)?.join(" "), words.get(6..)?.join(" "));
    (!words[0].starts_with('Z')).then(|| Status { process: Process { id, started }, name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_alive_until_it_ends_and_a_namesake_never_is() {
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let process = Process::with_id(child.id()).unwrap();
        assert!(process.is_alive());
        assert!(!Process { started: "earlier".into(), ..process.clone() }.is_alive());
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!process.is_alive());
    }
}
