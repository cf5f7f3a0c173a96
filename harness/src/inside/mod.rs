//! What runs inside a cluster: the test workload.

mod lifetime;
mod signal;
mod web;

use crate::{Error, Result, scenario::Span};
use clap::Parser;
use std::{fmt::Display, io::Write, process::ExitCode};

/// The roles of the test image
#[derive(Parser)]
#[command(name = "kwitness workload", no_binary_name = true)]
enum Role {
    /// Runs until SIGTERM, then exits 0
    Hold {
        /// Runs on after SIGTERM, until it is killed
        #[arg(long)]
        ignore_term: bool,
        /// Prints `tick N` each second
        #[arg(long)]
        tick: bool,
        /// Prints 2 MiB of dots each second
        #[arg(long)]
        flood: bool,
    },
    /// Exits with this code, or with 143 if SIGTERM comes first
    Exit {
        code: u8,
        /// Waits this long first
        #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = span)]
        after: Span,
        /// Prints `tick N` each second
        #[arg(long)]
        tick: bool,
    },
    /// Answers HTTP requests with a JSON account of each; /status/CODE answers with that status
    Serve {
        /// 0 picks a free one
        #[arg(long, default_value_t = 8080)]
        port: u16,
        /// The address to listen on
        #[arg(long, default_value = "0.0.0.0")]
        address: std::net::IpAddr,
    },
    /// Prints the body at an http:// address; exits 1 unless the status is 2xx
    Get {
        url: url::Url,
        /// Gives up on a request after this long
        #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = span)]
        timeout: Span,
        /// Repeats the request over one connection until SIGTERM, printing `ok BODY` or `failed CAUSE` each time
        #[arg(long, value_name = "DURATION", value_parser = span)]
        every: Option<Span>,
    },
    /// Signals the processes of another container, from a hostPID pod
    Signal {
        /// /pods/UID/containers/NAME/
        #[arg(value_parser = signal::mark)]
        mark: String,
        /// Such as KILL
        #[arg(value_parser = signal::named)]
        signal: nix::sys::signal::Signal,
    },
}

fn span(text: &str) -> Result<Span, String> {
    text.to_owned().try_into()
}

/// The hidden `kwitness workload ...`, called before any thread or runtime exists.
pub(crate) fn workload(arguments: Vec<String>) -> ExitCode {
    let ended = match Role::parse_from(arguments) {
        Role::Hold { ignore_term, tick, flood } => lifetime::hold(ignore_term, tick, flood),
        Role::Exit { code, after, tick } => lifetime::exit(code, after, tick),
        Role::Serve { port, address } => web::serve((address, port).into()),
        Role::Signal { mark, signal } => signal::send(&mark, signal),
        Role::Get { url, timeout, every } => web::get(&url, timeout, every),
    };
    ended.map(ExitCode::from).unwrap_or_else(|error: Error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

/// Prints a line. A pause container has nowhere to print, and must not die of it.
fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
