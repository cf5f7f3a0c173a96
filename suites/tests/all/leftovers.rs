//! However a scenario ends, what it leaves does not reach the next one on the same cluster.

mod on_cluster {
    use crate::support::PROGRAM;
    use nix::{
        sys::signal::{Signal, kill},
        unistd::Pid,
    };
    use std::{
        process::{Command, Stdio},
        time::Duration,
    };
    use tempfile::TempDir;

    /// A standing cluster in a state folder of its own, so that no other test uses or resets it.
    struct Standing {
        folder: TempDir,
        name: String,
    }

    impl Standing {
        fn up() -> Self {
            let mut standing = Self { folder: TempDir::new().unwrap(), name: String::new() };
            let up = standing.kwitness(&["cluster", "up"]).stderr(Stdio::inherit()).output().unwrap();
            assert!(up.status.success());
            standing.name = String::from_utf8(up.stdout).unwrap().trim().into();
            standing
        }

        fn kwitness(&self, arguments: &[&str]) -> Command {
            let mut command = Command::new(PROGRAM);
            command.args(arguments).env("KWITNESS_STATE", self.folder.path());
            command
        }

        fn run(&self, scenario: &str, out: &TempDir) -> Command {
            let mut command = self.kwitness(&["run", &format!("tests/scenarios/{scenario}.yaml"), "--out"]);
            command.arg(out.path());
            command
        }

        /// Runs the scenario that leaves the webhook, signals it once writes are blocked, and gives its exit code.
        fn block_writes(&self, signal: Option<Signal>) -> Option<i32> {
            let out = TempDir::new().unwrap();
            let mut run = self.run("failing/fail-closed", &out).spawn().unwrap();
            let history = out.path().join("fail-closed/history.jsonl");
            while !std::fs::read_to_string(&history).is_ok_and(|text| text.contains(r#""outcome":"unreachable""#)) {
                assert_eq!(run.try_wait().unwrap(), None, "it ended before writes were blocked");
                std::thread::sleep(Duration::from_millis(50));
            }
            kill(Pid::from_raw(run.id().try_into().unwrap()), signal).unwrap();
            run.wait().unwrap().code()
        }
    }

    impl Drop for Standing {
        fn drop(&mut self) {
            let _ = self.kwitness(&["cluster", "down", &self.name]).status();
        }
    }

    #[test]
    fn objects_that_look_like_kubernetes_own_are_removed() {
        let (cluster, mut said) = (Standing::up(), String::new());
        for scenario in ["../backends/leave-empty", "../backends/find-empty"] {
            let out = TempDir::new().unwrap();
            let ended = cluster.run(scenario, &out).output().unwrap();
            said += &String::from_utf8_lossy(&ended.stderr);
            assert!(ended.status.success(), "{said}{}", String::from_utf8_lossy(&ended.stdout));
        }
        assert!(said.contains(&format!("resetting {}", cluster.name)) && !said.contains("replacing"), "{said}");
    }

    #[test]
    fn a_fail_closed_webhook_does_not_reach_the_next_scenario() {
        let cluster = Standing::up();
        for (signal, code) in [(None, Some(1)), (Some(Signal::SIGINT), Some(130)), (Some(Signal::SIGKILL), None)] {
            assert_eq!(cluster.block_writes(signal), code, "{signal:?}");
            let out = TempDir::new().unwrap();
            let next = cluster.run("writes-work", &out).output().unwrap();
            let said = String::from_utf8_lossy(&next.stderr);
            assert!(next.status.success(), "after {signal:?}: {said}{}", String::from_utf8_lossy(&next.stdout));
            let was_reused = said.contains(&format!("resetting {}", cluster.name)) && !said.contains("replacing");
            assert!(was_reused, "after {signal:?}, it ran on another cluster: {said}");
        }
    }
}
