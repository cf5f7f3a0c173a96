//! The built-in products and scenarios of kwitness.

mod adapter;
mod gatekeeper;
mod kubescape;
mod kubewarden;
mod kyverno;
mod securecodebox;

use include_dir::{Dir, include_dir};
use kwitness::Suite;

static MANIFESTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../manifests");

/// Everything that the `kwitness` program can run by name.
pub fn suite() -> Suite {
    let suite = Suite::new().files(&MANIFESTS).component("greeter", kwitness_components::greeter::main);
    [gatekeeper::add, kubescape::add, kubewarden::add, kyverno::add, securecodebox::add]
        .iter()
        .fold(suite, |suite, add| add(suite))
}
