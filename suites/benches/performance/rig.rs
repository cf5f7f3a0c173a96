//! A folder with clusters of its own, and a kind of object whose status the benchmarks write.

use anyhow::{Context, Result, ensure};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};
use std::{
    fs,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

pub(crate) struct Rig(tempfile::TempDir);

/// Runs a command that must succeed, and gives its output and the seconds that it took.
pub(crate) fn timed(command: &mut Command) -> Result<(String, f64)> {
    let began = Instant::now();
    let ended = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let [out, err] = [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(ended.status.success(), "{command:?} failed:\n{out}{err}");
    Ok((out.trim().into(), began.elapsed().as_secs_f64()))
}

/// What a kwitness command prints with `--json`, whatever its verdict.
pub(crate) fn printed(command: &mut Command) -> Result<Value> {
    let ended = command.arg("--json").output().with_context(|| format!("cannot run {command:?}"))?;
    serde_json::from_slice(&ended.stdout)
        .with_context(|| format!("{command:?} failed:\n{}", String::from_utf8_lossy(&ended.stderr)))
}

/// The results of a `kwitness run`.
pub(crate) fn results(command: &mut Command) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(printed(command)?["results"].take())?)
}

/// Whether the check of this name failed in a result.
pub(crate) fn fails(result: &Value, check: &Value) -> bool {
    result["checks"].as_array().into_iter().flatten().any(|one| one["name"] == *check && one["verdict"] == "fail")
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Asks until the answer is yes, for at most a minute.
pub(crate) async fn until(what: &str, ask: impl AsyncFn() -> bool) -> Result<()> {
    let began = Instant::now();
    while !ask().await {
        ensure!(began.elapsed() < Duration::from_secs(60), "waited a minute for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}

pub(crate) fn note(name: &str, rest: Value) -> Value {
    let mut note = rest;
    (note["apiVersion"], note["kind"], note["metadata"]) =
        ("bench.example/v1".into(), "Note".into(), json!({"name": name, "namespace": "default"}));
    note
}

/// The objects of one kind in a namespace, or of a kind that has none if `namespace` is empty.
pub(crate) fn objects(client: &Client, namespace: &str, [group, kind]: [&str; 2]) -> Api<DynamicObject> {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
    match namespace {
        "" => Api::all_with(client.clone(), &resource),
        _ => Api::namespaced_with(client.clone(), namespace, &resource),
    }
}

pub(crate) fn notes(client: &Client) -> Api<DynamicObject> {
    objects(client, "default", ["bench.example", "Note"])
}

pub(crate) async fn apply(api: &Api<DynamicObject>, object: Value) -> Result<()> {
    let name = object["metadata"]["name"].as_str().context("an object has a name")?;
    api.patch(name, &PatchParams::apply("bench").force(), &Patch::Apply(&object)).await?;
    Ok(())
}

impl Rig {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// JSON is YAML too.
    pub(crate) fn write(&self, name: &str, document: &Value) -> Result<()> {
        fs::create_dir_all(self.path(name).parent().context("a file has a folder")?)?;
        Ok(fs::write(self.path(name), format!("{document:#}"))?)
    }

    pub(crate) fn write_scenario(&self, name: &str, mut scenario: Value) -> Result<()> {
        (scenario["apiVersion"], scenario["kind"]) = ("kwitness/v1".into(), "Scenario".into());
        self.write(&format!("{name}.yaml"), &scenario)
    }

    /// `line` is split at spaces.
    pub(crate) fn kwitness(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kwitness"));
        command.args(line.split(' ')).current_dir(self.0.path()).env("KWITNESS_STATE", self.path("state"));
        command.env("KWITNESS_BACKEND", "sandbox").env("KWITNESS_OUT", self.path("out"));
        command
    }

    /// Runs a scenario as a guest on the cluster of [`Self::stand`], as the peers do, so that nothing is reset.
    pub(crate) fn visit(&self, scenario: &str) -> Result<Command> {
        let kubeconfig = self.kubeconfig()?;
        let context = Kubeconfig::read_from(&kubeconfig)?.current_context.context("no context")?;
        let mut command =
            self.kwitness(&format!("run {scenario}.yaml --backend existing --preloaded --context {context}"));
        command.env("KUBECONFIG", kubeconfig).env("KWITNESS_STATE", self.path("guest"));
        Ok(command)
    }

    /// Leaves the folder behind, for its evidence.
    pub(crate) fn keep(mut self) {
        self.0.disable_cleanup(true);
    }

    pub(crate) fn kubeconfig(&self) -> Result<String> {
        Ok(timed(&mut self.kwitness("cluster kubeconfig"))?.0)
    }

    /// The first result of the last run.
    pub(crate) fn result(&self) -> Result<Value> {
        Ok(serde_json::from_slice::<Value>(&fs::read(self.path("out/summary.json"))?)?["results"][0].take())
    }

    /// Starts a cluster that stays, with the kind `Note` in it.
    pub(crate) async fn stand(&self) -> Result<Client> {
        timed(&mut self.kwitness("cluster up"))?;
        let file = Kubeconfig::read_from(self.kubeconfig()?)?;
        let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        let client = Client::try_from(config)?;
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "notes.bench.example"},
            "spec": {
                "group": "bench.example", "scope": "Namespaced", "names": {"kind": "Note", "plural": "notes"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        apply(&objects(&client, "", ["apiextensions.k8s.io", "CustomResourceDefinition"]), definition).await?;
        // The API server holds back the first object of a new kind for a moment.
        until("the kind to be served", async || apply(&notes(&client), note("first", json!({}))).await.is_ok()).await?;
        Ok(client)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.kwitness("cluster down").output();
    }
}
