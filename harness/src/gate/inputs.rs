//! Digests of all that a run is made from, by which a merge knows a shard of other inputs.
//!
//! A digest covers contents and never a path, so that every checkout gives the same. It goes into shared evidence, so
//! credentials are masked first: a weak password could be found by trying guesses against it.

use super::chart;
use crate::{
    Result, Scenario, cluster,
    error::Doing,
    file::{self, Origin},
    image::Archive,
    install::{Chart, Install, is_archive},
    process,
    run::Prepared,
};
use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

/// The two inputs that are recorded as they are, since they are short and no secret.
const KWITNESS: &str = "kwitness";
const TIME_SCALE: &str = "timeScale";
/// Helm's own limit on an index in `--set`.
const MAX_INDEX: usize = 65536;

/// How the input `name` differs between a result and the gate, in words.
pub(super) fn difference(name: &str, was: Option<&String>, is: Option<&String>) -> String {
    let [was, is] = [was, is].map(|value| value.map_or("none", String::as_str));
    match name {
        KWITNESS => format!("kwitness {was} made it, not {is}"),
        TIME_SCALE => format!("it ran at time scale {was}, not {is}"),
        "scenario" => "the scenario, or a file that it includes, has changed".into(),
        "install" => "the manifests or releases to install have changed".into(),
        "charts" => "a chart has changed".into(),
        "values" => "the Helm values have changed".into(),
        "images" => "an image has changed".into(),
        "nodes" => "--node-image or --kind-config differs".into(),
        other => format!("`{other}` differs"),
    }
}

/// The digest of `value` with its credentials masked.
pub(super) fn digest(mut value: Value) -> String {
    crate::secret::mask(&mut value);
    digest_of_bytes(value.to_string().as_bytes())
}

pub(super) fn digest_of_bytes(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// Makes the inputs of runs. Many runs share a chart or an archive, which is read only once.
#[derive(Default)]
pub(super) struct Digests {
    charts: HashMap<String, String>,
    archives: HashMap<String, Value>,
    kustomizations: HashMap<PathBuf, String>,
}

impl Digests {
    /// The inputs of one run, by name.
    pub(super) async fn inputs(&mut self, prepared: &Prepared) -> Result<BTreeMap<String, String>> {
        let (settings, (setup, items)) = (&prepared.settings, prepared.planned_installation()?);
        let (mut install, mut charts, mut values, mut images) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for item in items {
            match item {
                Install::Chart(chart) => {
                    charts.push(json!([self.chart(&chart.chart, chart.repo.is_some())?, chart.repo, chart.version]));
                    values.push(values_of(&chart)?);
                    install.push(json!({"release": chart.release, "namespace": chart.namespace}));
                }
                Install::Images(given) => {
                    for one in &given {
                        images.push(self.image(one).await?);
                    }
                }
                Install::Kustomize(folder) => install.push(self.kustomization(folder).await?.into()),
                Install::Manifests(_) | Install::S3(_) => install.push(json!(item)),
            }
        }
        for given in &settings.upstream.image {
            let named = given.split_once('=').filter(|(name, _)| !name.contains('/') && !Path::new(given).exists());
            let (name, source) = named.unwrap_or(("", given));
            images.push(json!([name, self.image(source).await?]));
        }
        let kind_config = settings.cluster.kind_config.as_deref().map(documents).transpose()?;
        let nodes = settings.cluster.node_image.iter().map(|name| json!(name)).chain(kind_config).collect();
        let names = json!([setup.variables, setup.observe, setup.define, setup.features]);
        let scenario = vec![self.scenario(&prepared.scenario)?, names];

        let parts = [
            ("scenario", scenario),
            ("install", install),
            ("charts", charts),
            ("values", values),
            ("images", images),
            ("nodes", nodes),
        ];
        let digests =
            parts.into_iter().filter(|(_, all)| !all.is_empty()).map(|(name, all)| (name, digest(all.into())));
        let plain =
            [(KWITNESS, env!("CARGO_PKG_VERSION").to_owned()), (TIME_SCALE, settings.cluster.time_scale.to_string())];
        Ok(digests.chain(plain).map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// The scenario with its fragments, manifests and parameters in place, less what it installs.
    fn scenario(&mut self, scenario: &Scenario) -> Result<Value> {
        let text = file::write(&Scenario { install: Vec::new(), ..scenario.clone() })?;
        let mut whole = file::documents(&scenario.name, &text)?.pop().unwrap_or_default();
        for key in ["steps", "finally"] {
            let steps = whole.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
            for upgrade in steps.filter_map(|step| step.pointer_mut("/fault/upgrade")) {
                if let Some(chart) = upgrade["chart"].as_str() {
                    upgrade["chart"] = self.chart(chart, false)?.into();
                }
                upgrade["set"] = as_values(crate::api::items(&upgrade["set"]).iter().filter_map(Value::as_str));
            }
        }
        Ok(whole)
    }

    /// The digest of a chart on disk, or else its name.
    fn chart(&mut self, chart: &str, is_in_repository: bool) -> Result<String> {
        if is_in_repository || !Path::new(chart).exists() {
            return Ok(chart.into());
        }
        if !self.charts.contains_key(chart) {
            self.charts.insert(chart.into(), chart::digest(Path::new(chart))?);
        }
        Ok(self.charts[chart].clone())
    }

    /// The names and IDs of the images in an archive, which stay the same when it is saved again. Or else the name.
    async fn image(&mut self, given: &str) -> Result<Value> {
        if !is_archive(given) {
            return Ok(given.into());
        }
        if !self.archives.contains_key(given) {
            let path = PathBuf::from(given);
            let archive =
                tokio::task::spawn_blocking(move || Archive::open(&path)).await.doing("read an archive")??;
            let ids: BTreeMap<_, _> = archive.images.into_iter().map(|image| (image.name, image.id)).collect();
            // As text, since a value under a name such as `x/secret` would be masked.
            self.archives.insert(given.into(), ids.iter().map(|(name, id)| format!("{id} {name}")).collect());
        }
        Ok(self.archives[given].clone())
    }

    /// The digest of what kustomize builds, which covers bases outside the folder.
    async fn kustomization(&mut self, folder: PathBuf) -> Result<String> {
        if !self.kustomizations.contains_key(&folder) {
            let mut command = tokio::process::Command::new(cluster::tool("kubectl").await?);
            let built = process::output(command.arg("kustomize").arg(&folder), Duration::from_secs(120)).await?;
            let objects = file::documents(&folder.to_string_lossy(), &String::from_utf8_lossy(&built))?;
            self.kustomizations.insert(folder.clone(), digest(objects.into()));
        }
        Ok(self.kustomizations[&folder].clone())
    }
}

fn documents(path: &Path) -> Result<Value> {
    let origin = Origin::Disk(path.into());
    file::documents(&origin.to_string(), &origin.text()?).map(Value::from)
}

/// A release's values from each of its sources, in the order in which they override each other.
fn values_of(chart: &Chart) -> Result<Value> {
    let files = chart.values_files.iter().map(|path| documents(path)).collect::<Result<Vec<_>>>()?;
    Ok(json!([chart.values, files, as_values(chart.set.iter().map(String::as_str))]))
}

/// `--set` flags as the nested values that they stand for, in which a credential is known by its key.
fn as_values<'a>(flags: impl Iterator<Item = &'a str>) -> Value {
    // A comma parts two pairs, unless it is escaped or inside a `{list}`.
    static PAIR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s:\\.|=\{[^}]*\}|[^,])+").expect("it is valid"));
    static SEGMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\d+\]|(?:\\.|[^.\[])+").expect("it is valid"));
    let mut values = Value::Null;
    for pair in flags.flat_map(|flag| PAIR.find_iter(flag)).map(|found| found.as_str()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let place = SEGMENT.find_iter(key).fold(&mut values, |place, segment| child(place, segment.as_str()));
        *place = value.into();
    }
    values
}

/// The item `[N]` or the field `segment` of `parent`, which is made a list or a mapping if need be.
fn child<'a>(parent: &'a mut Value, segment: &str) -> &'a mut Value {
    let index = segment.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse::<usize>().ok());
    let Some(index) = index.filter(|index| *index <= MAX_INDEX) else {
        if !parent.is_object() {
            *parent = json!({});
        }
        return &mut parent[segment];
    };
    if !parent.is_array() {
        *parent = json!([]);
    }
    let items = parent.as_array_mut().expect("it was made a list above");
    items.resize(items.len().max(index + 1), Value::Null);
    &mut items[index]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_flags_become_the_values_that_helm_makes_of_them() {
        let flags = [r"db.user=a,db.password=x\,y=z", "env[1].name=N", "hosts={a,b=c}", r"a\.b=1", "db.user=b"];
        let expected = json!({
            "db": {"user": "b", "password": r"x\,y=z"}, "env": [null, {"name": "N"}], "hosts": "{a,b=c}", r"a\.b": "1",
        });
        assert_eq!(as_values(flags.into_iter()), expected);
    }
}
