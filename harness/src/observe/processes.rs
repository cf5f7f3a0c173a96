//! Reads from Linux's `/proc` whether kwitness and a cluster's processes get the processor. Elsewhere it finds nothing.

use std::{collections::HashMap, fs, time::Instant};

/// A smaller share of waiting is everyday load, which deadlines must bear.
const LEAST: f64 = 0.25;
/// However starved the machine is, deadlines run at a tenth of their speed, so that a run ends.
const MOST: f64 = 0.9;

/// Nanoseconds that a thread has run, and has waited for a core.
#[derive(Clone, Copy, Default)]
struct Times {
    ran: u64,
    waited: u64,
}

pub(super) struct Processes {
    /// The process from which all of a cluster descend, if they are on this machine.
    first: Option<u32>,
    /// By thread.
    times: HashMap<u32, Times>,
    looked: Instant,
    /// A wait is reported when it ends, so one can be longer than the time between two looks. This is the rest, in seconds.
    carried: f64,
}

/// What was found since the last look.
#[derive(Debug, Default)]
pub(super) struct Seen {
    /// The share of the time that the worst served process lost to waiting for a core, or 0 if that is little.
    pub starved: f64,
    /// Whether one of the cluster's own programs is stopped, as by SIGSTOP.
    pub is_service_stopped: bool,
    /// The mount tables of the processes of pods that are stopped.
    pub stopped_mounts: Vec<String>,
}

struct Process {
    id: u32,
    parent: u32,
    is_stopped: bool,
    /// Whether its children are those of pods.
    is_shim: bool,
}

/// The entries of a folder whose names are numbers.
fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

impl Process {
    /// See proc_pid_stat(5).
    fn read(id: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, rest) = stat.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        let (is_stopped, parent) = (fields.next()? == "T", fields.next()?.parse().ok()?);
        Some(Self { id, parent, is_stopped, is_shim: name.contains("(containerd-shim") })
    }
}

impl Processes {
    pub(super) fn below(first: Option<u32>) -> Self {
        Self { first, times: HashMap::new(), looked: Instant::now(), carried: 0.0 }
    }

    /// The cluster's processes, each with whether it is in a pod.
    fn of_cluster(&self) -> Vec<(Process, bool)> {
        let Some(first) = self.first.and_then(Process::read) else { return Vec::new() };
        let mut others: Vec<_> = numbered("/proc").filter_map(Process::read).collect();
        let (mut found, mut visited) = (vec![(first, false)], 0);
        while let Some((parent, is_in_pod)) = found.get(visited) {
            let (id, is_in_pod) = (parent.id, *is_in_pod || parent.is_shim);
            found.extend(others.extract_if(.., |other| other.parent == id).map(|child| (child, is_in_pod)));
            visited += 1;
        }
        found
    }

    pub(super) fn look(&mut self) -> Seen {
        let (cluster, earlier) = (self.of_cluster(), std::mem::take(&mut self.times));
        let period = std::mem::replace(&mut self.looked, Instant::now()).elapsed().as_secs_f64();
        let mut worst: f64 = 0.0;
        for id in cluster.iter().map(|(process, _)| process.id).chain([std::process::id()]) {
            let mut total = Times::default();
            for thread in numbered(&format!("/proc/{id}/task")) {
                let Some(now) = times_of(id, thread) else { continue };
                let before =
                    earlier.get(&thread).copied().unwrap_or(if earlier.is_empty() { now } else { Times::default() });
                total.ran += now.ran.saturating_sub(before.ran);
                total.waited += now.waited.saturating_sub(before.waited);
                self.times.insert(thread, now);
            }
            worst = worst.max(lost(total, period));
        }
        let lost = worst.max(self.carried);
        self.carried = (lost - period).clamp(0.0, 5.0);
        let stopped =
            |in_pod: bool| cluster.iter().filter(move |(one, is_in_pod)| one.is_stopped && *is_in_pod == in_pod);
        Seen {
            starved: if lost / period < LEAST { 0.0 } else { (lost / period).min(MOST) },
            is_service_stopped: stopped(false).next().is_some(),
            stopped_mounts: stopped(true)
                .flat_map(|(one, _)| fs::read_to_string(format!("/proc/{}/mountinfo", one.id)))
                .collect(),
        }
    }
}

/// See the kernel's Documentation/scheduler/sched-stats.rst.
fn times_of(process: u32, thread: u32) -> Option<Times> {
    let text = fs::read_to_string(format!("/proc/{process}/task/{thread}/schedstat")).ok()?;
    let mut numbers = text.split(' ').map(|number| number.parse().ok());
    Some(Times { ran: numbers.next()??, waited: numbers.next()?? })
}

/// The seconds that a process lost in a `period`. Threads that wait side by side lose the same time, so one that wanted
/// to run for longer than the period lost only the share of it that it waited. One that hardly ran has had one long wait.
fn lost(times: Times, period: f64) -> f64 {
    let (waited, wanted) = (times.waited as f64 / 1e9, (times.ran + times.waited) as f64 / 1e9);
    if wanted <= period || waited / wanted > 0.98 { waited } else { period * waited / wanted }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use nix::{
        sys::{signal::Signal, wait},
        unistd::Pid,
    };

    #[test]
    fn side_by_side_waits_count_once_and_a_long_one_counts_whole() {
        let lost = |ran: u64, waited: u64| lost(Times { ran: ran * 1_000_000, waited: waited * 1_000_000 }, 1.0);
        assert_eq!([lost(100, 0), lost(100, 500), lost(2000, 2000), lost(10, 3000)], [0.0, 0.5, 0.5, 3.0]);
    }

    #[test]
    fn a_stopped_process_is_seen() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let (mut processes, id) = (Processes::below(Some(child.id())), Pid::from_raw(child.id() as i32));
        let before = processes.look();
        nix::sys::signal::kill(id, Signal::SIGSTOP).unwrap();
        wait::waitpid(id, Some(wait::WaitPidFlag::WUNTRACED)).unwrap();
        let after = processes.look();
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!([before.is_service_stopped, after.is_service_stopped], [false, true]);
        assert!(!processes.times.is_empty());
    }
}
