//! What the adapters share: reading the embedded manifests and chart values.

use crate::MANIFESTS;
use kwitness::{Error, Result, install::Install};
use serde_json::Value;

fn text(path: &str) -> Result<&'static str> {
    let text = MANIFESTS.get_file(path).and_then(|file| file.contents_utf8());
    text.ok_or_else(|| Error::setup(format!("manifests/{path} is not in this program")))
}

/// The objects in an embedded file. `${defects}` in it stands for a component's flags, as a list.
pub(crate) fn manifests(path: &str, defects: &[String]) -> Result<Install> {
    let flags: Value = defects.iter().map(|name| format!("--defect={name}")).collect();
    kwitness::manifests(path, &text(path)?.replace("${defects}", &flags.to_string())).map(Install::Manifests)
}

/// The chart values in an embedded file.
pub(crate) fn values(path: &str) -> Result<Value> {
    kwitness::install::values(path, text(path)?)
}
