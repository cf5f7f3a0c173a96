//! All scenarios of the five products in one run, against one at a time on fresh clusters.

use crate::{
    rig::{Rig, timed},
    row,
};
use anyhow::{Context, Result};
use serde_json::Value;

pub(crate) fn run() -> Result<()> {
    let rig = Rig::new()?;
    // It fills the cache, with the S3 store too.
    timed(&mut rig.kwitness("run securecodebox/scan"))?;
    let (summary, together) = timed(&mut rig.kwitness("run --json"))?;
    let summary: Value = serde_json::from_str(&summary)?;
    let (results, mut apart) = (summary["results"].as_array().context("no results")?, 0.0);
    for result in results {
        apart += timed(rig.kwitness("run").arg(result["scenario"].as_str().context("no name")?))?.1;
    }
    row(
        &format!("All {} scenarios, against one at a time on fresh clusters", results.len()),
        &format!("{:.1} times quicker ({together:.0} s and {apart:.0} s)", apart / together),
        "3 times, 600 s",
        Some(apart / together >= 3.0 && together <= 600.0),
    );
    Ok(())
}
