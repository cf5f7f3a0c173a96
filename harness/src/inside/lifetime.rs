//! Living and ending as a container's first process, for which the kernel has no default signal handling.

use super::say;
use crate::{Result, error::Doing, scenario::Span};
use nix::{
    sys::{
        signal::{SigSet, Signal},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::Pid,
};
use std::{thread, time::Duration};

/// What a shell reports for a process that SIGTERM ended.
const TERMINATED: u8 = 143;

pub(super) fn hold(ignore_term: bool, tick: bool, flood: bool) -> Result<u8> {
    let signals = Signals::catch()?;
    say("started: holding");
    if tick {
        thread::spawn(ticks);
    }
    if flood {
        thread::spawn(dots);
    }
    loop {
        let signal = signals.next()?;
        if !(ignore_term && signal == Signal::SIGTERM) {
            return Ok(ending(0));
        }
        say("ignoring SIGTERM");
    }
}

pub(super) fn exit(code: u8, after: Span, tick: bool) -> Result<u8> {
    end_on_signal(TERMINATED)?;
    say(format_args!("started: exiting with {code} after {after}"));
    if tick {
        thread::spawn(ticks);
    }
    thread::sleep(after.0);
    Ok(ending(code))
}

/// Has SIGTERM and SIGINT end the process with `code`. It must be called before any other thread starts.
pub(super) fn end_on_signal(code: u8) -> Result<()> {
    let signals = Signals::catch()?;
    thread::spawn(move || {
        if signals.next().is_ok() {
            std::process::exit(ending(code).into());
        }
    });
    Ok(())
}

fn ending(code: u8) -> u8 {
    say(format_args!("ended: exit code {code}"));
    code
}

fn ticks() {
    for count in 1u64.. {
        thread::sleep(Duration::from_secs(1));
        say(format_args!("tick {count}"));
    }
}

fn dots() {
    loop {
        thread::sleep(Duration::from_secs(1));
        (0..256).for_each(|_| say(".".repeat(8191)));
    }
}

struct Signals(SigSet);

impl Signals {
    fn catch() -> Result<Self> {
        let set = SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT, Signal::SIGCHLD]);
        set.thread_block().doing("block signals")?;
        Ok(Self(set))
    }

    /// Waits for SIGTERM or SIGINT, and meanwhile reaps the orphans that are handed to process 1.
    fn next(&self) -> Result<Signal> {
        loop {
            let signal = self.0.wait().doing("wait for a signal")?;
            if signal != Signal::SIGCHLD {
                return Ok(signal);
            }
            while waitpid(Pid::from_raw(-1), Some(WaitPidFlag::WNOHANG)).is_ok_and(|one| one != WaitStatus::StillAlive)
            {
            }
        }
    }
}
