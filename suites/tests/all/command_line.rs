//! What the program does with no cluster.

use crate::program::Desk;
use rstest::rstest;

#[rstest]
#[case::scenario("run gatekeeper/orphaned-namspace", "did you mean `gatekeeper/orphaned-namespace`?")]
#[case::issue("repro gatekeeper-2229", "did you mean `gatekeeper-2292`?")]
#[case::switch("run gatekeeper --defect gatekeeper-2229", "did you mean `gatekeeper-2292`?")]
#[case::kubernetes("run gatekeeper --kubernetes 1.33.9", "the nearest is 1.33.4")]
#[case::product_version("run gatekeeper --product-version latest", "not a product version")]
#[case::reference_with_an_image("run gatekeeper --target reference --image x:1", "describe the real product")]
#[case::switch_on_the_real_product(
    "run gatekeeper --product-version 3.9.0 --defect gatekeeper-2292",
    "switch of the reference"
)]
#[case::unused_image("run gatekeeper --image gatekeper=x:1", "with one of: gatekeeper")]
#[case::unused_chart("run gatekeeper --chart gatekeper=oci://x.invalid/y", "did you mean `gatekeeper`?")]
#[case::missing_chart("run gatekeeper --chart ./nowhere", "cannot read ./nowhere")]
#[case::one_build_for_two_versions("repro gatekeeper-2292 --image x:1", "put {version} in")]
#[case::no_history("check .", "there is no history")]
#[case::one_version("bisect gatekeeper/false-zero --product-versions 3.8.0", "two or more versions")]
#[case::cluster("cluster down kwitness-000000", "made no cluster called")]
fn wrong_usage_exits_2_before_any_cluster_starts(#[case] line: &str, #[case] says: &str) {
    let desk = Desk::new();
    desk.run(line).assert(2, &[says]);
    assert_eq!(desk.run("cluster list").out, "");
}

#[test]
fn every_built_in_scenario_compiles_and_every_switch_names_a_scenario() {
    let desk = Desk::new();
    let listed = desk.run("list --json").json();
    let names = |list: &str, key: &str| {
        listed[list].as_array().unwrap().iter().map(|one| one[key].to_string()).collect::<Vec<_>>()
    };
    assert!(names("defects", "scenario").iter().all(|scenario| names("scenarios", "name").contains(scenario)));
    let lint = desk.command("lint").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../manifests")).output().unwrap();
    assert_eq!(crate::program::Ended::from(lint).assert(0, &[]).out.lines().count(), names("scenarios", "name").len());
}

#[test]
fn a_run_of_nothing_but_skips_exits_3() {
    let desk = Desk::new();
    desk.write(
        "s.yaml",
        "{apiVersion: kwitness/v1, kind: Scenario, requires: {features: [wings]}, steps: [{expect: true}]}",
    );
    let ended = desk.run("run s.yaml --json --out out");
    assert_eq!(ended.assert(3, &["it needs `wings`"]).json()["results"][0]["verdict"], "skipped");
    assert!(desk.read("out/junit.xml").contains("<skipped"));
}

#[test]
fn a_full_disk_is_named_and_is_no_pass() {
    let desk = Desk::new();
    desk.write("s.yaml", "{apiVersion: kwitness/v1, kind: Scenario, steps: [{expect: true}]}").write("out/s/other", "");
    std::os::unix::fs::symlink("/dev/full", desk.path("out/s/history.jsonl")).unwrap();
    desk.run("run s.yaml --out out").assert(3, &["No space left", "the disk is full"]);
}

#[rstest]
#[case("--help")]
#[case("list")]
#[case("schema")]
#[case("completions bash")]
#[case("lint s.yaml")]
#[case("gate gate.yaml --out out")]
#[case("gate gate.yaml --out out --json")]
fn a_standard_output_that_fails_is_no_pass_and_loses_no_report(
    #[case] line: &str,
    #[values(true, false)] is_full: bool,
) {
    let desk = Desk::new();
    desk.write(
        "s.yaml",
        "{apiVersion: kwitness/v1, kind: Scenario, requires: {features: [x]}, steps: [{expect: true}]}",
    );
    let rest = "targets: [{target: upstream, scenarios: [./s.yaml]}], skips: [{scenario: s, reason: r}]";
    desk.write("gate.yaml", &format!("{{apiVersion: kwitness/v1, kind: Gate, {rest}}}"));
    let stdout: std::process::Stdio = match is_full {
        true => std::fs::File::create("/dev/full").unwrap().into(),
        false => std::io::pipe().unwrap().1.into(),
    };
    let ended = crate::program::Ended::from(desk.command(line).stdout(stdout).output().unwrap());
    ended.assert(3, &["could not write to standard output"]);
    for name in ["summary.json", "junit.xml", "summary.md", "report.html", "gate.json", "gate.md"] {
        assert_eq!(desk.path("out").join(name).exists(), line.contains("--out"), "{name}");
    }
    desk.run(line).assert(0, &[]);
}

#[test]
fn a_mirror_that_refuses_gives_one_message_with_the_next_step() {
    let desk = Desk::new();
    let mirror = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", mirror.local_addr().unwrap());
    std::thread::spawn(move || mirror.incoming().for_each(drop));
    // containerd is taken from PATH, so that nothing but the mirror is asked.
    for name in ["containerd", "containerd-shim-runc-v2", "ctr"] {
        desk.write(&format!("bin/{name}"), "");
        std::fs::set_permissions(desk.path("bin").join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let mut command = desk.command("cluster up");
    command.env("KWITNESS_CACHE", desk.path("cache")).env("KWITNESS_MIRROR", address).env("NO_PROXY", "127.0.0.1");
    command.env("PATH", format!("{}:/usr/bin:/bin", desk.path("bin").display()));
    crate::program::Ended::from(command.output().unwrap())
        .assert(3, &["could not download", "help: check the network"]);
}

#[test]
fn completions_know_the_commands() {
    Desk::new().run("completions bash").assert(0, &["bisect", "--time-scale"]);
}
