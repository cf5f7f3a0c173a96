//! Keeps credentials out of all that is printed or stored, since evidence is uploaded and shared.

mod redact;

pub(crate) use redact::{redact, redact_text};

pub(crate) fn trim(_: &mut serde_json::Value) {}
