//! The kind and existing backends, through the command line.

use crate::program::{Desk, Ended};
use rstest::rstest;
use std::{
    fs,
    process::Command,
    time::{Duration, Instant},
};

/// The program as somebody runs it who has no Docker engine and has chosen no backend.
fn kwitness(desk: &Desk, line: &str) -> Command {
    let mut command = desk.command(line);
    command.env_remove("KWITNESS_BACKEND").env("KUBECONFIG", desk.path("kubeconfig"));
    command.env("DOCKER_HOST", format!("unix://{}", desk.path("no-engine").display()));
    command
}

fn scenario(name: &str) -> String {
    format!("{}/tests/backends/{name}.yaml", env!("CARGO_MANIFEST_DIR"))
}

/// Asserts the exit code and that each of `says` was printed, and gives the standard output.
#[track_caller]
fn ends(command: &mut Command, code: i32, says: &[&str]) -> String {
    Ended::from(command.output().unwrap()).assert(code, says).out.trim().into()
}

/// An engine that answers, and a `kind` that notes its calls and does `creation` when asked for a cluster.
fn desk_with_stand_ins(creation: &str) -> Desk {
    let desk = Desk::new();
    desk.install("docker", r#"[ "$1" != version ] || echo 28.0.0"#);
    desk.install("kind", &format!(r#"echo "$1" >>"$0.calls"; [ "$1" != create ] || {{ {creation}; }}"#));
    desk
}

#[test]
fn kind_with_no_engine_names_the_other_backends() {
    let says = ["--backend sandbox", "--backend existing"];
    ends(kwitness(&Desk::new(), "run --backend kind").arg(scenario("tidy")), 3, &says);
}

#[test]
fn auto_takes_kind_when_an_engine_answers_and_a_failing_kind_is_shown_and_tidied() {
    let desk = desk_with_stand_ins("echo no room for a node >&2; exit 1");
    let says =
        ["using the kind backend", "DOCKER_HOST=", "kind' create cluster --name kwitness-", "no room for a node"];
    ends(&mut kwitness(&desk, "cluster up"), 3, &says);
    assert!(desk.read("bin/kind.calls").starts_with("create\ndelete\n"));
    assert_eq!(ends(&mut kwitness(&desk, "cluster list"), 0, &[]), "");
}

#[test]
fn a_kind_cluster_is_deleted_when_its_owner_is_killed() {
    let desk = desk_with_stand_ins("kill -s KILL $PPID");
    assert_eq!(kwitness(&desk, "cluster up").output().unwrap().status.code(), None);
    let began = Instant::now();
    while !ends(&mut kwitness(&desk, "cluster list"), 0, &[]).is_empty() {
        assert!(began.elapsed() < Duration::from_secs(60), "the cluster is still listed");
        std::thread::sleep(Duration::from_millis(200));
    }
    assert_eq!(desk.read("bin/kind.calls"), "create\ndelete\n");
}

#[rstest]
#[case::no_context("run --backend existing", "needs --context")]
#[case::unknown_context("run --context tset", "no context called tset")]
#[case::no_way_for_images("run --context test", "--registry")]
#[case::bad_registry("run --context test --registry team", "is not a registry")]
#[case::flag_of_another_backend("run --backend sandbox --context test", "is for --backend existing")]
#[case::missing_kind_config("run --kind-config absent.yaml", "absent.yaml")]
fn wrong_flags_are_bad_input(#[case] line: &str, #[case] says: &str) {
    let desk = Desk::new();
    desk.write("kubeconfig", "current-context: test\ncontexts: [{name: test, context: {cluster: none}}]");
    ends(kwitness(&desk, line).arg(scenario("tidy")), 2, &[says]);
}

mod on_cluster {
    use super::*;
    use std::process::Stdio;

    #[test]
    fn an_existing_cluster_is_disturbed_only_with_leave_and_left_as_it_was_found() {
        let owner = Desk::new();
        owner.run("cluster up").assert(0, &[]);
        let kubeconfig = ends(&mut owner.command("cluster kubeconfig"), 0, &[]);
        let file: serde_json::Value = serde_json::from_slice(&fs::read(&kubeconfig).unwrap()).unwrap();
        let context = file["current-context"].as_str().unwrap();
        let run = |desk: &Desk, name| {
            // A sandbox holds this program's image from the start.
            let mut run = kwitness(desk, "run --preloaded");
            run.args([&scenario(name), "--kubeconfig", &kubeconfig, "--context", context]);
            run
        };
        let (user, other) = (Desk::new(), Desk::new());
        ends(&mut run(&user, "signals"), 3, &["--allow-cluster-wide"]);
        ends(run(&user, "signals").arg("--allow-cluster-wide"), 0, &[]);

        let mut killed = run(&user, "endless").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let littered = run(&other, "littered").status();
        killed.kill().unwrap();
        killed.wait().unwrap();
        assert!(littered.unwrap().success());
        user.run("cluster down").assert(0, &[]);
        ends(&mut run(&other, "tidy"), 0, &[]);
    }
}

mod on_kind {
    use super::*;
    use crate::support::PROGRAM;

    /// Runs a command when dropped.
    struct Finally(Command);

    impl Drop for Finally {
        fn drop(&mut self) {
            let _ = self.0.output();
        }
    }

    fn command(program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split(' '));
        command
    }

    fn output(program: &str, line: &str) -> String {
        ends(&mut command(program, line), 0, &[])
    }

    #[test]
    #[ignore = "needs a Docker engine; see ci/test-kind"]
    fn nodes_pull_from_the_registry_beside_them_and_pods_reach_nothing_else() {
        let listed: serde_json::Value = serde_json::from_str(&output(PROGRAM, "cluster list --json")).unwrap();
        let standing = listed.as_array().unwrap().iter().find(|one| one["backend"] == "kind" && one["state"] == "idle");
        let name = match standing {
            Some(cluster) => cluster["name"].as_str().unwrap().to_owned(),
            None => output(PROGRAM, "cluster up --backend kind"),
        };
        let _down = standing.is_none().then(|| Finally(command(PROGRAM, &format!("cluster down {name}"))));

        let listener = output("docker", "run --detach --network kind registry:2");
        let _removal = Finally(command("docker", &format!("rm --force --volumes {listener}")));
        let address =
            output("docker", &format!("inspect -f {{{{.NetworkSettings.Networks.kind.IPAddress}}}} {listener}"));
        let folder = tempfile::tempdir().unwrap();
        let get_exits_with = |code| {
            let text = fs::read_to_string(scenario("reach")).unwrap();
            let text = text.replace("URL", &format!("'http://{address}:5000/v2/'")).replace("CODE", code);
            fs::write(folder.path().join("reach.yaml"), text).unwrap();
            // The guest forwards this port.
            let mut run = command(PROGRAM, "run reach.yaml --backend kind --local-registry=25000");
            ends(run.current_dir(&folder), 0, &[]);
        };
        get_exits_with("1");

        // The same pod reaches the same listener once the rule against it is out of the way.
        let exception = |verb| format!("exec {name}-control-plane iptables {verb} KWITNESS -d {address} -j RETURN");
        output("docker", &exception("-I"));
        let _restored = Finally(command("docker", &exception("-D")));
        get_exits_with("0");
    }
}
