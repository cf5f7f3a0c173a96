//! secureCodeBox. Its scenarios are in `manifests/securecodebox/scenarios`.

use crate::adapter;
use kwitness::{
    Result, Suite,
    install::{Chart, Defect, Install, Product, S3Store, Setup, Upstream},
};
use kwitness_components::securecodebox;
use semver::Version;

const NAMESPACE: &str = "securecodebox-system";

pub(crate) fn add(suite: Suite) -> Suite {
    suite
        .product(SecureCodeBox)
        .component("securecodebox-operator", securecodebox::operator)
        .component("securecodebox-lurker", securecodebox::lurker)
        .component("securecodebox-worker", securecodebox::worker)
        .component("securecodebox-receiver", securecodebox::receiver)
}

struct SecureCodeBox;

fn store() -> Install {
    // A Service called `s3` would give the operator's pod an S3_PORT of Kubernetes' making.
    let mut store = S3Store::new("store", "securecodebox");
    store.namespace = Some(NAMESPACE.into());
    Install::S3(store)
}

impl Product for SecureCodeBox {
    fn name(&self) -> &str {
        "securecodebox"
    }

    fn default_version(&self) -> Version {
        Version::new(5, 8, 0)
    }

    fn defects(&self) -> Vec<Defect> {
        let (finished, errored) = ("a Completed hook has finished its work", "a failed Job makes the scan Errored");
        let rows = [
            ("hook-lost", "A Job that has vanished counts as a success", "hook-job-deleted", finished),
            ("one-failure-reason", "A Job that ran past its deadline is not seen to fail", "scanner-deadline", errored),
            (
                "unknown-type-skipped",
                "A hook with a misspelt type is left out without a word",
                "misspelt-hook",
                "a Done scan has run every hook",
            ),
            (
                "frozen-siblings",
                "Once a hook has failed, the others' states never change",
                "hook-fails",
                "every hook shows what became of it",
            ),
            ("invented-results", "Migration marks hooks Completed that never ran", "old-status", finished),
            (
                "no-adoption",
                "A scan stalls if the status write after making a Job is lost",
                "status-write-lost",
                "the Jobs are adopted",
            ),
            (
                "account-ignored",
                "A Job is made although its service account could not be",
                "account-refused",
                "the scan ends",
            ),
            (
                "waits-for-list",
                "The operator waits without end for a list that it has no right to",
                "cluster-wide",
                "every scan gets a state",
            ),
            ("2326", "A Job that restarts in place is never seen to give up", "scanner-keeps-failing", errored),
        ];
        adapter::defects(self, &rows)
    }

    fn reference(&self, defects: &[String]) -> Result<Setup> {
        Ok(Setup::new([store(), adapter::manifests("securecodebox/reference.yaml", defects)?]))
    }

    fn upstream(&self, upstream: &Upstream) -> Result<Setup> {
        let version = upstream.version().cloned().unwrap_or(self.default_version());
        let [operator, lurker] =
            ["operator", "lurker"].map(|name| upstream.image(&format!("docker.io/securecodebox/{name}:{version}")));
        let mut chart = Chart::new("securecodebox-operator", "oci://ghcr.io/securecodebox/helm/operator");
        (chart.version, chart.namespace) = (Some(version.to_string()), Some(NAMESPACE.into()));
        chart.values = adapter::values("securecodebox/values.yaml")?;
        chart.values["image"] = adapter::image_values(&operator);
        chart.values["lurker"]["image"] = adapter::image_values(&lurker);
        // The chart names the lurker only in a variable, where the search for images to load does not look.
        let lurker = Install::Images(vec![lurker.to_string()]);
        let mut setup = Setup::new([store(), lurker, Install::Chart(upstream.chart(chart, true))]);
        if (version.major, version.minor) < (4, 8) {
            setup.install.push(adapter::manifests("securecodebox/no-tls.yaml", &[])?);
        }
        Ok(setup)
    }
}
