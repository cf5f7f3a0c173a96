//! `kwitness cluster` and `kwitness doctor`.

use super::{
    Options, Record,
    driver::{self, Finding},
    folders, pool,
    record::Life,
};
use crate::{Error, Result, cli::say, error::Doing, progress, text};
use serde_json::json;
use std::path::Path;

/// The arguments of `kwitness cluster`.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Starts a cluster that later runs use and reset, and prints its name
    Up(Options),
    /// Lists the clusters that kwitness made
    List {
        /// Prints JSON
        #[arg(long)]
        json: bool,
    },
    /// Prints the path of a cluster's kubeconfig
    Kubeconfig {
        /// The cluster; needed only if there are several
        name: Option<String>,
    },
    /// Ends the named clusters, or all that no running kwitness owns
    Down {
        /// The clusters
        names: Vec<String>,
    },
    /// Ends a cluster once its owner has ended
    #[command(hide = true)]
    Reap {
        /// The cluster
        name: String,
    },
}

pub(crate) async fn command(command: Command, program: &Path) -> Result<()> {
    let records = Record::all(&folders::state()?);
    match command {
        Command::Up(options) => say(pool::raise(&options, program).await?.name),
        Command::List { json } => list(&records, json),
        Command::Kubeconfig { name: Some(name) } => say(named(&records, &name)?.kubeconfig().display()),
        Command::Kubeconfig { name: None } => match &records[..] {
            [only] => say(only.kubeconfig().display()),
            [] => return Err(Error::input("there is no cluster").hint("start one with: kwitness cluster up")),
            _ => return Err(Error::input("there are several clusters").hint("name one from: kwitness cluster list")),
        },
        Command::Reap { name } => pool::reap(named(&records, &name)?).await?,
        Command::Down { names } => {
            let mut doomed = names.iter().map(|name| named(&records, name)).collect::<Result<Vec<_>>>()?;
            if names.is_empty() {
                doomed.extend(records.iter().filter(|record| record.life != Life::Owned || record.is_abandoned()));
            }
            for record in doomed {
                pool::discard(record).await?;
                progress::note(format!("ended {}", record.name));
            }
        }
    }
    Ok(())
}

fn named<'a>(records: &'a [Record], name: &str) -> Result<&'a Record> {
    records.iter().find(|record| record.name == name).ok_or_else(|| {
        let nearest = text::nearest(name, records.iter().map(|record| record.name.as_str()));
        let hint = nearest.map_or("see: kwitness cluster list".into(), |nearest| format!("did you mean {nearest}?"));
        Error::input(format!("kwitness made no cluster called {name}")).hint(hint)
    })
}

fn list(records: &[Record], as_json: bool) {
    let state = |record: &Record| match record.life {
        _ if record.is_abandoned() => "abandoned",
        _ if driver::of(record.spec.backend).failure(record).is_some() => "failed",
        _ if pool::is_in_use(record) => "in use",
        Life::Kept => "kept",
        Life::Owned | Life::Standing => "idle",
    };
    if as_json {
        let row = |record: &Record| {
            json!({
                "name": record.name, "backend": record.spec.backend, "kubernetes": record.spec.kubernetes,
                "state": state(record), "created": record.created, "kubeconfig": record.kubeconfig(),
            })
        };
        return say(format!("{:#}", records.iter().map(row).collect::<serde_json::Value>()));
    }
    for record in records {
        let (backend, created) = (record.spec.backend.to_string(), record.created.strftime("%F %RZ"));
        say(format!("{}  {backend:8}  {:8}  {created}  {}", record.name, record.spec.kubernetes, state(record)));
    }
}

/// Prints what the chosen backend needs and what this machine has. Gives whether a run could be made.
pub(crate) async fn doctor(options: &Options, program: &Path) -> bool {
    let backend = driver::choose(options).await;
    let mut findings = vec![Finding::new("backend", options.suit(backend).map(|()| backend.to_string()))];
    findings.extend(driver::of(backend).examine(options, program).await);
    findings.push(Finding::new("cache", folders::cache().and_then(|folder| room(&folder, 1500))));
    findings.push(Finding::new("state", folders::state().and_then(|folder| room(&folder, 100))));
    let helm = folders::on_path("helm")
        .map_or("will be fetched when a chart needs it".into(), |path| path.display().to_string());
    findings.push(Finding::new("helm", Ok(helm)));
    for Finding { subject, state } in &findings {
        let (mark, detail) =
            state.as_ref().map_or_else(|error| ("LACKS", error.to_string()), |found| ("ok", found.clone()));
        say(format!("{mark:5} {subject:16} {}", text::inert(&detail).replace('\n', &format!("\n{:23}", ""))));
    }
    findings.iter().all(|finding| finding.state.is_ok())
}

fn room(folder: &Path, needed: u64) -> Result<String> {
    let disk = nix::sys::statvfs::statvfs(folder).doing(format!("measure {}", folder.display()))?;
    let free = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size()) / 1_000_000;
    if free >= u128::from(needed) {
        return Ok(format!("{}, {free} MB free", folder.display()));
    }
    Err(Error::setup(format!("{} has {free} MB free, and a run may need {needed}", folder.display()))
        .hint("free some space, or move it with KWITNESS_CACHE or KWITNESS_STATE"))
}
