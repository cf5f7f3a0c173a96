//! What a kind cluster is made from: the node image and kind's own configuration.

use super::Engine;
use crate::{
    Error, Result,
    api::text_at,
    cluster::{Backend, Options, Record, Shape, Spec, version},
    error::Doing,
    image::ImageName,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::Path;

/// What a version with no patch number means: published tags of `kindest/node`.
const PUBLISHED: [&str; 13] = [
    "1.23.17", "1.24.17", "1.25.16", "1.26.15", "1.27.16", "1.28.15", "1.29.14", "1.30.13", "1.31.14", "1.32.11",
    "1.33.7", "1.34.3", "1.35.0",
];
const REGISTRY_HOSTS: &str =
    "[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"/etc/containerd/certs.d\"";

/// The `settings` of a kind cluster's [`Spec`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    pub engine: Engine,
    /// What `kind create cluster --config` reads.
    pub config: Value,
    pub allows_egress: bool,
}

impl Settings {
    pub(super) fn of(record: &Record) -> Result<Self> {
        Self::deserialize(&record.spec.settings).doing(format!("read the settings of {}", record.name))
    }

    /// The address on which the engine publishes the cluster's ports.
    pub(super) fn listens_on(&self) -> &str {
        self.config["networking"]["apiServerAddress"].as_str().unwrap_or("127.0.0.1")
    }
}

pub(super) async fn spec(options: &Options, shape: &Shape) -> Result<Spec> {
    let given = options.kind_config.as_deref().map(read).transpose()?;
    let mut config = configured(given.unwrap_or_else(|| json!({})), options, shape)?;
    let engine = Engine::find(options).await?;
    if engine.remote_host().is_some() && config["networking"]["apiServerAddress"].is_null() {
        config["networking"]["apiServerAddress"] = "0.0.0.0".into();
    }
    let tag = ImageName::split(text_at(&config, "/nodes/0/image")).tag;
    let kubernetes = tag.trim_start_matches('v').split('@').next().unwrap_or_default().into();
    let settings = Settings { engine, config, allows_egress: options.allow_egress };
    let settings = serde_json::to_value(settings).doing("describe the cluster")?;
    Ok(Spec { settings, ..Spec::new(Backend::Kind, kubernetes, shape) })
}

/// The parts of kind's configuration that kwitness adds to. kind judges the rest.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(default)]
    nodes: Vec<Fields>,
    #[serde(default)]
    networking: Fields,
    #[serde(default)]
    feature_gates: Fields,
    #[serde(default)]
    runtime_config: Fields,
    #[serde(default)]
    containerd_config_patches: Vec<String>,
    #[serde(flatten)]
    rest: Fields,
}

type Fields = serde_json::Map<String, Value>;

fn read(path: &Path) -> Result<Value> {
    let unusable = |cause: String| Error::input(format!("cannot use --kind-config {}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|cause| unusable(cause.to_string()))?;
    serde_saphyr::from_str(&text).map_err(|cause| unusable(cause.to_string()))
}

fn published(wanted: &str) -> Result<String> {
    let is_exact = semver::Version::parse(wanted).is_ok();
    Ok(format!("kindest/node:v{}", if is_exact { wanted.into() } else { version::among(wanted, &PUBLISHED, "kind")? }))
}

fn configured(given: Value, options: &Options, shape: &Shape) -> Result<Value> {
    let mut config = Config::deserialize(given)
        .map_err(|cause| Error::input(format!("--kind-config is not a kind configuration: {cause}")))?;
    config.rest.entry("kind").or_insert("Cluster".into());
    config.rest.entry("apiVersion").or_insert("kind.x-k8s.io/v1alpha4".into());
    if config.nodes.is_empty() {
        config.nodes.push(Fields::from_iter([("role".into(), "control-plane".into())]));
    }
    for node in &mut config.nodes {
        if let Some(image) = &options.node_image {
            ImageName::parse(image)?;
            node.insert("image".into(), image.as_str().into());
        } else if options.kubernetes.is_some() || !node.contains_key("image") {
            node.insert("image".into(), published(version::wanted(options, shape))?.into());
        }
    }
    config.feature_gates.extend(shape.feature_gates.iter().map(|(gate, on)| (gate.clone(), (*on).into())));
    config.runtime_config.extend(shape.api_groups.iter().map(|group| (group.clone(), "true".into())));
    // containerd refuses this setting next to the older way of naming mirrors.
    if !config.containerd_config_patches.iter().any(|patch| patch.contains("registry")) {
        config.containerd_config_patches.push(REGISTRY_HOSTS.into());
    }
    serde_json::to_value(config).doing("describe the cluster")
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{Args, FromArgMatches};

    fn options(flags: &[&str]) -> Options {
        let command = Options::augment_args(clap::Command::new("test").no_binary_name(true));
        Options::from_arg_matches(&command.mut_args(|flag| flag.env(None)).get_matches_from(flags)).unwrap()
    }

    #[test]
    fn the_users_configuration_is_kept_and_the_scenarios_needs_are_added() {
        let given = json!({"nodes": [{"role": "control-plane", "image": "own:1"}, {"role": "worker"}],
            "featureGates": {"A": true}, "kubeadmConfigPatches": ["patch"]});
        let shape =
            Shape { feature_gates: [("B".into(), false)].into(), api_groups: vec!["g/v1".into()], ..Shape::default() };
        let config = configured(given, &options(&[]), &shape).unwrap();
        assert_eq!([&config["nodes"][0]["image"], &config["nodes"][1]["image"]], ["own:1", "kindest/node:v1.33.4"]);
        assert_eq!(config["featureGates"], json!({"A": true, "B": false}));
        assert_eq!(config["runtimeConfig"], json!({"g/v1": "true"}));
        assert_eq!(config["kubeadmConfigPatches"], json!(["patch"]));
    }

    #[test]
    fn flags_choose_the_node_image_and_a_misshapen_configuration_is_bad_input() {
        let image = |flags| {
            configured(json!({"nodes": [{"image": "own:1"}]}), &options(flags), &Shape::default())
                .map(|config| text_at(&config, "/nodes/0/image").to_owned())
        };
        assert_eq!(image(&["--kubernetes", "1.34"]).unwrap(), "kindest/node:v1.34.3");
        assert_eq!(image(&["--node-image", "other:2"]).unwrap(), "other:2");
        assert!(image(&["--kubernetes", "2"]).unwrap_err().is_bad_input());
        assert!(configured(json!({"nodes": 3}), &options(&[]), &Shape::default()).unwrap_err().is_bad_input());
    }
}
