//! A merge notices every edit since the shard was made, and nothing but edits.

use crate::program::Desk;
use rstest::rstest;
use std::process::Command;

const FILES: [(&str, &str); 17] = [
    (
        "gate.yaml",
        "apiVersion: kwitness/v1
kind: Gate
targets:
- target: upstream
  scenarios: [./s.yaml]
  values: [./given.yaml]
  set: ['replicas=1,env[0].name=DB_PASSWORD,env[0].value=hunter2']
  images: [app=./app.tar]
skips: [{scenario: s, reason: r}]",
    ),
    (
        "s.yaml",
        "apiVersion: kwitness/v1
kind: Scenario
requires: {features: [wings]}
include: [part.yaml]
install:
- chart: {release: app, chart: ./chart, valuesFiles: [own.yaml]}
- manifests: installed.yaml
steps:
- apply: applied.yaml
- fault: {upgrade: {chart: ./next.tgz}}
- {expect: true, within: 1s} # soon",
    ),
    ("part.yaml", "{apiVersion: kwitness/v1, kind: Fragment, steps: [{hold: 1s}]}"),
    ("applied.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: one}}"),
    ("installed.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {key: hunter2}}"),
    ("given.yaml", "a: one"),
    ("own.yaml", "a: one"),
    ("chart/Chart.yaml", "{name: app, dependencies: [{name: lib, repository: 'file://../lib'}]}"),
    ("chart/values.yaml", "{a: one, env: [{name: DB_PASSWORD, value: hunter2}]}"),
    ("chart/templates/a.yaml", "# one {{ .Values.a }}"),
    ("chart/README.md", "one"),
    ("lib/templates/a.yaml", "a: {{ .Files.Get \"files/a\" }}"),
    ("lib/files/a", "one"),
    ("next/templates/a.yaml", "a: one"),
    ("image/manifest.json", r#"[{"Config": "c.json", "RepoTags": ["example.com/app:1"], "Layers": []}]"#),
    ("image/c.json", r#"{"os": "linux", "built": "one"}"#),
    ("image/unused", "one"),
];

/// A checkout at a path of its own, with one text in one file replaced.
fn checkout(file: &str, old: &str, new: &str) -> Desk {
    let desk = Desk::new();
    for (name, text) in FILES {
        assert!(name != file || text.contains(old));
        desk.write(name, &if name == file { text.replace(old, new) } else { text.into() });
    }
    for arguments in ["-czf next.tgz next", "-cf app.tar -C image manifest.json c.json unused"] {
        assert!(Command::new("tar").args(arguments.split(' ')).current_dir(desk.path("")).status().unwrap().success());
    }
    desk
}

/// Makes a shard in `made`, and merges it in `merging`.
fn merged(made: &Desk, merging: &Desk, flags: &str) -> crate::program::Ended {
    made.run("gate gate.yaml --shard 1/1 --out out").assert(0, &[]);
    merging.write("shard.json", &made.read("out/summary.json"));
    merging.run(&format!("gate ./gate.yaml --out out{flags} --merge shard.json"))
}

#[rstest]
#[case("s.yaml", "within: 1s", "within: 2s", "the scenario")]
#[case("part.yaml", "1s", "2s", "the scenario")]
#[case("applied.yaml", "one", "two", "the scenario")]
#[case("next/templates/a.yaml", "one", "two", "the scenario")]
#[case("installed.yaml", "one", "two", "the manifests")]
#[case("given.yaml", "one", "two", "the Helm values")]
#[case("own.yaml", "one", "two", "the Helm values")]
#[case("gate.yaml", "replicas=1", "replicas=2", "the Helm values")]
#[case("chart/values.yaml", "one", "two", "a chart")]
#[case("chart/templates/a.yaml", "one", "two", "a chart")]
#[case("lib/files/a", "one", "two", "a chart")]
#[case("image/c.json", "one", "two", "an image")]
fn an_edit_blocks(#[case] file: &str, #[case] old: &str, #[case] new: &str, #[case] says: &str) {
    let says = format!("the result in shard.json is from other inputs: {says}");
    merged(&checkout("", "", ""), &checkout(file, old, new), "").assert(3, &[&says, "for 1 reason"]);
}

/// A password must not reach a digest, or guesses could be tried against it.
#[rstest]
#[case::another_path("", "", "")]
#[case::comment("s.yaml", "soon", "later")]
#[case::waiver("gate.yaml", "reason: r", "reason: another")]
#[case::unread_file("chart/README.md", "one", "two")]
#[case::same_image_saved_again("image/unused", "one", "two")]
#[case::password_in_a_flag("gate.yaml", "hunter2", "hunter3")]
#[case::password_in_a_manifest("installed.yaml", "hunter2", "hunter3")]
#[case::password_in_a_chart("chart/values.yaml", "hunter2", "hunter3")]
fn no_other_difference_blocks(#[case] file: &str, #[case] old: &str, #[case] new: &str) {
    merged(&checkout("", "", ""), &checkout(file, old, new), "").assert(0, &["admits"]);
}

#[test]
fn another_time_scale_blocks() {
    let desk = checkout("", "", "");
    merged(&desk, &desk, " --time-scale 0.25").assert(3, &["it ran at time scale", "not 0.25"]);
}

#[test]
fn a_merge_without_the_archive_says_that_it_needs_it() {
    let (made, merging) = (checkout("", "", ""), checkout("", "", ""));
    std::fs::remove_file(merging.path("app.tar")).unwrap();
    merged(&made, &merging, "").assert(2, &["app.tar", "a merge needs the files that the shards ran"]);
}

#[test]
fn an_edit_of_a_kustomize_base_blocks() {
    let checkout = |value: &str| {
        let desk = checkout("s.yaml", "manifests: installed.yaml", "kustomize: overlay");
        desk.write("overlay/kustomization.yaml", "resources: [../base]");
        desk.write("base/kustomization.yaml", &format!("configMapGenerator: [{{name: c, literals: [a={value}]}}]"));
        desk
    };
    merged(&checkout("one"), &checkout("one"), "").assert(0, &["admits"]);
    merged(&checkout("one"), &checkout("two"), "").assert(3, &["the manifests"]);
}
