//! Has the embedded folder read again when a file in it changes.

fn main() {
    println!("cargo::rerun-if-changed=../manifests");
}
