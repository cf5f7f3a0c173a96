//! Stops processes as an overloaded machine would. The benchmarks use it too.

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use std::{fs, time::Duration};

pub fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let listed: String = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    listed.split_whitespace().flat_map(str::parse).collect()
}

pub fn descendants(parent: u32) -> Vec<u32> {
    children(parent).into_iter().flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// Stops `processes` for so long. One that a `pause` fault has stopped is left as it is.
pub fn freeze(mut processes: Vec<u32>, length: Duration) {
    processes.retain(|id| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") T ")));
    let send = |signal| processes.iter().for_each(|id| _ = kill(Pid::from_raw(*id as i32), signal));
    send(Signal::SIGSTOP);
    std::thread::sleep(length);
    send(Signal::SIGCONT);
}
