//! The process that stands outside a sandbox and ends it when its owner has ended or it is told to.

use super::{agent, host, layout, namespaces};
use crate::{
    Error, Result,
    cluster::{Record, folders, owner::Process},
    error::Doing,
};
use nix::{sys::wait, unistd};
use std::{
    fs,
    io::Read,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::net::UnixListener,
    },
    path::Path,
    process::{Child, Command, ExitCode},
    time::{Duration, Instant},
};

const PROCESS: &str = "supervisor.json";
const STOP: &str = "stop";

/// Starts the supervisor, and gives the loopback port that leads to the API server.
///
/// Both listeners are bound here, on the host, and handed down as standard input and output.
pub(super) fn launch(record: &Record, program: &Path) -> Result<u16> {
    let launch = || -> std::io::Result<_> {
        let api = std::net::TcpListener::bind("127.0.0.1:0")?;
        let port = api.local_addr()?.port();
        let control = UnixListener::bind(socket_in(&fs::File::open(&record.folder)?))?;
        fs::create_dir(record.folder.join(layout::LOGS))?;
        let mut command = tokio::process::Command::new(program);
        command.args(["supervise", "outside"]).arg(&record.folder).current_dir("/");
        command.env_clear().env("PATH", layout::PATH).stdin(OwnedFd::from(api)).stdout(OwnedFd::from(control));
        Ok((port, command.stderr(fs::File::create(record.folder.join(layout::SUPERVISOR_LOG))?).spawn()?.id()))
    };
    let (port, id) = launch().doing(format!("start {} as the sandbox's supervisor", program.display()))?;
    let process =
        id.and_then(Process::with_id).ok_or_else(|| Error::setup("the sandbox's supervisor ended at once"))?;
    folders::write_private(&record.folder.join(PROCESS), serde_json::to_vec(&process).doing("note the supervisor")?)?;
    Ok(port)
}

/// The agent's socket, by a path that fits a socket address however long the folder's own is.
pub(super) fn socket_in(folder: &fs::File) -> String {
    format!("/proc/self/fd/{}/{}", folder.as_raw_fd(), layout::SOCKET)
}

/// The supervisor that was started for this cluster, if one was.
pub(super) fn running(record: &Record) -> Option<Process> {
    serde_json::from_slice(&fs::read(record.folder.join(PROCESS)).ok()?).ok()
}

/// Has the supervisor end the sandbox, and waits until it has.
pub(super) async fn stop(record: &Record) -> Result<()> {
    let Some(process) = running(record) else { return Ok(()) };
    // On a full disk the marker cannot be made, and a missing record has the same effect.
    if fs::write(record.folder.join(STOP), "").is_err() {
        let _ = fs::remove_dir_all(&record.folder);
    }
    let deadline = Instant::now() + record.scaled(60);
    while process.is_alive() {
        if Instant::now() > deadline {
            return Err(Error::setup(format!("the supervisor of {} does not end", record.name))
                .hint(format!("end it with: kill -9 {}", process.id)));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(())
}

/// The hidden `kwitness supervise ROLE [FOLDER]`. It is called before any thread exists, as `unshare` requires.
pub(crate) fn supervise(arguments: Vec<String>) -> ExitCode {
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["outside", folder] => outside(Path::new(folder)),
        ["enter", folder] => namespaces::enter(Path::new(folder)),
        ["try"] => namespaces::attempt(),
        ["init"] => namespaces::init(),
        ["agent"] => agent::main(),
        _ => Err(Error::input("kwitness starts `supervise` itself")),
    };
    done.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn outside(folder: &Path) -> Result<()> {
    unistd::setsid().doing("leave the terminal")?;
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true).doing("adopt the sandbox's processes")?;
    let ids = host::Ids::of_this_user()?;
    ids.hand_over(&folder.join(layout::LOGS))?;
    let (mut report, reporter) = std::io::pipe().doing("make a pipe")?;
    let mut enter = Command::new("/proc/self/exe");
    let mut child = enter.args(["supervise", "enter"]).arg(folder).stderr(reporter).spawn().doing("enter")?;
    drop(enter);

    // The child's first byte says that it has its user namespace. All else that it prints is for the log.
    let mut first = [0];
    let _ = report.read(&mut first);
    let mapped = if first == [namespaces::UNSHARED] {
        ids.map(child.id())
    } else {
        eprint!("{}", char::from(first[0]));
        Ok(())
    };
    let log = std::thread::spawn(move || std::io::copy(&mut report, &mut std::io::stderr()));
    let is_abandoned = mapped.is_ok() && watch(folder, &mut child);

    // The first process of the namespace dies with the child, and the kernel then kills all others.
    let _ = child.kill();
    let _ = child.wait();
    while wait::wait().is_ok() {}
    let _ = log.join();
    if is_abandoned {
        let _ = fs::remove_dir_all(folder);
    }
    mapped
}

/// Returns when the sandbox is to end, and gives whether nobody is left to remove its folder.
fn watch(folder: &Path, child: &mut Child) -> bool {
    loop {
        if Record::read(folder).is_none_or(|record| record.is_abandoned()) {
            return true;
        }
        if folder.join(STOP).exists() || !matches!(child.try_wait(), Ok(None)) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
