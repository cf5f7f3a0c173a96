//! Gatekeeper. Its scenarios are in `manifests/gatekeeper/scenarios`.

use crate::adapter;
use kwitness::{
    Result, Suite,
    install::{Chart, Defect, Install, Product, Setup, Upstream},
};
use kwitness_components::gatekeeper;
use semver::Version;
use serde_json::json;

pub(crate) fn add(suite: Suite) -> Suite {
    suite
        .product(Gatekeeper)
        .component("gatekeeper-audit", gatekeeper::audit)
        .component("gatekeeper-webhook", gatekeeper::webhook)
}

struct Gatekeeper;

impl Product for Gatekeeper {
    fn name(&self) -> &str {
        "gatekeeper"
    }

    fn default_version(&self) -> Version {
        Version::new(3, 23, 0)
    }

    fn defects(&self) -> Vec<Defect> {
        let (count, list) = ("the count is true", "the list is true");
        let rows = [
            ("2292", "One object whose namespace is gone cancels every status write", "orphaned-namespace", count),
            ("2026", "A Config that syncs nothing makes every rule find nothing", "false-zero", count),
            ("capped-count", "The count stops where the list does, at 20", "counts-follow-changes", count),
            ("stale-list", "The last violation stays listed after it is gone", "counts-follow-changes", list),
            (
                "zero-at-start",
                "A new audit pod writes 0 before it has looked",
                "audit-killed",
                "a restart changes no count",
            ),
            (
                "stale-action",
                "The webhook keeps a constraint's first enforcement action",
                "enforcement-switch",
                "the claimed mode is applied",
            ),
            (
                "hidden-error",
                "Rego that does not compile is reported as loaded",
                "bad-policy",
                "the bad policy says what is wrong",
            ),
        ];
        adapter::defects(self, &rows)
    }

    fn reference(&self, defects: &[String]) -> Result<Setup> {
        Ok(Setup::new([adapter::manifests("gatekeeper/reference.yaml", defects)?]))
    }

    fn upstream(&self, upstream: &Upstream) -> Result<Setup> {
        let version = upstream.version().cloned().unwrap_or(self.default_version());
        let image = upstream.image(&format!("openpolicyagent/gatekeeper:v{version}"));
        let mut chart = Chart::new("gatekeeper", "gatekeeper");
        chart.repo = Some("https://open-policy-agent.github.io/gatekeeper/charts".into());
        (chart.version, chart.namespace) = (Some(version.to_string()), Some("gatekeeper-system".into()));
        chart.values = adapter::values("gatekeeper/values.yaml")?;
        chart.values["image"] = json!({"repository": image.untagged(), "release": image.tag});
        let mut setup = Setup::new([Install::Chart(upstream.chart(chart, true))]);
        // Older charts hold kinds that Kubernetes 1.25 removed.
        setup.kubernetes = (version < Version::new(3, 11, 0)).then(|| "1.24.3".into());
        Ok(setup)
    }
}
