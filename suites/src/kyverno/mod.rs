//! Kyverno. Its scenarios are in `manifests/kyverno/scenarios`.

use crate::adapter;
use kwitness::{
    Error, Result, Suite,
    install::{Chart, Defect, Install, Product, Setup, Upstream},
};
use kwitness_components::kyverno;
use semver::Version;
use serde_json::json;

pub(crate) fn add(suite: Suite) -> Suite {
    suite
        .product(Kyverno)
        .component("kyverno-admission", kyverno::admission)
        .component("kyverno-reports", kyverno::reports)
}

struct Kyverno;

impl Product for Kyverno {
    fn name(&self) -> &str {
        "kyverno"
    }

    fn default_version(&self) -> Version {
        Version::new(1, 19, 0)
    }

    fn defects(&self) -> Vec<Defect> {
        let (switch, results) = ("enforce-audit-switch", "results-follow-changes");
        let rows = [
            (
                "4377",
                "An audit rule runs although its precondition is false",
                switch,
                "audit reports what enforce denies",
            ),
            ("stale-action", "Admission keeps a policy's first failure action", switch, "the claimed mode is applied"),
            (
                "early-ready",
                "A policy is ready before the webhook covers its kinds",
                "ready-means-enforcing",
                "a ready policy enforces",
            ),
            ("outlives-subject", "A deleted object keeps its results", results, "a deleted object's results go"),
            ("outlives-policy", "A deleted policy keeps its results", results, "a deleted policy's results go"),
            (
                "missed-deletion",
                "A policy that is deleted while the reports controller is down keeps its results",
                "deleted-in-outage",
                "a deleted policy's results go",
            ),
        ];
        adapter::defects(self, &rows)
    }

    fn reference(&self, defects: &[String]) -> Result<Setup> {
        Ok(setup([adapter::manifests("kyverno/reference.yaml", defects)?], "kyverno-admission-controller"))
    }

    fn upstream(&self, upstream: &Upstream) -> Result<Setup> {
        let version = upstream.version().cloned().unwrap_or(self.default_version());
        let mut chart = Chart::new("kyverno", "kyverno");
        chart.repo = Some("https://kyverno.github.io/kyverno".into());
        chart.namespace = Some("kyverno".into());
        match (version.major, version.minor) {
            (1, 7) => one_deployment(upstream, &version, chart),
            (1, 10..) => several_deployments(upstream, &version, chart),
            _ => {
                Err(Error::input(format!("kwitness cannot install Kyverno {version}"))
                    .hint("use 1.7, or 1.10 or later"))
            }
        }
    }
}

fn setup(install: impl IntoIterator<Item = Install>, admission_controller: &str) -> Setup {
    let mut setup = Setup::new(install);
    setup.variables.insert("admissionController".into(), admission_controller.into());
    setup
}

fn one_deployment(upstream: &Upstream, version: &Version, mut chart: Chart) -> Result<Setup> {
    chart.version = Some(format!("v2.5.{}", version.patch));
    chart.values = adapter::values("kyverno/values-1.7.yaml")?;
    for (key, name) in [("image", "kyverno"), ("initImage", "kyvernopre")] {
        let image = upstream.image(&format!("ghcr.io/kyverno/{name}:v{version}"));
        chart.values[key] = adapter::image_values(&image);
    }
    let mut setup = setup([Install::Chart(upstream.chart(chart, true))], "kyverno");
    setup.kubernetes = Some("1.23.6".into());
    Ok(setup)
}

fn several_deployments(upstream: &Upstream, version: &Version, mut chart: Chart) -> Result<Setup> {
    // Chart 3.N installs Kyverno 1.(N+10). Their patch numbers differ, so the images are named in full.
    chart.version = Some(format!("~3.{}.0", version.minor - 10));
    chart.values = adapter::values("kyverno/values.yaml")?;
    let image = |name: &str| {
        let image = upstream.image(&format!("ghcr.io/kyverno/{name}:v{version}"));
        json!({"registry": image.registry, "repository": image.repository, "tag": image.tag})
    };
    chart.values["admissionController"]["container"]["image"] = image("kyverno");
    chart.values["admissionController"]["initContainer"]["image"] = image("kyvernopre");
    chart.values["reportsController"]["image"] = image("reports-controller");
    let webhooks = adapter::manifests("kyverno/webhooks.yaml", &[])?;
    Ok(setup([webhooks, Install::Chart(upstream.chart(chart, true))], "kyverno-admission-controller"))
}
