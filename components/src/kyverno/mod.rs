//! Kyverno's admission and report controllers, for the validate rules of ClusterPolicies.

mod admission;
mod conditions;
mod engine;
mod events;
mod loader;
mod pattern;
mod policy;
mod reports;
mod variables;

use crate::shared;
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Defect {
    #[value(name = "kyverno-4377")]
    AuditIgnoresPreconditions,
    #[value(name = "kyverno-stale-action")]
    StaleAction,
    #[value(name = "kyverno-early-ready")]
    EarlyReady,
    #[value(name = "kyverno-outlives-subject")]
    OutlivesSubject,
    #[value(name = "kyverno-outlives-policy")]
    OutlivesPolicy,
    #[value(name = "kyverno-missed-deletion")]
    MissedDeletion,
}

/// The admission controller. It also writes each policy's status, and the events.
pub fn admission(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, admission::run)
}

/// The report controller.
pub fn reports(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, reports::run)
}
