//! The benchmarks of docs/performance.md. Each compares runs made one after another on this machine.
//!
//! Arguments name the benchmarks to run; with none, all run.

mod blips;
mod clusters;
#[path = "../../tests/all/freeze.rs"]
mod freeze;
mod rig;
mod scale;
mod search;
mod soak;
mod steps;
mod suite;
mod tools;

use anyhow::{Result, ensure};

const NAMES: [&str; 8] = ["steps", "blips", "clusters", "scale", "suite", "search", "stalls", "soak"];

/// Prints one row of the table. `is_met` is nothing if a peer is missing.
fn row(what: &str, measured: &str, target: &str, is_met: Option<bool>) {
    let outcome = is_met.map_or("not run", |is_met| if is_met { "met" } else { "missed" });
    println!("| {what} | {measured} | {target} | {outcome} |");
}

#[tokio::main]
async fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    ensure!(wanted.iter().all(|name| NAMES.contains(&name.as_str())), "the benchmarks are {}", NAMES.join(", "));
    println!("| Work | Measured | Target | Outcome |\n|---|---|---|---|");
    for name in NAMES.into_iter().filter(|name| wanted.is_empty() || wanted.iter().any(|one| one == name)) {
        match name {
            "steps" => steps::run().await?,
            "blips" => blips::run().await?,
            "clusters" => clusters::run()?,
            "scale" => scale::run().await?,
            "suite" => suite::run()?,
            "search" => search::run()?,
            "stalls" => soak::with_stalls()?,
            _ => soak::run()?,
        }
    }
    Ok(())
}
