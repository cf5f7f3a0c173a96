//! Gatekeeper's audit controller and validating webhook, for ConstraintTemplates in Rego.

mod audit;
mod library;
mod status;
mod webhook;

use crate::shared::{self, Defects};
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

#[derive(clap::Parser)]
struct Flags {
    #[command(flatten)]
    defects: Defects<Defect>,
}

/// The audit controller. It also makes each template's CRD.
pub fn audit(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |flags: Flags| audit::run(flags.defects).await)
}

/// The validating webhook.
pub fn webhook(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |flags: Flags| webhook::run(flags.defects).await)
}
