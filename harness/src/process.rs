//! Runs other programs, with a deadline. A failure is shown ready to paste, with its output.
//!
//! Neither a program nor its temporary files outlive kwitness, even after SIGKILL.

use crate::{Error, Result, error::Doing, text};
use std::{
    ffi::OsStr,
    fs,
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

/// A shell that runs a script when this is dropped or kwitness ends, however it ends.
///
/// The shell waits on a pipe whose other end only this process holds, and the kernel closes that even after SIGKILL. It
/// leads a process group of its own, so a signal to kwitness's whole group does not reach it.
struct Watchdog(Child);

impl Watchdog {
    /// `argument` is the script's `$1`.
    fn start(script: &str, argument: &OsStr) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("read -r line || {script}")).arg("kwitness-watchdog").arg(argument);
        shell.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn process_group(&self) -> i32 {
        self.0.id().and_then(|id| id.try_into().ok()).expect("the shell has not been waited for")
    }

    /// Ends the shell without running the script.
    async fn cancel(mut self) {
        let _ = self.0.start_kill();
        // The pipe stays open meanwhile: `wait` would close it first.
        let _pipe = self.0.stdin.take();
        let _ = self.0.wait().await;
    }
}

/// A temporary folder that only this user can enter.
pub(crate) struct PrivateFolder {
    folder: tempfile::TempDir,
    _watchdog: Watchdog,
}

impl PrivateFolder {
    pub(crate) fn new() -> Result<Self> {
        let make = || -> io::Result<_> {
            let only_owner = PermissionsExt::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix("kwitness-").permissions(only_owner).tempdir()?;
            let _watchdog = Watchdog::start(r#"rm -rf -- "$1""#, folder.path().as_os_str())?;
            Ok(Self { folder, _watchdog })
        };
        make().doing("make a temporary folder")
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file that only this user can read, and gives its path.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path().join(name);
        let file = fs::File::options().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes())).doing(format!("write {}", path.display()))?;
        Ok(path)
    }
}

/// Runs `command` to its end and gives its standard output. Dropping the future kills it and all that it started.
pub(crate) async fn output(command: &mut Command, limit: Duration) -> Result<Vec<u8>> {
    output_with_input(command, &[], limit).await
}

/// As [`output`], with `input` as the program's standard input.
pub(crate) async fn output_with_input(command: &mut Command, input: &[u8], limit: Duration) -> Result<Vec<u8>> {
    let shown = shown(command);
    let failed = |how: String| Error::setup(format!("this command {how}:\n  {shown}"));
    let watchdog = Watchdog::start("kill -s KILL 0", OsStr::new("")).doing("start /bin/sh")?;
    command.process_group(watchdog.process_group());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| failed(format!("could not be started ({error})")))?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let feed = async move {
        // A program that stops reading says why itself.
        let _ = stdin.write_all(input).await;
    };
    let ((), ended) = crate::wait::timeout(limit, async { tokio::join!(feed, child.wait_with_output()) })
        .await
        .ok_or_else(|| failed(format!("did not end within {} s", limit.as_secs())))?;
    let ended = ended.map_err(|error| failed(format!("could not be waited for ({error})")))?;
    watchdog.cancel().await;
    if ended.status.success() {
        return Ok(ended.stdout);
    }
    let printed =
        [ended.stdout, ended.stderr].map(|bytes| text::tail(&String::from_utf8_lossy(&bytes), 40, 2000)).concat();
    Err(Error::setup(format!("this command failed ({}):\n  {shown}\nit printed:{printed}", ended.status)))
}

fn shown(command: &Command) -> String {
    let command = command.as_std();
    let variables = command.get_envs().filter_map(|(name, value)| {
        Some(format!("{}={} ", name.to_string_lossy(), text::pasteable([value?.to_string_lossy()])))
    });
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    // A value for Helm may be a password.
    let words = words.map(|word| match word.strip_prefix("--set=").and_then(|pair| pair.split_once('=')) {
        Some((key, _)) => format!("--set={key}=...").into(),
        None => word,
    });
    variables.collect::<String>() + &text::pasteable(words)
}
