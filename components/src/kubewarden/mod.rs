//! Kubewarden's controller and policy server. Modules are Rego here, where the real server takes WebAssembly.

mod config;
mod controller;
mod module;
mod pods;
mod policy_server;
mod status;
mod validation;
mod workload;

use crate::shared::{self, Defects, server};
use axum::{Router, extract::Path, http::StatusCode, routing::get};
use std::{path::PathBuf, process::ExitCode};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Defect {
    #[value(name = "kubewarden-368")]
    ExitOnBadPolicy,
    #[value(name = "kubewarden-361")]
    UncheckedRules,
    #[value(name = "kubewarden-active-broken")]
    HostBadPolicy,
    #[value(name = "kubewarden-active-outage")]
    ActiveForGood,
    #[value(name = "kubewarden-early-mode")]
    ModeFromConfig,
}

#[derive(clap::Parser)]
struct ServerFlags {
    /// The ConfigMap that lists the policies
    config: String,
    #[command(flatten)]
    defects: Defects<Defect>,
}

#[derive(clap::Parser)]
struct ModulesFlags {
    /// The folder whose files are served
    folder: PathBuf,
}

/// The controller, with the webhook that validates policies.
pub fn controller(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, controller::run)
}

/// One pod of a PolicyServer.
pub fn policy_server(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |flags: ServerFlags| policy_server::run(&flags.config, flags.defects).await)
}

/// Serves policy modules on port 8080, to the reference and the real policy server alike.
pub fn modules(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |ModulesFlags { folder }| {
        let file = async move |Path(name): Path<String>| match name.contains('/') {
            true => Err(StatusCode::NOT_FOUND),
            false => tokio::fs::read(folder.join(name)).await.map_err(|_| StatusCode::NOT_FOUND),
        };
        server::http(8080, Router::new().route("/{name}", get(file))).await
    })
}
