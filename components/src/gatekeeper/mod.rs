//! Gatekeeper's audit controller and validating webhook, for ConstraintTemplates in Rego.

mod audit;
mod library;
mod status;
mod webhook;

use crate::shared;
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Defect {
    #[value(name = "gatekeeper-2292")]
    LookupCancelsWrites,
    #[value(name = "gatekeeper-2026")]
    ConfigDropsInventory,
    #[value(name = "gatekeeper-capped-count")]
    CappedCount,
    #[value(name = "gatekeeper-stale-list")]
    StaleList,
    #[value(name = "gatekeeper-zero-at-start")]
    ZeroAtStart,
    #[value(name = "gatekeeper-stale-action")]
    StaleAction,
    #[value(name = "gatekeeper-hidden-error")]
    HiddenError,
}

/// The audit controller. It also makes each template's CRD.
pub fn audit(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, audit::run)
}

/// The validating webhook.
pub fn webhook(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, webhook::run)
}
