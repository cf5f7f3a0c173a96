//! Takes the place of `namespaces.rs` on systems other than Linux, where the sandbox cannot run.

use crate::{Error, Result};
use std::path::Path;

pub(super) const UNSHARED: u8 = 1;

pub(super) fn attempt() -> Result<()> {
    Err(Error::setup("the sandbox needs Linux; start Docker for --backend kind, or use --backend existing"))
}

pub(super) fn enter(_folder: &Path) -> Result<()> {
    attempt()
}

pub(super) fn init() -> Result<()> {
    attempt()
}
