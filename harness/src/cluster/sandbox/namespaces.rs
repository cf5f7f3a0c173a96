//! Makes the namespaces and the file system that a sandbox's node lives in.

use super::layout::{self, HOME};
use crate::{Error, Result, error::Doing};
use nix::{
    mount::{MsFlags, mount},
    sched::{CloneFlags, unshare},
    sys::{prctl, signal::Signal, wait},
    unistd::{self, Gid, Pid, Uid},
};
use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

/// The byte that tells the supervisor to map the ids.
pub(super) const UNSHARED: u8 = 1;

const NONE: Option<&str> = None;

fn unshare_user() -> Result<()> {
    unshare(CloneFlags::CLONE_NEWUSER).doing("make a user namespace")
}

fn unshare_others() -> Result<()> {
    let node = CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWPID;
    unshare(node | CloneFlags::CLONE_NEWUTS | CloneFlags::CLONE_NEWIPC).doing("use a user namespace")?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE).doing("use a user namespace")
}

/// Finds out whether this user may make the namespaces.
pub(super) fn attempt() -> Result<()> {
    unshare_user().and_then(|()| unshare_others())
}

/// Becomes root of new namespaces, starts their first process and waits for it.
pub(super) fn enter(folder: &Path) -> Result<()> {
    let supervisor = unistd::getppid();
    die_with(supervisor)?;
    unshare_user()?;
    std::io::stderr().write_all(&[UNSHARED]).doing("ask for ids")?;
    while fs::read("/proc/self/gid_map").doing("read the id map")?.is_empty() {
        die_with(supervisor)?;
        std::thread::sleep(Duration::from_millis(2));
    }
    unshare_others()?;

    // These are opened under the user's own ids, and before the folders that they may lie in are hidden.
    let mounts = fs::read(folder.join(layout::MOUNTS)).doing("read the list of programs")?;
    let mounts: BTreeMap<String, PathBuf> = serde_json::from_slice(&mounts).doing("read the list of programs")?;
    let open = |(place, path): (String, PathBuf)| Ok((place, fs::File::open(&path).doing(format!("open {path:?}"))?));
    let opened = mounts.into_iter().map(open).collect::<Result<Vec<_>>>()?;

    unistd::setgroups(&[])
        .and(unistd::setgid(Gid::from_raw(0)))
        .and(unistd::setuid(Uid::from_raw(0)))
        .doing("become root")?;
    // A change of ids clears the signal.
    die_with(supervisor)?;
    nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o022));
    for hidden in ["/run", "/var/lib", "/var/log", "/opt", "/tmp"].into_iter().filter(|path| Path::new(path).is_dir()) {
        mount(Some("tmpfs"), hidden, Some("tmpfs"), MsFlags::empty(), Some("mode=755"))
            .doing(format!("hide {hidden}"))?;
    }
    for (place, source) in opened {
        bind(&source, &Path::new(HOME).join(&place)).doing(format!("mount {place}"))?;
    }
    fs::create_dir("/var/lib/kubelet").doing("make the kubelet's folder")?;
    mount(Some("/var/lib/kubelet"), "/var/lib/kubelet", NONE, MsFlags::MS_BIND, NONE)
        .doing("mount the kubelet's folder")?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SHARED, NONE).doing("share mounts with containers")?;
    unistd::sethostname("node").doing("name the node")?;
    let ended = role("init").status().doing("start the sandbox's first process")?;
    Err(Error::setup(format!("the sandbox's first process ended ({ended})")))
}

fn die_with(parent: Pid) -> Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL).doing("tie the sandbox to its supervisor")?;
    if unistd::getppid() == parent { Ok(()) } else { Err(Error::setup("the supervisor has ended")) }
}

fn bind(source: &fs::File, place: &Path) -> std::io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    if source.metadata()?.is_dir() {
        fs::create_dir(place)?
    } else {
        fs::write(place, "")?
    }
    let source = format!("/proc/self/fd/{}", source.as_raw_fd());
    Ok(mount(Some(source.as_str()), place, NONE, MsFlags::MS_BIND, NONE)?)
}

fn role(name: &str) -> Command {
    let mut command = Command::new(format!("{HOME}/bin/kwitness"));
    command.args(["supervise", name]).current_dir(HOME);
    command
}

/// Process 1 of the sandbox: it waits for orphans, and ends when the agent does.
pub(super) fn init() -> Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL).doing("tie the sandbox to its supervisor")?;
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    mount(Some("proc"), "/proc", Some("proc"), flags, NONE).doing("mount /proc")?;
    let agent = Pid::from_raw(role("agent").spawn().doing("start the agent")?.id().cast_signed());
    while wait::wait().doing("wait for the sandbox's processes")?.pid() != Some(agent) {}
    Err(Error::setup("the sandbox's agent ended"))
}
