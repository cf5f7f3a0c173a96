//! Learns the secrets that a run is given, before anything about it is written.

use super::learn;
use crate::{
    Scenario,
    install::{Install, Setup, UpstreamOptions},
};
use serde_json::json;
use std::path::Path;

/// Learns from a scenario, the set-up of its target, the flags, and the Helm values files that any of them names.
pub(crate) fn learn_inputs(scenario: &Scenario, setup: &Setup, flags: &UpstreamOptions) {
    let installs = || scenario.install.iter().chain(&setup.install);
    let of_charts =
        installs().flat_map(|item| if let Install::Chart(chart) = item { &chart.values_files[..] } else { &[] });
    let files = of_charts.map(AsRef::as_ref).chain(flags.values.iter().map(Path::new));
    // Helm says what is wrong with a file that cannot be read. A pipe is left for it to read.
    let read = |path: &Path| crate::file::documents("", &crate::file::Origin::Disk(path.into()).text().ok()?).ok();
    learn(&json!([
        {"set": flags.set, "chart": flags.chart, "values": files.filter(|path| path.is_file()).map(read).collect::<Vec<_>>()},
        {"observe": setup.observe, "define": setup.define, "variables": setup.variables},
        {
            "name": scenario.name,
            "install": installs().collect::<Vec<_>>(),
            "observe": scenario.observe,
            "probes": scenario.probes,
            "define": scenario.define,
            "steps": [&scenario.steps, &scenario.finally],
            "checks": scenario.checks,
        },
    ]));
}
