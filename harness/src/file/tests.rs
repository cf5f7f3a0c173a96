//! The reader, from text on disk to a compiled scenario.

mod bad_input;
mod foreign;
mod kubectl;
mod parameters;
mod properties;

use super::{Origin, read};
use crate::{
    Result, Scenario,
    install::Setup,
    scenario::{Action, Variables},
};
use serde_json::{Value, json};
use std::fs;

const HEAD: &str = "apiVersion: kwitness/v1\nkind: Scenario\n";
const FRAGMENT: &str = "apiVersion: kwitness/v1\nkind: Fragment\n";

/// Writes the files, and does with the first all that `lint` does. An error has their folder left out.
fn lint(files: &[(&str, &[u8])]) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    let variables = Variables::of_run("ns", "image");
    read(&Origin::Disk(folder.path().join(files[0].0)), &Default::default())
        .and_then(|scenario| scenario.compile(&Setup::default(), &variables).map(|_| scenario))
        .map_err(|error| {
            assert!(error.is_bad_input(), "{error}");
            error.to_string().replace(&format!("{}/", folder.path().display()), "")
        })
}

/// Lints `s.yaml`, whose third line is the first of `body`, with `others` beside it.
fn lint_body(body: &str, others: &[(&str, &str)]) -> Result<Scenario, String> {
    let text = format!("{HEAD}{body}");
    let files = [("s.yaml", &*text)].into_iter().chain(others.iter().copied());
    lint(&files.map(|(name, text)| (name, text.as_bytes())).collect::<Vec<_>>())
}

fn applied(scenario: &Scenario) -> Vec<Value> {
    let objects = |action: &Action| if let Action::Apply(objects) = action { objects.clone() } else { Vec::new() };
    scenario.steps.iter().flat_map(|step| objects(&step.action)).collect()
}

fn described(steps: &[crate::scenario::Step]) -> Vec<String> {
    steps.iter().map(|step| step.describe()).collect()
}

#[test]
fn fragments_bring_their_steps_in_order_and_undo_in_reverse() {
    let part = format!("{FRAGMENT}parameters: {{n: 1}}\nsteps: [hold: '${{n}}s']\nfinally: [hold: '${{n}}ms']");
    let shared = format!("{FRAGMENT}steps: [hold: 9s]");
    let body = "include: [parts/p.yaml]\nsteps:\n- expect: true\n- include: {file: parts/p.yaml, with: {n: 2}}";
    let scenario = lint_body(body, &[("parts/p.yaml", &part), ("kwitness.yaml", &shared)]).unwrap();
    assert_eq!(described(&scenario.steps), ["hold 9s", "hold 1s", "expect true", "hold 2s"]);
    assert_eq!(described(&scenario.finally), ["hold 2ms", "hold 1ms"]);
    assert_eq!(scenario.name, "s");
}

#[test]
fn parameters_keep_their_types_and_reach_into_manifests() {
    let manifest = "{apiVersion: v1, kind: X, metadata: {name: 'x-${n}'}, n: '${n}', script: 'echo ${HOME}'}";
    let scenario = lint_body("parameters: {n: 2}\nsteps: [apply: m.yaml, expect: true]", &[("m.yaml", manifest)]);
    let expected =
        json!({"apiVersion": "v1", "kind": "X", "metadata": {"name": "x-2"}, "n": 2, "script": "echo ${HOME}"});
    assert_eq!(applied(&scenario.unwrap()), [expected]);
}

#[test]
fn a_folder_gives_its_scenarios_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("a.yaml", HEAD),
        ("b.json", r#"{"apiVersion": "kwitness/v1", "kind": "Scenario"}"#),
        ("broken.yml", "apiVersion: kwitness/v1\nkind: [\n"),
        ("fragment.yaml", FRAGMENT),
        ("manifest.yaml", "apiVersion: v1\nkind: Pod\n"),
        ("notes.txt", HEAD),
        (".hidden.yaml", HEAD),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let found = super::at(folder.path()).unwrap();
    let names: Vec<_> = found.iter().map(|one| one.path().file_name().unwrap().to_str().unwrap()).collect();
    assert_eq!(names, ["a.yaml", "b.json", "broken.yml"]);
}

#[test]
fn the_schema_describes_every_key_and_allows_no_other() {
    let schema = super::schema();
    assert_eq!(schema["additionalProperties"], false);
    let refusal = lint_body("zzz: 1", &[]).unwrap_err();
    for key in schema["properties"].as_object().unwrap().keys() {
        assert!(refusal.contains(key), "the reader does not know `{key}`: {refusal}");
    }
    assert_eq!(schema["definitions"]["Step"]["additionalProperties"], false);
    assert!(schema["definitions"]["Step"]["properties"]["until"]["description"].is_string());
}
