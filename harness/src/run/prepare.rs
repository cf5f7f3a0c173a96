//! All that can be settled about a run, and found wrong with it, before there is a cluster.

use crate::{
    Context, Error, Result, Scenario, Suite, Target,
    cluster::{self, Cluster, Shape},
    file::Origin,
    history::{FORMAT, Header},
    install::{Install, Product, Setup, Upstream, UpstreamOptions},
    scenario::Variables,
    secret, text,
};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

/// The flags that say what a scenario runs on and against. Each has a `KWITNESS_*` variable.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Settings {
    /// Whose controllers to run; the reference unless a flag describes the real product
    #[arg(long, env = "KWITNESS_TARGET", value_enum)]
    pub target: Option<Target>,
    /// Turns on one of the reference's defect switches
    #[arg(long = "defect", env = "KWITNESS_DEFECT", value_name = "NAME", value_delimiter = ',')]
    pub defects: Vec<String>,
    #[command(flatten)]
    pub cluster: cluster::Options,
    #[command(flatten)]
    pub upstream: UpstreamOptions,
    /// The kwitness executable.
    #[arg(skip = std::env::current_exe().unwrap_or_default())]
    pub program: PathBuf,
}

impl Settings {
    pub(crate) fn target(&self) -> Result<Target> {
        let describes_product = self.upstream != UpstreamOptions::default();
        match self.target.unwrap_or(if describes_product { Target::Upstream } else { Target::Reference }) {
            Target::Reference if describes_product => {
                Err(Error::input("--product-version, --chart, --values, --set and --image describe the real product")
                    .hint("leave them out, or leave out --target reference"))
            }
            Target::Upstream if !self.defects.is_empty() => {
                Err(Error::input("--defect is a switch of the reference, not of the real product"))
            }
            target => Ok(target),
        }
    }

    /// Fails if the flags name one build for several versions, which would show nothing about any of them.
    pub(crate) fn check_builds(&self, versions: usize) -> Result<()> {
        let given = if self.upstream.image.is_empty() { &self.upstream.chart } else { &self.upstream.image };
        if versions < 2 || given.is_empty() || given.iter().any(|one| one.contains("{version}")) {
            return Ok(());
        }
        Err(Error::input(format!("this runs {versions} versions of the product, and the flags name one build for all"))
            .hint("put {version} in --chart and --image, or use `kwitness run` for one version"))
    }

    /// The flags that give these settings.
    pub(crate) fn flags(&self) -> Vec<String> {
        let (cluster, upstream) = (&self.cluster, &self.upstream);
        let implied = *upstream != UpstreamOptions::default() || self.target != Some(Target::Upstream);
        let valued = [
            ("--target", (!implied).then(|| "upstream".to_owned()).into_iter().collect()),
            ("--defect", self.defects.clone()),
            ("--product-version", upstream.product_version.iter().cloned().collect()),
            ("--chart", upstream.chart.clone()),
            ("--values", upstream.values.clone()),
            ("--set", upstream.set.clone()),
            ("--image", upstream.image.clone()),
        ];
        let valued = valued
            .into_iter()
            .flat_map(|(flag, values): (_, Vec<_>)| values.into_iter().flat_map(move |value| [flag.into(), value]));
        valued.chain(cluster.flags()).collect()
    }
}

/// A scenario with its target.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub scenario: Scenario,
    pub settings: Settings,
    product: Option<Arc<dyn Product>>,
    /// Set unless the reference runs.
    upstream: Option<Upstream>,
    /// As it is before the user's images are loaded.
    setup: Setup,
    /// The command that runs it again.
    pub again: String,
    /// Whether recording goes on after a failure, so that a known one cannot hide another.
    pub(super) outlasts_failure: bool,
    /// Digests of what it is made from, by name. Only a gate's runs have them.
    inputs: BTreeMap<String, String>,
}

pub(super) fn variables(setup: &Setup, namespace: &str, workload: &str) -> Variables {
    let mut variables = Variables::of_run(namespace, workload);
    let own = variables.fill(&setup.variables).unwrap_or_default();
    variables.0.extend(own.into_iter().map(|(name, text)| (name, text.into())));
    variables
}

impl Prepared {
    /// Of the switches in `settings`, those of other products than the scenario's are left out.
    pub(crate) async fn new(suite: &Suite, scenario: Scenario, settings: &Settings) -> Result<Self> {
        let (mut settings, target) = (settings.clone(), settings.target()?);
        let product = scenario
            .product
            .as_ref()
            .map(|name| suite.find_product(name).map_err(|error| error.during(scenario.place(name, &["product"]))));
        let product = product.transpose()?;
        let switches =
            product.iter().flat_map(|product| product.defects()).map(|defect| defect.name).collect::<Vec<_>>();
        settings.defects.retain(|name| switches.contains(name));
        let (upstream, setup) = match (&product, target) {
            (Some(product), Target::Reference) => (None, product.reference(&settings.defects)?),
            (Some(product), Target::Upstream) => {
                let mut upstream = settings.upstream.resolve(Some(&**product)).await?;
                let setup = upstream.setup(&**product)?;
                (Some(upstream), setup)
            }
            (None, _) => {
                let upstream = settings.upstream.resolve(None).await?;
                upstream.adjust(&mut scenario.install.clone())?;
                (Some(upstream), Setup::default())
            }
        };
        secret::learn_inputs(&scenario, &setup, &settings.upstream);
        scenario.compile(&setup, &variables(&setup, "namespace", "workload"))?;
        let what = match &scenario.origin {
            Some(Origin::Disk(path)) => path.display().to_string(),
            _ => scenario.name.clone(),
        };
        let program = settings.program.file_name().map_or("kwitness".into(), |name| name.to_string_lossy().into());
        let again = text::pasteable([program, "run".into(), what].into_iter().chain(settings.flags()));
        settings.cluster.time_scale *= setup.time_scale.unwrap_or(1.0);
        Ok(Self {
            scenario,
            settings,
            product,
            upstream,
            setup,
            again,
            outlasts_failure: false,
            inputs: BTreeMap::new(),
        })
    }

    /// The same, but recording to the end although a check has failed, and with its `inputs` in the result.
    pub(crate) fn for_gate(self, inputs: BTreeMap<String, String>) -> Self {
        Self { outlasts_failure: true, inputs, ..self }
    }

    /// The target's set-up and all that is to be installed, as they are before the user's images are loaded.
    pub(crate) fn planned_installation(&self) -> Result<(&Setup, Vec<Install>)> {
        let mut own = self.scenario.install.clone();
        if let (Some(upstream), None) = (&self.upstream, &self.product) {
            upstream.adjust(&mut own)?;
        }
        Ok((&self.setup, [self.setup.install.clone(), own].concat()))
    }

    /// Fails if the backend can never give the cluster, as for an unknown version.
    pub(crate) async fn check_cluster(&self) -> Result<()> {
        cluster::check(&self.settings.cluster, &self.shape()).await
    }

    pub(crate) fn shape(&self) -> Shape {
        let shape = self.scenario.cluster.clone();
        Shape { kubernetes: shape.kubernetes.clone().or(self.setup.kubernetes.clone()), ..shape }
    }

    pub(crate) fn product_version(&self) -> Option<&semver::Version> {
        self.upstream.as_ref().and_then(Upstream::version)
    }

    pub(crate) fn header(&self) -> Header {
        Header {
            format: FORMAT,
            kwitness: env!("CARGO_PKG_VERSION").into(),
            started: jiff::Timestamp::now(),
            scenario: self.scenario.name.clone(),
            summary: self.scenario.summary.clone(),
            product: self.scenario.product.clone(),
            target: if self.upstream.is_some() { Target::Upstream } else { Target::Reference },
            product_version: self.product_version().map(ToString::to_string),
            defects: self.settings.defects.clone(),
            candidates: self.upstream.iter().flat_map(Upstream::candidates).collect(),
            inputs: self.inputs.clone(),
            time_scale: self.settings.cluster.time_scale,
            again: self.again.clone(),
        }
    }

    /// What the scenario requires and cannot have, as far as can be told with or without its cluster.
    pub(super) fn lack(&self, cluster: Option<&Cluster>) -> Option<String> {
        let requires = &self.scenario.requires;
        // A candidate such as 3.11.0-rc.1 counts as the release that it is to become.
        let outside = |range: &Option<semver::VersionReq>, version: Option<semver::Version>| {
            let version = version.map(|version| semver::Version::new(version.major, version.minor, version.patch))?;
            range.as_ref().filter(|range| !range.matches(&version)).map(|range| format!("{range}, not {version}"))
        };
        let feature = requires.features.iter().find(|feature| !self.setup.features.contains(feature));
        let backend = cluster
            .map(Cluster::backend)
            .filter(|backend| !requires.backends.is_empty() && !requires.backends.contains(backend));
        let kubernetes = cluster.and_then(|cluster| cluster.kubernetes().parse().ok());
        None.or(feature.map(|feature| format!("it needs `{feature}`, which this target lacks")))
            .or(outside(&requires.product_version, self.product_version().cloned())
                .map(|why| format!("it needs the product at {why}")))
            .or(backend.map(|backend| format!("it cannot run on the {backend} backend")))
            .or(outside(&requires.kubernetes, kubernetes).map(|why| format!("it needs Kubernetes {why}")))
    }

    /// Loads the user's images, and gives the target's set-up and all that is to be installed.
    pub(super) async fn installation(&self, context: &Context) -> Result<(Setup, Vec<Install>)> {
        let (mut setup, mut own) = (self.setup.clone(), self.scenario.install.clone());
        if let Some(mut upstream) = self.upstream.clone() {
            upstream.load(context, self.product.clone()).await?;
            match &self.product {
                Some(product) => setup = upstream.setup(&**product)?,
                None => upstream.adjust(&mut own)?,
            }
        }
        let items = [std::mem::take(&mut setup.install), own].concat();
        Ok((setup, items))
    }
}
