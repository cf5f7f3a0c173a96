//! Shares clusters between scenarios, in one process or many.
//!
//! Choices are made under one lock for the whole pool. A cluster's `use` lock is held for as long as a lease, by many
//! or by one. Its `prepare` lock is held while it is started or reset. A cluster is reset when it is next wanted, so a
//! user that is killed leaves nothing for others to trip over.

use super::{
    Cluster, Options, Record, Shape, Spec, driver, folders, health,
    lock::Lock,
    owner::Process,
    record::Life,
    reset::{self, has_baseline},
};
use crate::{Result, error::Doing, progress};
use std::{fs, path::Path, sync::Arc, time::Duration};

/// Somebody has had the cluster.
const USED: &str = "used";
/// It may hold objects that matter to a user who needs it alone.
const LITTERED: &str = "littered";
/// It may hold objects that matter to anybody.
const DISTURBED: &str = "disturbed";
/// It serves no further lease.
const SPENT: &str = "spent";

/// What one scenario asks of its cluster.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub shape: Shape,
    /// Nobody else may use the cluster meanwhile, and it is reset before anybody does.
    pub alone: bool,
}

/// The right to use a cluster. Dropping it gives the cluster back.
pub(crate) struct Lease {
    cluster: Arc<Cluster>,
    alone: bool,
    _use: Lock,
}

impl Lease {
    pub(crate) fn cluster(&self) -> Arc<Cluster> {
        self.cluster.clone()
    }

    /// Whether the pool resets or discards the cluster before its next use, so that its user need not tidy up.
    pub(crate) fn is_reset_afterwards(&self) -> bool {
        self.alone && !self.cluster.is_borrowed()
    }
}

fn has(record: &Record, marker: &str) -> bool {
    record.folder.join(marker).exists()
}

fn mark(record: &Record, marker: &str) -> Result<()> {
    fs::write(record.folder.join(marker), "").doing(format!("write in {}", record.folder.display()))
}

fn take(record: &Record, alone: bool) -> Option<Lock> {
    Lock::attempt(&record.folder.join("use.lock"), alone).ok().flatten()
}

/// Whether a run holds the cluster now.
pub(super) fn is_in_use(record: &Record) -> bool {
    take(record, true).is_none()
}

/// Fails if the backend cannot give such a cluster.
pub(crate) async fn check(options: &Options, shape: &Shape) -> Result<()> {
    driver::settle(options, shape).await.map(drop)
}

/// Gets a healthy, clean cluster, starting one if none is free. `program` is the kwitness executable.
///
/// The cluster outlives the lease and serves later ones. It ends with this process (under nextest, with the nextest
/// run), however that ends, unless it is kept.
pub(crate) async fn lease(options: &Options, needs: &Needs, program: &Path) -> Result<Lease> {
    let (driver, spec) = driver::settle(options, &needs.shape).await?;
    let untouched = (needs.shape.fresh || options.keep) && !driver.is_borrowed();
    let alone = needs.alone || untouched;
    loop {
        let Some((record, held, starting)) = claim(&spec, options, alone, untouched).await? else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let is_new = starting.is_some();
        let _preparing = match starting {
            Some(lock) => lock,
            None => Lock::wait(&record.folder.join("prepare.lock")).await?,
        };
        let prepared =
            if is_new { start(&record, options, program).await } else { refresh(&record, options, alone).await };
        let mut cluster = match prepared {
            Ok(cluster) => cluster,
            Err(error) if is_new => {
                // Others may be waiting to share it. If so, the last of them discards it.
                let _ = driver.stop(&record).await;
                drop(held);
                if let Some(_last) = take(&record, true) {
                    let _ = discard(&record).await;
                }
                return Err(error);
            }
            Err(error) => {
                progress::note(format!("replacing {}: {error}", record.name));
                mark(&record, SPENT)?;
                continue;
            }
        };
        let markers = [(USED, true), (LITTERED, true), (DISTURBED, alone), (SPENT, untouched && !options.keep)];
        markers.into_iter().filter(|(_, applies)| *applies).try_for_each(|(marker, _)| mark(&record, marker))?;
        if options.keep {
            cluster.record.life = Life::Kept;
            cluster.record.save()?;
        }
        return Ok(Lease { cluster: Arc::new(cluster), alone, _use: held });
    }
}

/// Takes a free cluster, or makes the record of a new one and takes its `prepare` lock too. Gives nothing while a
/// borrowed cluster is busy.
async fn claim(
    spec: &Spec,
    options: &Options,
    alone: bool,
    untouched: bool,
) -> Result<Option<(Record, Lock, Option<Lock>)>> {
    let state = folders::state()?;
    let _pool = Lock::wait(&state.join("pool.lock")).await?;
    let (owner, is_borrowed) = (Process::owner(), driver::of(spec.backend).is_borrowed());
    let mut records = Vec::new();
    for record in Record::all(&state) {
        let is_dead = record.is_abandoned() || has(&record, SPENT) || !has_baseline(&record);
        match is_dead.then(|| take(&record, true)).flatten() {
            Some(_last) => discard(&record).await.unwrap_or_else(progress::note),
            None => records.push(record),
        }
    }
    let is_own = |record: &Record| record.life == Life::Owned && record.owner == owner;
    for record in records.iter().filter(|record| record.spec == *spec && !has(record, SPENT)) {
        let serves = if untouched {
            is_own(record) && !has(record, USED)
        } else {
            is_own(record) || record.life == Life::Standing
        };
        match (serves || is_borrowed).then(|| take(record, alone)).flatten() {
            Some(held) => return Ok(Some((record.clone(), held, None))),
            None if is_borrowed => return Ok(None),
            None => {}
        }
    }
    // Each cluster takes most of a gigabyte, so one that is idle makes room.
    if let Some((idle, _last)) =
        records.iter().filter(|record| is_own(record)).find_map(|record| Some((record, take(record, true)?)))
    {
        discard(idle).await?;
    }
    let record = Record::create(&state, spec.clone(), options.time_scale)?;
    let starting = Lock::wait(&record.folder.join("prepare.lock")).await?;
    Ok(take(&record, alone).map(|held| (record, held, Some(starting))))
}

async fn start(record: &Record, options: &Options, program: &Path) -> Result<Cluster> {
    let driver = driver::of(record.spec.backend);
    let work = async {
        driver.start(record, options, program).await?;
        let cluster = Cluster::connect(record, options).await?;
        if !driver.is_borrowed() {
            let _stage = progress::stage("waiting for the node");
            health::until(record, "the node to take pods", || health::runs_pods(&cluster.api)).await?;
        }
        reset::note_baseline(&cluster).await?;
        Ok(cluster)
    };
    tokio::select! {
        failure = health::failure(record) => Err(failure),
        started = work => started.map_err(|error| driver.failure(record).unwrap_or(error)),
    }
}

async fn refresh(record: &Record, options: &Options, alone: bool) -> Result<Cluster> {
    let driver = driver::of(record.spec.backend);
    if !has_baseline(record) || has(record, SPENT) {
        return Err(crate::Error::setup("it did not become ready"));
    }
    driver.failure(record).map_or(Ok(()), Err)?;
    let cluster = Cluster::connect(record, options).await?;
    if driver.is_borrowed() {
        return Ok(cluster);
    }
    if has(record, if alone { LITTERED } else { DISTURBED }) {
        let _stage = progress::stage(format!("resetting {}", record.name));
        reset::reset(&cluster).await?;
        let _ = [LITTERED, DISTURBED].map(|marker| fs::remove_file(record.folder.join(marker)));
    }
    health::runs_pods(&cluster.api).await?;
    Ok(cluster)
}

/// Starts a cluster that serves any run until `cluster down`.
pub(super) async fn raise(options: &Options, program: &Path) -> Result<Record> {
    let needs = Needs { shape: Shape { fresh: true, ..Shape::default() }, alone: true };
    let lease = lease(&Options { keep: false, ..options.clone() }, &needs, program).await?;
    let record = Record { life: Life::Standing, ..lease.cluster.record.clone() };
    let _ = [LITTERED, DISTURBED, SPENT].map(|marker| fs::remove_file(record.folder.join(marker)));
    record.save().map(|()| record)
}

/// Ends a cluster and forgets it.
pub(super) async fn discard(record: &Record) -> Result<()> {
    driver::of(record.spec.backend).stop(record).await?;
    match fs::remove_dir_all(&record.folder) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).doing(format!("remove {}", record.name))
        }
        _ => Ok(()),
    }
}

/// Waits until the cluster's owner has ended, and then ends the cluster unless it is to stay.
pub(super) async fn reap(record: &Record) -> Result<()> {
    let current = || Record::read(&record.folder).filter(|record| record.life == Life::Owned);
    while record.owner.is_alive() && current().is_some() {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    let _pool = Lock::wait(&folders::state()?.join("pool.lock")).await?;
    if let Some(record) = current() { discard(&record).await } else { Ok(()) }
}

/// Ends the clusters that this process owns and does not keep, and waits until they are gone.
pub(crate) async fn shut_down() {
    let records = folders::state().map(|state| Record::all(&state)).unwrap_or_default();
    let own = records.iter().filter(|record| record.life == Life::Owned && record.owner == Process::this());
    // Other processes share the record of a borrowed cluster, and the last of them leaves it to the next run.
    let own = own.filter(|record| !driver::of(record.spec.backend).is_borrowed() || !is_in_use(record));
    futures::future::join_all(own.map(async |record| discard(record).await.unwrap_or_else(progress::note))).await;
}
