//! Proves whether Kubernetes statuses report what really happened.
//!
//! A status is a claim. A [`Scenario`] compares it with a witness, something that the product does not write, over the
//! whole history of a run, while faults are injected. The result is a [`Judgement`].
//!
//! [`main`] gives a program the whole `kwitness` command line over a [`Suite`] of its own, and [`testing::Harness`] runs
//! scenarios as tests.

mod api;
mod check;
mod choose;
mod cli;
mod client;
mod cluster;
mod context;
mod download;
mod error;
mod evidence;
mod expr;
mod fault;
mod file;
mod gate;
mod history;
mod image;
mod inside;
pub mod install;
mod json_limits;
mod observe;
mod output;
mod probe;
mod process;
mod progress;
mod proxy;
mod report;
mod run;
pub mod scenario;
mod search;
mod secret;
mod size;
mod stack;
mod suite;
pub mod testing;
mod text;
mod tls;
mod wait;

pub use check::{Basis, CheckResult, Judgement, Verdict, judge_file};
pub use cli::main;
pub use error::{Error, Result};
pub use file::manifests;
pub use history::{RanImage, Target};
pub use scenario::Scenario;
pub use suite::Suite;

use context::Context;
