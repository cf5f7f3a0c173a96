//! The flags that describe the real product, and how they change what an adapter installs.

use super::{Chart, ImageName, Install, Product, Setup, helm, images};
use crate::{Context, Error, RanImage, Result, text};
use semver::Version;
use std::{
    path::Path,
    sync::{Arc, Mutex},
};

/// The flags that describe the real product. Giving any of them chooses the upstream target.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Real product")]
pub(crate) struct UpstreamOptions {
    /// The product's version; it replaces {version} in --chart, --values and --image
    #[arg(long, env = "KWITNESS_PRODUCT_VERSION", value_name = "V")]
    pub product_version: Option<String>,
    /// A Helm chart to use instead of the published one
    #[arg(long, env = "KWITNESS_CHART", value_name = "[NAME=]PATH_OR_REF", value_delimiter = '\n')]
    pub chart: Vec<String>,
    /// A Helm values file
    #[arg(long, env = "KWITNESS_VALUES", value_name = "FILE", value_delimiter = '\n')]
    pub values: Vec<String>,
    /// A Helm value
    #[arg(long, env = "KWITNESS_SET", value_name = "K=V", value_delimiter = '\n')]
    pub set: Vec<String>,
    /// An image to use instead of the published one
    #[arg(long, env = "KWITNESS_IMAGE", value_name = "[NAME=]REF_OR_ARCHIVE", value_delimiter = '\n')]
    pub image: Vec<String>,
}

/// One `--image`, or one of the images in its archive.
#[derive(Clone, Debug)]
struct GivenImage {
    /// The last part of the repository of the published image that it stands for.
    replaces: String,
    /// Its own name, and once it is loaded, the name that pods must use.
    name: ImageName,
    /// Whether the user must be told if nothing uses it. The extra images of an archive need no use.
    must_be_used: bool,
    is_named: bool,
    /// Its digest, if the archive or the name gives one.
    digest: String,
}

/// What the user asked for with `--product-version`, `--chart`, `--values`, `--set` and `--image`.
///
/// [`Product::upstream`] is called before there is a cluster, and again once the images are loaded.
#[derive(Clone, Debug, Default)]
pub struct Upstream {
    options: UpstreamOptions,
    version: Option<Version>,
    charts: Vec<(Option<String>, String)>,
    /// Archives and names, as they are to be loaded.
    sources: Vec<String>,
    images: Vec<GivenImage>,
    /// The published images that the adapter has asked about.
    asked: Arc<Mutex<Vec<String>>>,
}

fn split(given: &str) -> (Option<String>, String) {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match given.split_once('=').filter(|(name, _)| is_name(name) && !Path::new(given).exists()) {
        Some((name, rest)) => (Some(name.into()), rest.into()),
        None => (None, given.into()),
    }
}

pub(crate) fn version(text: &str) -> Result<Version> {
    let bad =
        |_| Error::input(format!("`{text}` is not a product version")).hint("write all three numbers, such as 3.10.0");
    Version::parse(text.trim_start_matches('v')).map_err(bad)
}

impl UpstreamOptions {
    /// Checks the flags with no cluster, and finds the version: the flag's, else the chart's, else `product`'s default.
    pub(crate) async fn resolve(&self, product: Option<&dyn Product>) -> Result<Upstream> {
        let mut found = self.product_version.as_deref().map(version).transpose()?;
        let main =
            self.chart.iter().map(|given| split(given)).min_by_key(|(name, _)| name.is_some()).map(|(_, chart)| chart);
        if let (None, Some(_), Some(chart)) = (&found, product, main.filter(|chart| Path::new(chart).exists())) {
            let about = helm::describe(&chart).await?;
            found = ["appVersion", "version"].iter().find_map(|key| version(about[key].as_str()?).ok());
        }
        let version = found.or(product.map(Product::default_version));
        let filled =
            |given: &String| version.as_ref().map_or(given.clone(), |v| given.replace("{version}", &v.to_string()));
        let must_exist = |flag: &str, path: &str| match std::fs::metadata(path) {
            Ok(_) => Ok(()),
            Err(cause) => Err(Error::input(format!("{flag}: cannot read {path}: {cause}"))),
        };
        let mut upstream = Upstream { options: self.clone(), version: version.clone(), ..Upstream::default() };
        for (name, chart) in self.chart.iter().map(|given| split(&filled(given))) {
            if !chart.contains("://")
                && (chart.starts_with(['.', '/']) || chart.ends_with(".tgz") || !chart.contains('/'))
            {
                must_exist("--chart", &chart)?;
            }
            upstream.charts.push((name, chart));
        }
        self.values.iter().try_for_each(|file| must_exist("--values", &filled(file)))?;
        if let Some(pair) = self.set.iter().find(|pair| !pair.contains('=')) {
            return Err(Error::input(format!("--set takes K=V, not `{pair}`")));
        }
        for (replaces, source) in self.image.iter().map(|given| split(&filled(given))) {
            let names = match images::is_archive(&source) {
                true => images::open(&source).await?.images.into_iter().map(|image| (image.name, image.id)).collect(),
                false => vec![(source.clone(), source.split_once('@').unwrap_or_default().1.into())],
            };
            if replaces.is_some() && names.len() > 1 {
                return Err(Error::input(format!(
                    "--image: {source} holds {} images, so it takes no NAME=",
                    names.len()
                )));
            }
            for (name, digest) in &names {
                let (name, is_named) = (ImageName::parse(name)?, replaces.is_some());
                let replaces = replaces.clone().unwrap_or_else(|| name.short().into());
                upstream.images.push(GivenImage {
                    replaces,
                    name,
                    must_be_used: names.len() == 1,
                    is_named,
                    digest: digest.clone(),
                });
            }
            upstream.sources.push(source);
        }
        Ok(upstream)
    }
}

impl Upstream {
    /// The product's version. Absent only for a scenario that names no product.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// The image to use for `published`, such as `openpolicyagent/gatekeeper:v3.10.0`, which is itself the answer
    /// unless `--image` replaces it. The NAME of `--image NAME=...` is the last part of the repository. A lone image
    /// with no NAME and an unknown repository stands for the first one that the adapter asks about.
    pub fn image(&self, published: &str) -> ImageName {
        let published = ImageName::split(published);
        self.asked.lock().expect("no holder panics").push(published.short().into());
        self.images
            .iter()
            .rfind(|given| given.replaces == published.short())
            .map_or(published, |given| given.name.clone())
    }

    /// `published` with the user's `--chart`. `main` marks the release that takes `--values`, `--set` and a `--chart`
    /// with no name.
    pub fn chart(&self, mut published: Chart, main: bool) -> Chart {
        let is_meant = |name: &Option<String>| name.as_ref().map_or(main, |name| *name == published.release);
        if let Some((_, chart)) = self.charts.iter().rfind(|(name, _)| is_meant(name)) {
            (published.chart, published.repo) = (chart.clone(), None);
        }
        if main {
            let version = self.version.as_ref().map(Version::to_string).unwrap_or_default();
            published
                .values_files
                .extend(self.options.values.iter().map(|file| file.replace("{version}", &version).into()));
            published.set.extend(self.options.set.clone());
        }
        published
    }

    /// The adapter's set-up. It fails if a flag would go unused, since the user would then test something else.
    pub(crate) fn setup(&mut self, product: &dyn Product) -> Result<Setup> {
        product.upstream(self)?;
        let asked = std::mem::take(&mut *self.asked.lock().expect("no holder panics"));
        if let ([lone], Some(first)) = (&mut self.images[..], asked.first())
            && !lone.is_named
            && !asked.contains(&lone.replaces)
        {
            lone.replaces = first.clone();
        }
        let is_used = |image: &&GivenImage| asked.contains(&image.replaces);
        let unused = self.images.iter().find(|image| image.must_be_used && !is_used(image));
        if let Some(unused) =
            unused.or(self.images.first().filter(|_| !self.images.iter().any(|image| is_used(&image))))
        {
            return Err(Error::input(format!("--image: {} has no image called {}", product.name(), unused.replaces))
                .hint(format!("write NAME=REF_OR_ARCHIVE with one of: {}", asked.join(", "))));
        }
        let setup = product.upstream(self)?;
        self.check_charts(&setup.install).map(|()| setup)
    }

    /// The user's images, less those that only came along in an archive.
    pub(crate) fn candidates(&self) -> Vec<RanImage> {
        let asked = self.asked.lock().expect("no holder panics");
        let used = self.images.iter().filter(|image| image.must_be_used || asked.contains(&image.replaces));
        used.map(|image| RanImage { image: image.name.to_string(), digest: image.digest.clone(), id: None }).collect()
    }

    /// Applies the flags to the charts of a scenario that names no product. The first is the main one.
    pub(crate) fn adjust(&self, items: &mut [Install]) -> Result<()> {
        let charts =
            items.iter_mut().filter_map(|item| if let Install::Chart(chart) = item { Some(chart) } else { None });
        charts.enumerate().for_each(|(index, chart)| *chart = self.chart(chart.clone(), index == 0));
        self.check_charts(items)
    }

    fn check_charts(&self, items: &[Install]) -> Result<()> {
        let releases: Vec<_> = items
            .iter()
            .filter_map(|item| if let Install::Chart(chart) = item { Some(&*chart.release) } else { None })
            .collect();
        if releases.is_empty() && self.charts.len() + self.options.values.len() + self.options.set.len() > 0 {
            return Err(Error::input("--chart, --values and --set have no use, since the scenario installs no chart"));
        }
        match self.charts.iter().filter_map(|(name, _)| name.as_deref()).find(|name| !releases.contains(name)) {
            Some(name) => Err(Error::input(format!("--chart: there is no release called {name}"))
                .hint(text::suggestion(name, releases))),
            None => Ok(()),
        }
    }

    /// Loads the images that the user named. Afterwards [`Upstream::image`] gives the names that pods must use.
    pub(crate) async fn load(&mut self, context: &Context, product: Option<Arc<dyn Product>>) -> Result<()> {
        for (image, used) in self.images.iter_mut().zip(images::provide(context, &self.sources).await?) {
            image.name = ImageName::parse(&used)?;
            context.installed.state().replacements.insert(image.replaces.clone(), used);
        }
        context.installed.state().upstream = product.map(|product| (product, self.options.clone()));
        Ok(())
    }
}

/// The charts of the running product at another version, with their images loaded.
pub(crate) async fn charts_of_version(context: &Context, version: &str) -> Result<Vec<Chart>> {
    let running = context.installed.state().upstream.clone();
    let (product, options) =
        running.ok_or_else(|| Error::setup("only a real product can be upgraded by `productVersion`"))?;
    let mut upstream =
        UpstreamOptions { product_version: Some(version.into()), ..options }.resolve(Some(&*product)).await?;
    upstream.setup(&*product)?;
    upstream.load(context, Some(product.clone())).await?;
    let items = upstream.setup(&*product)?.install.into_iter();
    Ok(items.filter_map(|item| if let Install::Chart(chart) = item { Some(chart) } else { None }).collect())
}
