//! A cluster that does what a case says, behind watches that lag and expire, and a probe that is slow and fails.

use super::cases::Case;
use crate::{
    Error, Result,
    api::{ApiError, ApiResult},
    expr::Kind,
    observe::store::{Events, Listed, Store},
    wait,
};
use futures::{StreamExt, stream};
use kube::api::WatchEvent;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::time::{Instant, sleep, sleep_until};

pub(super) const PROBE: &str = "p";
/// How often something changes that is not watched, as leases do.
const IDLE_REVISION_EVERY: u64 = 1000;

/// One revision of the store.
struct Revision {
    at: u64,
    /// When a watch delivers it.
    delivered: u64,
    source: &'static str,
    object: Value,
    is_deleted: bool,
}

struct Shared {
    case: Case,
    began: Instant,
    /// Revision N is at index N - 1.
    revisions: Vec<Revision>,
    /// When open watches expire, if they do, and whether the revisions before can no longer be read.
    expiry: Option<(u64, bool)>,
    /// The most that a sample takes.
    slowness: u64,
    random: Mutex<StdRng>,
}

#[derive(Clone)]
pub(super) struct Cluster(Arc<Shared>);

#[derive(Clone)]
struct Watched(Cluster, &'static str);

fn revisions(case: &Case, random: &mut StdRng) -> Vec<Revision> {
    let mut writes: Vec<_> = case.writes.iter().map(|write| (write.at, Some(write))).collect();
    writes.extend((0..100).map(|count| (count * IDLE_REVISION_EVERY, None)));
    writes.sort_by_key(|(at, _)| *at);
    // Each watch has a usual lag, and one change in twenty is up to 3 s late, holding up those behind it.
    let mut lags = BTreeMap::new();
    let mut revisions = Vec::new();
    for (at, write) in writes {
        let source = write.map_or("", |write| write.source);
        let (usual, delivered) =
            lags.entry(source).or_insert_with(|| ([20, 20, 100, 500][random.random_range(0..4)], 0));
        let most = if at > 0 && random.random_bool(0.05) { 3000 } else { *usual };
        *delivered = (at + random.random_range(0..most)).max(*delivered);
        let (name, content) = write.map_or(("", None), |write| (&*write.name, write.content.clone()));
        let (is_deleted, mut object) = (content.is_none(), content.unwrap_or(json!({})));
        object["metadata"] = json!({"name": name, "uid": name, "resourceVersion": (revisions.len() + 1).to_string()});
        revisions.push(Revision { at, delivered: *delivered, source, object, is_deleted });
    }
    revisions
}

impl Cluster {
    pub(super) fn start(case: &Case) -> Self {
        let mut random = StdRng::seed_from_u64(!case.seed);
        Self(Arc::new(Shared {
            case: case.clone(),
            began: Instant::now(),
            revisions: revisions(case, &mut random),
            expiry: random.random_bool(0.2).then(|| (random.random_range(2000..20_000), random.random_bool(0.01))),
            slowness: [20, 20, 200, 800][random.random_range(0..4)],
            random: random.into(),
        }))
    }

    pub(super) fn store(&self, source: &'static str) -> impl Store {
        Watched(self.clone(), source)
    }

    /// The cluster's own time, which leaves out its stall.
    fn now(&self) -> u64 {
        let elapsed = self.0.began.elapsed().as_millis() as u64;
        elapsed - self.0.case.stall.as_ref().map_or(0, |stall| elapsed.saturating_sub(stall.at).min(stall.length))
    }

    /// Returns when the cluster has run up to a moment of its own time.
    pub(super) async fn reach(&self, at: u64) {
        let stalled = self.0.case.stall.as_ref().filter(|stall| stall.at < at).map_or(0, |stall| stall.length);
        sleep_until(self.0.began + Duration::from_millis(at + stalled)).await;
    }

    async fn work_for(&self, most: u64) {
        let length = self.0.random.lock().unwrap().random_range(1..most);
        self.reach(self.now() + length).await;
    }

    /// One way of a request to the API server.
    pub(super) async fn answer(&self) {
        self.work_for(15).await;
    }

    /// Lets time pass with no task running, if the case has that. It never returns.
    pub(super) async fn stall_the_machine(&self) {
        if let Some(stall) = self.0.case.stall.as_ref().filter(|stall| stall.of_machine) {
            sleep(Duration::from_millis(stall.at)).await;
            tokio::time::advance(Duration::from_millis(stall.length)).await;
        }
        std::future::pending().await
    }

    fn revision(&self) -> usize {
        self.0.revisions.partition_point(|revision| revision.at <= self.now())
    }

    fn objects(&self, source: &str, revision: usize) -> Vec<Value> {
        let ours = self.0.revisions[..revision].iter().filter(|one| one.source == source);
        let latest: BTreeMap<_, _> = ours.map(|one| (one.object["metadata"]["name"].as_str(), one)).collect();
        latest.into_values().filter(|one| !one.is_deleted).map(|one| one.object.clone()).collect()
    }

    pub(super) async fn sample(self) -> Result<Value> {
        let read = async {
            self.work_for(self.0.slowness / 2).await;
            let (is_answered, value) =
                (!self.0.case.blackout.contains(&self.now()), self.objects(PROBE, self.revision()));
            self.work_for(self.0.slowness / 2).await;
            is_answered.then(|| json!({"v": value[0]["v"]}))
        };
        wait::timeout(Duration::from_secs(5), read).await.flatten().ok_or_else(|| Error::setup("no answer"))
    }
}

fn gone() -> ApiError {
    ApiError::Refused { code: 410, message: "too old".into() }
}

impl Store for Watched {
    fn is_single(&self) -> bool {
        self.0.0.case.names.contains(&(self.1, Kind::Object))
    }

    async fn list(&self, revision: Option<u64>) -> ApiResult<Listed> {
        let Self(cluster, source) = self;
        cluster.answer().await;
        if revision.is_some() && cluster.0.expiry.is_some_and(|(_, is_compacted)| is_compacted) {
            return Err(gone());
        }
        let revision = revision.map_or(cluster.revision(), |revision| revision as usize);
        cluster.answer().await;
        Ok((cluster.objects(source, revision), revision.to_string()))
    }

    async fn metadata(&self, _only_first: bool) -> ApiResult<Listed> {
        self.list(None).await
    }

    async fn watch(&self, version: &str, seconds: u32) -> ApiResult<Events> {
        let Self(cluster, source) = self.clone();
        cluster.answer().await;
        let (now, ends) = (cluster.now(), cluster.now() + 1000 * u64::from(seconds));
        let expiry = cluster.0.expiry.map(|(at, _)| at).filter(|at| (now..ends).contains(at));
        let later = cluster.0.revisions[version.parse().unwrap()..].iter().filter(|one| one.source == source);
        let sent = later.filter(|one| expiry.map_or(one.at <= ends, |expiry| one.delivered < expiry)).map(|one| {
            let event = if one.is_deleted { WatchEvent::Deleted } else { WatchEvent::Modified };
            (one.delivered, Some(Ok(event(one.object.clone()))))
        });
        let all: Vec<_> = sent.chain([expiry.map_or((ends, None), |at| (at, Some(Err(gone()))))]).collect();
        let deliver = move |(at, event)| {
            let cluster = cluster.clone();
            async move {
                cluster.reach(at).await;
                event
            }
        };
        Ok(stream::iter(all).filter_map(deliver).boxed())
    }
}
