//! The one policy that the scenarios use, in the form that each target runs, and the pod that serves it.

use crate::adapter;
use base64::{Engine, engine::general_purpose::STANDARD};
use kwitness::{Error, Result, install::Install};
use serde_json::json;

pub(super) const REGO: &str = include_str!("../../../manifests/kubewarden/modules/keeper.rego");
const WAT: &str = include_str!("../../../manifests/kubewarden/modules/keeper.wat");

pub(super) fn wasm() -> Result<Vec<u8>> {
    wat::parse_str(WAT).map_err(|error| Error::setup(format!("cannot assemble keeper.wat: {error}")))
}

/// Serves `module` as `keeper`, and as `corrupt` with its end cut off.
pub(super) fn served(module: &[u8]) -> Result<[Install; 2]> {
    let files = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "modules", "namespace": "kubewarden"},
        "binaryData": {"keeper": STANDARD.encode(module), "corrupt": STANDARD.encode(&module[..module.len() - 8])},
    });
    Ok([Install::Manifests(vec![files]), adapter::manifests("kubewarden/modules/server.yaml", &[])?])
}
