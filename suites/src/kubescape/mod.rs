//! The Kubescape operator. Its scenarios are in `manifests/kubescape/scenarios`. Both targets use our scanner.

use crate::adapter;
use base64::{Engine, engine::general_purpose::STANDARD};
use kwitness::{
    Result, Suite,
    install::{Chart, Defect, Install, Product, Setup, Upstream},
};
use kwitness_components::kubescape;
use semver::Version;

/// Stands for whichever image the chart names, since the chart's version is not the operator's.
const CHARTS_OWN: &str = "of-the-chart";

pub(crate) fn add(suite: Suite) -> Suite {
    suite
        .product(Kubescape)
        .component("kubescape-operator", kubescape::operator)
        .component("kubescape-scanner", kubescape::scanner)
}

struct Kubescape;

impl Product for Kubescape {
    fn name(&self) -> &str {
        "kubescape"
    }

    /// The chart's version. It holds operator v0.2.142.
    fn default_version(&self) -> Version {
        Version::new(1, 40, 2)
    }

    fn defects(&self) -> Vec<Defect> {
        let truth = "success means that the scan succeeded";
        let rows = [
            ("453", "The early-success, any-answer and no-recovery switches together", "scanner-crash", truth),
            ("early-success", "A command succeeds as soon as the scanner accepts its scan", "scan-commands", truth),
            (
                "any-answer",
                "Any answer of the scanner but `busy` counts as success",
                "bad-outcomes",
                "a reported outcome is that of its scan",
            ),
            (
                "no-recovery",
                "A restarted operator drops running scans, and repeats one that it had not recorded",
                "operator-restart",
                "every command gets an outcome",
            ),
            (
                "unknown-command",
                "An unknown command name counts as success",
                "bad-commands",
                "an unknown command never looks successful",
            ),
            (
                "no-retry",
                "A status write that fails is dropped",
                "status-write-refused",
                "every command gets an outcome",
            ),
        ];
        adapter::defects(self, &rows)
    }

    fn reference(&self, defects: &[String]) -> Result<Setup> {
        with_scanner(adapter::manifests("kubescape/reference.yaml", defects)?)
    }

    fn upstream(&self, upstream: &Upstream) -> Result<Setup> {
        let version = upstream.version().cloned().unwrap_or(self.default_version());
        let mut chart = Chart::new("kubescape", "kubescape-operator");
        chart.repo = Some("https://kubescape.github.io/helm-charts".into());
        (chart.version, chart.namespace) = (Some(version.to_string()), Some("kubescape".into()));
        chart.values = adapter::values("kubescape/values.yaml")?;
        let image = upstream.image(&format!("kubescape/operator:{CHARTS_OWN}"));
        if image.tag != CHARTS_OWN {
            chart.values["operator"]["image"] = adapter::image_values(&image);
        }
        with_scanner(Install::Chart(upstream.chart(chart, true)))
    }
}

/// The scanner, then `operator`. `${body_NAME}` is the `spec.body` of each entry in `bodies.yaml`.
fn with_scanner(operator: Install) -> Result<Setup> {
    let mut setup = Setup::new([adapter::manifests("kubescape/scanner.yaml", &[])?, operator]);
    for (name, body) in adapter::values("kubescape/bodies.yaml")?.as_object().into_iter().flatten() {
        let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        setup.variables.insert(format!("body_{name}"), STANDARD.encode(text));
    }
    Ok(setup)
}
