//! Drives the real `helm`.

use super::{Chart, images, readiness, set};
use crate::{
    Context, Error, Result,
    api::{items, text_at},
    cluster,
    error::Doing,
    process::{self, PrivateFolder},
    progress,
};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::process::Command;

/// A release as Helm has just made it.
pub(crate) struct Release {
    pub revision: u64,
    pub objects: Vec<Value>,
}

pub(super) async fn helm(arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(cluster::tool("helm").await?);
    command.args(arguments);
    // These would send it to another cluster than the kubeconfig's.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HELM_KUBE")) {
        command.env_remove(name);
    }
    Ok(command)
}

async fn run(command: &mut Command, limit: Duration) -> Result<String> {
    run_with_input(command, "", limit).await
}

async fn run_with_input(command: &mut Command, input: &str, limit: Duration) -> Result<String> {
    Ok(String::from_utf8_lossy(&process::output_with_input(command, input.as_bytes(), limit).await?).into())
}

const FETCH_WITHIN: Duration = Duration::from_secs(300);

/// The chart's `Chart.yaml`.
pub(super) async fn describe(chart: &str) -> Result<Value> {
    let shown = run(&mut helm(&["show", "chart", "--", chart]).await?, FETCH_WITHIN).await?;
    crate::file::documents(chart, &shown).map(|mut documents| documents.pop().unwrap_or_default())
}

/// The chart on disk with its dependencies, in `scratch` unless it is complete where it is.
async fn local(chart: &Chart, scratch: &Path) -> Result<PathBuf> {
    let given = Path::new(&chart.chart);
    if chart.repo.is_some() || !given.exists() {
        let mut pull = helm(&["pull", "--untar"]).await?;
        pull.arg("--untardir").arg(scratch.join("pulled"));
        pull.args(chart.repo.iter().flat_map(|repo| ["--repo", repo]))
            .args(chart.version.iter().flat_map(|version| ["--version", version]));
        let hint = "check the version and the network, or pass a chart on disk with --chart";
        run(pull.args(["--", &chart.chart]), FETCH_WITHIN).await.map_err(|error| error.hint(hint))?;
        let mut pulled =
            fs::read_dir(scratch.join("pulled")).doing("read the pulled chart")?.flatten().map(|entry| entry.path());
        return pulled
            .find(|folder| folder.join("Chart.yaml").exists())
            .ok_or_else(|| Error::setup("helm pulled no chart"));
    }
    let listed = run(&mut helm(&["dependency", "list", "--", &chart.chart]).await?, FETCH_WITHIN).await?;
    if !given.is_dir() || !listed.lines().any(|line| line.trim_end().ends_with("missing")) {
        return Ok(given.into());
    }
    // Helm writes dependencies into the chart, so it gets a copy, in which relative repositories are made absolute.
    let (copy, original) = (scratch.join("chart"), given.canonicalize().doing("find the chart")?);
    run(Command::new("cp").arg("-RL").arg(&original).arg(&copy), FETCH_WITHIN).await?;
    let mut description = describe(&chart.chart).await?;
    for dependency in description["dependencies"].as_array_mut().into_iter().flatten() {
        if let Some(path) = text_at(dependency, "/repository").strip_prefix("file://") {
            dependency["repository"] = format!("file://{}", original.join(path).display()).into();
        }
    }
    fs::write(copy.join("Chart.yaml"), description.to_string()).doing("copy the chart")?;
    run(helm(&["dependency", "update", "--skip-refresh"]).await?.arg(&copy), FETCH_WITHIN).await?;
    Ok(copy)
}

/// Whether `helm install` or `helm upgrade` makes the object. `helm template` shows the hooks of every action.
fn is_made_by(action: &str, object: &Value) -> bool {
    let events = object["metadata"]["annotations"]["helm.sh/hook"].as_str();
    events.is_none_or(|events| events.split(',').any(|event| event.trim().to_lowercase().ends_with(action)))
}

/// Installs or upgrades a release, without waiting for its rollout. Helm leaves a chart's `crds/` alone in an upgrade.
pub(crate) async fn release(context: &Context, chart: &Chart) -> Result<Release> {
    let _stage = progress::stage(format!("installing {} with helm", chart.release));
    let namespace = chart.namespace.as_deref().unwrap_or(context.namespace());
    let scratch = PrivateFolder::new()?;
    let set = set::arguments(&chart.set, &scratch)?;
    let source = local(chart, scratch.path()).await?;
    let values = if chart.values.is_null() { "{}".into() } else { chart.values.to_string() };
    let limit = context.scaled(super::READY_WITHIN);
    let command = async |arguments: &[&str]| -> Result<Command> {
        let mut command = helm(arguments).await?;
        command
            .arg(&chart.release)
            .arg(&source)
            .args(["--namespace", namespace])
            .arg("--kubeconfig")
            .arg(context.cluster.kubeconfig());
        command.arg("--values=-");
        for file in &chart.values_files {
            // Helm reads this flag as comma-separated values.
            command.arg(format!("--values=\"{}\"", file.display().to_string().replace('"', "\"\"")));
        }
        command.args(&set);
        Ok(command)
    };

    let is_upgrade = context.installed.charts().iter().any(|known| known.release == chart.release);
    let mut template =
        command(&["template", "--include-crds", "--skip-tests", "--kube-version", context.cluster.kubernetes()])
            .await?;
    let action = if is_upgrade { "upgrade" } else { "install" };
    let mut rendered = crate::manifests(&chart.release, &run_with_input(&mut template, &values, limit).await?)?;
    rendered.iter().for_each(crate::secret::learn);
    rendered.retain(|object| is_made_by(action, object));
    images::fetch(context, &rendered).await?;
    context.installed.add(&rendered, namespace);
    if !is_upgrade {
        let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        if context.api.get(&context.api.paths(&home).await?.1).await.is_err() {
            super::apply(context, &[home]).await?;
        }
        context.ledger.add_release(context, namespace, &chart.release, &rendered).await?;
    }

    let timeout = format!("--timeout={}s", limit.as_secs());
    let mut install = command(&[action, "--output=json", &timeout]).await?;
    // Helm would wait out its whole deadline for a hook that can never start.
    let printed = tokio::select! {
        printed = run_with_input(&mut install, &values, limit + Duration::from_secs(30)) => printed?,
        error = readiness::doomed(context, namespace) => return Err(error),
    };
    let made: Value = serde_json::from_str(&printed).doing("read what helm printed")?;
    let mut objects = crate::manifests(&chart.release, text_at(&made, "/manifest"))?;
    // A chart that makes up a password makes up another one here than it did for `template`.
    objects.iter().for_each(crate::secret::learn);
    for object in objects.iter_mut().filter(|object| object["metadata"]["namespace"].is_null()) {
        object["metadata"]["namespace"] = namespace.into();
    }
    let mut state = context.installed.state();
    state.charts.retain(|known| known.release != chart.release);
    state.charts.push(chart.clone());
    let dependencies: Vec<_> =
        items(&made["chart"]["metadata"]["dependencies"]).iter().map(|one| &one["name"]).collect();
    (context.note)(
        "helm",
        json!({"release": chart.release, "chart": made["chart"]["metadata"]["version"], "dependencies": dependencies}),
    );
    Ok(Release { revision: made["version"].as_u64().unwrap_or_default(), objects })
}
