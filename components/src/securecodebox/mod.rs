//! secureCodeBox's operator and lurker, and a scanner, parser and hook for any operator to run.

mod accounts;
mod hooks;
mod jobs;
mod kinds;
mod lurker;
mod operator;
mod order;
mod stages;
mod store;
mod subject;
mod templates;

use crate::shared::{self, Defects};
use jiff::SignedDuration;
use std::{process::ExitCode, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Defect {
    #[value(name = "securecodebox-hook-lost")]
    MissingJobSucceeds,
    #[value(name = "securecodebox-one-failure-reason")]
    OneFailureReason,
    #[value(name = "securecodebox-unknown-type-skipped")]
    UnknownTypeSkipped,
    #[value(name = "securecodebox-frozen-siblings")]
    FrozenSiblings,
    #[value(name = "securecodebox-invented-results")]
    InventedResults,
    #[value(name = "securecodebox-no-adoption")]
    NoAdoption,
    #[value(name = "securecodebox-account-ignored")]
    AccountIgnored,
    #[value(name = "securecodebox-waits-for-list")]
    WaitsForList,
    #[value(name = "securecodebox-2326")]
    CountsFailedPods,
}

/// The variables have the names that the real operator reads.
#[derive(clap::Parser)]
struct Settings {
    #[command(flatten)]
    defects: Defects<Defect>,
    #[command(flatten)]
    store: store::Address,
    #[arg(long, env = "LURKER_IMAGE")]
    lurker_image: String,
    #[arg(long, env = "URL_EXPIRATION_SCAN", default_value = "12h", value_parser = lifetime)]
    scan_urls_last: Duration,
    #[arg(long, env = "URL_EXPIRATION_PARSER", default_value = "1h", value_parser = lifetime)]
    parser_urls_last: Duration,
    #[arg(long, env = "URL_EXPIRATION_HOOK", default_value = "1h", value_parser = lifetime)]
    hook_urls_last: Duration,
    /// A ConfigMap, in each Scan's namespace, that holds a CA certificate
    #[arg(long, env = "CUSTOM_CA_CERTIFICATE_EXISTING_CERTIFICATE")]
    ca_config_map: Option<String>,
    #[arg(long, env = "CUSTOM_CA_CERTIFICATE_NAME", default_value = "public.crt")]
    ca_key: String,
}

fn lifetime(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<SignedDuration>()?.try_into()
}

/// The operator.
pub fn operator(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, operator::run)
}

/// The sidecar that uploads a scanner's result.
pub fn lurker(arguments: Vec<String>) -> ExitCode {
    shared::job(arguments, lurker::run)
}

/// A scanner, parser or hook that reports to the receiver and does as it is told there.
pub fn worker(arguments: Vec<String>) -> ExitCode {
    shared::job(arguments, subject::worker::run)
}

/// Keeps the workers' records of starting and ending, and their orders.
pub fn receiver(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, subject::receiver::run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_lifetime_is_refused() {
        assert_eq!(lifetime("1h30m").unwrap(), Duration::from_secs(5400));
        assert!(lifetime("soon").is_err() && lifetime("-1h").is_err());
    }
}
