//! Kubescape's operator, for scan commands, and a scanner that keeps a record of its work.
//!
//! The scanner is the witness for this operator and for the real one, so the two share no code that decides anything.

mod dispatch;
mod operator;
mod scanner;

use crate::shared::{self, Defects};
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Defect {
    /// The next three together.
    #[value(name = "kubescape-453")]
    Issue453,
    #[value(name = "kubescape-early-success")]
    EarlySuccess,
    #[value(name = "kubescape-any-answer")]
    AnyAnswer,
    #[value(name = "kubescape-no-recovery")]
    NoRecovery,
    #[value(name = "kubescape-unknown-command")]
    UnknownCommand,
    #[value(name = "kubescape-no-retry")]
    NoRetry,
}

#[derive(clap::Parser)]
struct NoFlags {}

/// The operator. It runs the `OperatorCommand`s of its own namespace.
pub fn operator(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |defects: Defects<Defect>| {
        let of_issue = [Defect::EarlySuccess, Defect::AnyAnswer, Defect::NoRecovery];
        let on = of_issue.into_iter().filter(|one| defects.has(*one) || defects.has(Defect::Issue453));
        let others = [Defect::UnknownCommand, Defect::NoRetry].into_iter().filter(|one| defects.has(*one));
        operator::run(on.chain(others).collect()).await
    })
}

/// The scanner. It has no switches.
pub fn scanner(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |NoFlags {}| scanner::run().await)
}
