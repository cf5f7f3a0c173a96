//! What users and scenarios can choose about a cluster.

use crate::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, path::PathBuf};

/// Where a cluster comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Backend {
    /// kind if a Docker engine answers, else the sandbox
    #[default]
    Auto,
    /// The kind program on a Docker engine
    Kind,
    /// Kubernetes in an unprivileged Linux user namespace
    Sandbox,
    /// A kubeconfig context that you name
    Existing,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).expect("no backend is hidden").get_name())
    }
}

/// The flags that choose a cluster. Each has a `KWITNESS_*` variable.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "cluster")]
#[command(next_help_heading = "Cluster")]
pub(crate) struct Options {
    /// Where the cluster comes from
    #[arg(long, env = "KWITNESS_BACKEND", value_enum, default_value_t)]
    pub backend: Backend,
    /// The Kubernetes version, such as 1.33.4 or 1.33
    #[arg(long, env = "KWITNESS_KUBERNETES", value_name = "VERSION")]
    pub kubernetes: Option<String>,
    /// Multiplies every deadline and pause, for slow machines
    #[arg(long, env = "KWITNESS_TIME_SCALE", value_name = "X", default_value = "1", value_parser = time_scale)]
    pub time_scale: f64,
    /// Leaves the cluster and the scenario's objects for a look with kubectl
    #[arg(long, env = "KWITNESS_KEEP", value_parser = clap::builder::BoolishValueParser::new())]
    pub keep: bool,
    /// kind: the nodes' image, in place of the published one
    #[arg(long, env = "KWITNESS_NODE_IMAGE", value_name = "IMAGE", conflicts_with = "kubernetes")]
    pub node_image: Option<String>,
    /// kind: a configuration file of kind's, for example with several nodes
    #[arg(long, env = "KWITNESS_KIND_CONFIG", value_name = "FILE")]
    pub kind_config: Option<PathBuf>,
    /// kind: lets pods reach addresses outside the cluster
    #[arg(long, env = "KWITNESS_ALLOW_EGRESS", value_parser = clap::builder::BoolishValueParser::new())]
    pub allow_egress: bool,
    /// kind: has the nodes pull images from a registry beside the cluster, published on PORT or any free one
    #[arg(long, env = "KWITNESS_LOCAL_REGISTRY", value_name = "PORT")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    pub local_registry: Option<u16>,
    /// existing: the kubeconfig context to use
    #[arg(long, env = "KWITNESS_CONTEXT", value_name = "NAME")]
    pub context: Option<String>,
    /// existing: the file that holds the context, if not the one that kubectl reads
    #[arg(long, env = "KWITNESS_KUBECONFIG", value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// existing: where to push images for the nodes to pull, such as registry.example.com/team
    #[arg(long, env = "KWITNESS_REGISTRY", value_name = "HOST/PATH")]
    pub registry: Option<String>,
    /// existing: pushes nothing, since every node holds the images already
    #[arg(long, env = "KWITNESS_PRELOADED", value_parser = clap::builder::BoolishValueParser::new())]
    pub preloaded: bool,
    /// existing: allows faults that reach beyond the run's own namespaces, and kill and pause
    #[arg(long, env = "KWITNESS_ALLOW_CLUSTER_WIDE", value_parser = clap::builder::BoolishValueParser::new())]
    pub allow_cluster_wide: bool,
}

impl Options {
    /// The flags that give these options, less `--keep`.
    pub(crate) fn flags(&self) -> Vec<String> {
        let flags = [
            ("--backend", (self.backend != Backend::Auto).then(|| self.backend.to_string())),
            ("--kubernetes", self.kubernetes.clone()),
            ("--time-scale", (self.time_scale != 1.0).then(|| self.time_scale.to_string())),
        ];
        let shared = flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
        shared.chain(self.backend_flags().into_iter().map(|(flag, _)| flag)).collect()
    }

    /// The flags given that only one backend takes, each as one word and with that backend.
    pub(super) fn backend_flags(&self) -> Vec<(String, Backend)> {
        let valued = |flag: &str, value: Option<String>| value.map(|value| format!("{flag}={value}"));
        let file = |flag, path: &Option<PathBuf>| valued(flag, path.as_ref().map(|path| path.display().to_string()));
        let switch = |flag: &str, is_on: bool| is_on.then(|| flag.to_owned());
        let flags = [
            (valued("--context", self.context.clone()), Backend::Existing),
            (file("--kubeconfig", &self.kubeconfig), Backend::Existing),
            (valued("--registry", self.registry.clone()), Backend::Existing),
            (switch("--preloaded", self.preloaded), Backend::Existing),
            (switch("--allow-cluster-wide", self.allow_cluster_wide), Backend::Existing),
            (valued("--node-image", self.node_image.clone()), Backend::Kind),
            (file("--kind-config", &self.kind_config), Backend::Kind),
            (switch("--allow-egress", self.allow_egress), Backend::Kind),
            (valued("--local-registry", self.local_registry.map(|port| port.to_string())), Backend::Kind),
        ];
        flags.into_iter().filter_map(|(flag, backend)| Some((flag?, backend))).collect()
    }

    /// Fails if `backend` would have to ignore a flag.
    pub(super) fn suit(&self, backend: Backend) -> Result<()> {
        if backend == Backend::Existing && self.kubernetes.is_some() {
            return Err(Error::input("--kubernetes cannot change the version of an existing cluster"));
        }
        match self.backend_flags().into_iter().find(|(_, owner)| *owner != backend) {
            Some((flag, owner)) => Err(Error::input(format!("{flag} is for --backend {owner}, not {backend}"))),
            None => Ok(()),
        }
    }
}

fn time_scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.01..=1000.0).contains(scale)).ok_or("it must be a number from 0.01 to 1000")
}

/// The cluster that a scenario needs: the `cluster` key of a scenario file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Shape {
    /// The Kubernetes version to use when `--kubernetes` names none.
    pub kubernetes: Option<String>,
    /// Feature gates, set on every Kubernetes component.
    pub feature_gates: BTreeMap<String, bool>,
    /// API group versions to serve besides the default ones, such as `admissionregistration.k8s.io/v1beta1`.
    pub api_groups: Vec<String>,
    /// Use a cluster that nothing has used before, and discard it afterwards.
    pub fresh: bool,
    /// Programs of Kubernetes, such as `kube-controller-manager`, whose crash is part of the experiment and does not
    /// end the run.
    pub may_crash: Vec<String>,
}
