//! Runs the `kwitness` program as a user would, in a folder and with a cluster state of its own.

use crate::support::PROGRAM;
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output},
    time::{Duration, Instant},
};

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(400), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Desk(tempfile::TempDir);

pub struct Ended {
    pub code: i32,
    pub out: String,
    /// Standard output and standard error.
    pub all: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let out = String::from_utf8_lossy(&output.stdout).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            all: out.clone() + &String::from_utf8_lossy(&output.stderr),
            out,
        }
    }
}

impl Ended {
    #[track_caller]
    pub fn assert(&self, code: i32, says: &[&str]) -> &Self {
        assert!(
            self.code == code && says.iter().all(|text| self.all.contains(text)),
            "expected {code} and {says:?}, got {}:\n{}",
            self.code,
            self.all
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}", self.all))
    }
}

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("kwitness test ").tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    /// Puts a shell script on the program's PATH.
    pub fn install(&self, name: &str, script: &str) {
        let path = format!("bin/{name}");
        self.write(&path, &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("KWITNESS_")) {
            if !["KWITNESS_CACHE", "KWITNESS_MIRROR", "KWITNESS_TIME_SCALE"].contains(&&*name) {
                command.env_remove(name);
            }
        }
        command.args(line.split(' ')).current_dir(self.0.path());
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command.env("KWITNESS_STATE", self.path("state")).env("KWITNESS_BACKEND", "sandbox");
        command
    }

    pub fn run(&self, line: &str) -> Ended {
        self.command(line).output().unwrap().into()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if self.path("state").exists() {
            self.run("cluster down");
        }
    }
}
