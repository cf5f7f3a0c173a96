//! A Helm upgrade in the middle of a run.

use super::Active;
use crate::{Context, Error, Result, install};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, time::Duration};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Upgrade {
    /// Upgrades the real product to this version, which also replaces `{version}` in the flags.
    product_version: Option<String>,
    /// The release to upgrade; needed only if there are several.
    release: Option<String>,
    /// Another chart than the one that was installed. A path is taken from the scenario file's folder.
    pub chart: Option<String>,
    /// Another version of the chart.
    version: Option<String>,
    /// More values, as `helm --set` takes them.
    #[serde(default)]
    set: Vec<String>,
    /// Whether the step waits for the new pods to be ready. It does unless this is false.
    wait: Option<bool>,
}

impl Upgrade {
    pub(super) async fn inject(&self, context: Context, within: Duration) -> Result<Active> {
        let mut charts = match &self.product_version {
            Some(version) => install::charts_of_version(&context, version).await?,
            None => context.installed.charts(),
        };
        charts.retain(|chart| self.release.as_ref().is_none_or(|release| chart.release == *release));
        if charts.is_empty() || charts.len() > 1 && self.product_version.is_none() {
            return Err(Error::setup("`release` must name one of the Helm releases that the scenario installed"));
        }
        let (mut objects, mut proofs) = (Vec::new(), Vec::new());
        for mut chart in charts {
            chart.chart = self.chart.clone().unwrap_or(chart.chart);
            chart.version = self.version.clone().or(chart.version);
            chart.set.extend(self.set.clone());
            let release = install::release(&context, &chart).await?;
            proofs.push(format!("{} is at revision {}", chart.release, release.revision));
            objects.extend(release.objects.into_iter().filter(|_| self.wait != Some(false)));
        }
        Ok(Active::new(proofs.join("; "), async move { install::ready(&context, &objects, within).await }))
    }
}

impl fmt::Display for Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "upgrade {}", self.release.as_deref().unwrap_or("with Helm"))?;
        self.product_version.iter().chain(&self.version).try_for_each(|version| write!(f, " to {version}"))
    }
}
