//! Kubewarden. Its scenarios are in `manifests/kubewarden/scenarios`.

mod modules;

use crate::adapter;
use kwitness::{
    Result, Suite,
    install::{Chart, Defect, Install, Product, Setup, Upstream},
};
use kwitness_components::kubewarden;
use semver::Version;
use serde_json::json;

pub(crate) fn add(suite: Suite) -> Suite {
    suite
        .product(Kubewarden)
        .component("kubewarden-controller", kubewarden::controller)
        .component("kubewarden-policy-server", kubewarden::policy_server)
        .component("kubewarden-modules", kubewarden::modules)
}

struct Kubewarden;

impl Product for Kubewarden {
    fn name(&self) -> &str {
        "kubewarden"
    }

    fn default_version(&self) -> Version {
        Version::new(1, 35, 0)
    }

    fn defects(&self) -> Vec<Defect> {
        let rows = [
            (
                "368",
                "One policy that does not load kills every new policy-server pod",
                "bad-policy",
                "a later policy comes into force",
            ),
            ("361", "A policy whose rules target nothing is accepted", "empty-rules", "no rules on create"),
            (
                "active-broken",
                "A policy that did not load is active, and refuses all that it matches",
                "continue-on-errors",
                "the bad policy never claims to be in force",
            ),
            ("active-outage", "A policy stays active while its server has no pod", "outage", "active means enforced"),
            (
                "early-mode",
                "The status says protect while the old pod still monitors",
                "stalled-switch",
                "the claimed mode is applied",
            ),
        ];
        adapter::defects(self, &rows)
    }

    fn reference(&self, defects: &[String]) -> Result<Setup> {
        let controller = adapter::manifests("kubewarden/reference.yaml", defects)?;
        let mut setup = Setup::new([controller].into_iter().chain(modules::served(modules::REGO.as_bytes())?));
        setup.variables.insert("policyServerImage".into(), "${workload}".into());
        Ok(setup)
    }

    fn upstream(&self, upstream: &Upstream) -> Result<Setup> {
        let version = upstream.version().cloned().unwrap_or(self.default_version());
        let (controller, server) = match (version.major, version.minor) < (1, 36) {
            true => ("kubewarden-controller", "policy-server"),
            false => ("adm-controller/controller", "adm-controller/policy-server"),
        };
        let image = |name| upstream.image(&format!("ghcr.io/kubewarden/{name}:v{version}"));
        let (controller, server) = (image(controller), image(server).to_string());

        // Each chart has a version of its own, which moves in step with the product's minor version.
        let chart = |name: &str, major: u64, lag: u64| {
            let mut chart = Chart::new(name, name);
            (chart.repo, chart.namespace) = (Some("https://charts.kubewarden.io".into()), Some("kubewarden".into()));
            chart.version = Some(format!("~{major}.{}.0", version.minor.saturating_sub(lag)));
            chart
        };
        let (mut crds, mut main) = (chart("kubewarden-crds", 1, 8), chart("kubewarden-controller", 5, 22));
        crds.values = json!({"installOpenReportsCRDs": false});
        main.values = adapter::values("kubewarden/values.yaml")?;
        main.values["global"] = json!({"cattle": {"systemDefaultRegistry": controller.registry}});
        main.values["image"] = json!({"repository": controller.repository, "tag": controller.tag});

        let mut setup = Setup::new([
            Install::Images(vec![server.clone()]),
            Install::Chart(upstream.chart(crds, false)),
            Install::Chart(upstream.chart(main, true)),
        ]);
        setup.install.extend(modules::served(&modules::wasm()?)?);
        setup.variables.insert("policyServerImage".into(), server);
        // A rollout waits 10 s for the new pod's readiness probe, and 30 s for the old pod, which ignores SIGTERM.
        setup.time_scale = Some(4.0);
        Ok(setup)
    }
}
