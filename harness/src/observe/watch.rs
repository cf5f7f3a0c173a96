//! Follows one selection of objects without losing a version.
//!
//! kube's `watcher` lists again silently when a watch expires. Here a loss is repaired from the API server's own
//! history where it can be, and is otherwise written down.
//!
//! A read is a list. It counts once the watch is past the list's version, or has been through the state that the list
//! saw. The second is provisional: an object may have come and gone, with both events still on their way. If they
//! arrive, the read is taken back.

use super::{Recorder, store::Store};
use crate::{
    api::{ApiError, ApiResult, text_at},
    history::{Event, Time},
    wait,
};
use futures::{FutureExt, StreamExt, future::OptionFuture};
use kube::api::WatchEvent;
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};
use tokio::{sync::watch::Receiver, time::sleep};
use tokio_util::sync::CancellationToken;

/// How many of the cluster's revisions are read one by one to close a gap.
const MAX_REPLAY: u64 = 2000;
const PAUSE: Duration = Duration::from_millis(100);
/// With more objects than this, a read first asks only for the present version, which a busy watch soon passes.
const MANY: usize = 500;
/// How long a watch may be silent while a read waits for it, before another is opened.
const SILENCE: Duration = Duration::from_secs(5);

pub(super) struct Watch<S> {
    recorder: Recorder,
    store: S,
    source: String,
    demand: Receiver<Time>,
    draining: CancellationToken,
    /// By UID.
    objects: HashMap<String, Known>,
    /// The sum of the objects' [`mark`]s.
    fingerprint: u64,
    /// The resource version up to which all is recorded.
    version: String,
    /// When the latest recorded read began.
    read: Option<Time>,
    /// For each provisional read, its list's version and when the read before it began.
    provisional: Vec<(u64, Time)>,
    last_error: Option<ApiError>,
}

/// The last version of an object. It is kept as text, which takes far less memory than a tree.
struct Known {
    mark: u64,
    json: Box<str>,
}

/// A read that is under way.
struct Read {
    began: Time,
    /// The fingerprints that the watch has been through since then.
    states: HashSet<u64>,
    /// Once the list has come: its version, and its fingerprint if it is whole.
    listed: Option<(Option<u64>, Option<u64>)>,
}

fn uid(object: &Value) -> &str {
    text_at(object, "/metadata/uid")
}

fn version(object: &Value) -> &str {
    text_at(object, "/metadata/resourceVersion")
}

fn mark(object: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    (uid(object), version(object)).hash(&mut hasher);
    hasher.finish()
}

impl<S: Store> Watch<S> {
    pub(super) fn new(recorder: &Recorder, source: &str, store: S, draining: CancellationToken) -> Self {
        Self {
            recorder: recorder.clone(),
            store,
            source: source.into(),
            demand: recorder.demand(source),
            draining,
            objects: HashMap::new(),
            fingerprint: 0,
            version: String::new(),
            read: None,
            provisional: Vec::new(),
            last_error: None,
        }
    }

    /// Ends once it has been told to drain, and no read is provisional.
    pub(super) async fn run(mut self) {
        while !self.draining.is_cancelled() || !self.provisional.is_empty() {
            let done = match self.version.is_empty() {
                true => self.list().await,
                false if self.draining.is_cancelled() => self.drain().await,
                false => self.follow().await,
            };
            let done = match done {
                Err(ApiError::Refused { code: 410, .. }) => self.replay().await,
                other => other,
            };
            let done = match done {
                Err(error) if error.is_absent() => self.while_unserved().await,
                other => other,
            };
            match done {
                Ok(()) => self.last_error = None,
                Err(error @ ApiError::Refused { code: 400, .. }) if self.read.is_none() => {
                    self.recorder.problem(&crate::Error::input(format!("observe.{}: {error}", self.source)));
                    return self.draining.cancelled().await;
                }
                Err(error) => {
                    if self.last_error.replace(error.clone()).is_none() {
                        let data = format!("{}: {error}", self.source).into();
                        self.recorder.record(Event::Note { topic: "watch".into(), data });
                    }
                    sleep(PAUSE).await;
                }
            }
        }
    }

    async fn list(&mut self) -> ApiResult<()> {
        let began = self.recorder.now();
        let (objects, version) = self.store.list(None).await?;
        self.become_equal_to(objects);
        self.version = version;
        self.note_read(began);
        Ok(())
    }

    /// Returns once the kind is served again. The watch then goes on from its version, so that nothing is skipped.
    async fn while_unserved(&mut self) -> ApiResult<()> {
        let since = wait::Instant::now();
        loop {
            let began = self.recorder.now();
            match self.store.metadata(true).await {
                Err(error) if error.is_absent() => {}
                // Should the list be served and the watch not, this pause keeps the two from taking turns at full speed.
                other if !self.version.is_empty() => return sleep(PAUSE).map(|()| other.map(drop)).await,
                other => return other.map(drop),
            }
            // A kind goes only after its objects. If some are left, it is either back in a moment or their ends were lost.
            if !self.objects.is_empty() && since.elapsed() > SILENCE {
                self.gap("its kind is no longer served".into());
                self.become_equal_to(Vec::new());
                self.read = None;
            }
            if self.objects.is_empty() && self.read.is_none_or(|read| *self.demand.borrow() > read) {
                self.note_read(began);
            }
            if self.objects.is_empty() && self.draining.is_cancelled() {
                self.provisional.clear();
                return Ok(());
            }
            let is_wanted = |wanted: &Time| *wanted > began;
            let _ = tokio::time::timeout(PAUSE, self.demand.wait_for(is_wanted)).await;
        }
    }

    fn note_read(&mut self, began: Time) {
        self.read = Some(began);
        self.recorder.record(Event::Read { source: self.source.clone(), began });
    }

    fn gap(&mut self, why: String) {
        self.recorder.record(Event::Gap { source: self.source.clone(), why });
        self.version.clear();
        self.provisional.clear();
    }

    /// Moves on to a version. If something changed at it, the reads that claimed to include it are taken back.
    fn reach(&mut self, version: String, is_change: bool) {
        let reached = version.parse::<u64>().unwrap_or(u64::MAX);
        self.provisional.retain(|(listed, _)| *listed > reached || is_change && *listed == reached);
        if let Some(&(_, since)) = self.provisional.first().filter(|_| is_change) {
            self.recorder.record(Event::Late { source: self.source.clone(), since });
            self.read = Some(since);
            self.provisional.clear();
        }
        self.version = version;
    }

    fn become_equal_to(&mut self, objects: Vec<Value>) {
        let present: HashSet<_> = objects.iter().map(uid).collect();
        let gone: Vec<_> = (self.objects.iter().filter(|(uid, _)| !present.contains(uid.as_str())))
            .map(|(_, known)| serde_json::from_str(&known.json).expect("it was written from a value"))
            .collect();
        gone.into_iter().for_each(|object| self.change(object, true));
        for object in objects {
            if self.objects.get(uid(&object)).is_none_or(|known| known.mark != mark(&object)) {
                self.change(object, false);
            }
        }
    }

    fn change(&mut self, mut object: Value, is_deleted: bool) {
        crate::secret::trim(&mut object);
        let before = self.objects.remove(uid(&object));
        self.fingerprint = self.fingerprint.wrapping_sub(before.map_or(0, |known| known.mark));
        if !is_deleted {
            let known = Known { mark: mark(&object), json: object.to_string().into() };
            self.fingerprint = self.fingerprint.wrapping_add(known.mark);
            self.objects.insert(uid(&object).into(), known);
        }
        let source = self.source.clone();
        self.recorder.record(if is_deleted { Event::Delete { source, object } } else { Event::Put { source, object } });
    }

    fn take(&mut self, event: WatchEvent<Value>) -> ApiResult<()> {
        let (object, is_deleted) = match event {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, false),
            WatchEvent::Deleted(object) => (object, true),
            WatchEvent::Error(status) => return Err(kube::Error::Api(status).into()),
            WatchEvent::Bookmark(mark) => {
                self.reach(mark.metadata.resource_version, false);
                return Ok(());
            }
        };
        self.reach(version(&object).into(), true);
        self.change(object, is_deleted);
        Ok(())
    }

    /// Records a watch until it ends, and serves the demands for reads meanwhile.
    async fn follow(&mut self) -> ApiResult<()> {
        let store = self.store.clone();
        let mut events = store.watch(&self.version, 240).await?;
        let list = |only_first: bool| store.metadata(only_first).map(move |listed| (listed, only_first)).boxed();
        let (mut read, mut listing) = (None::<Read>, None);
        loop {
            let (last_read, listed) = (self.read.unwrap_or_default(), read.as_ref().and_then(|read| read.listed));
            let is_idle = listing.is_none();
            tokio::select! {
                biased;
                () = self.draining.cancelled() => return Ok(()),
                _ = self.demand.wait_for(|wanted| *wanted > last_read).map(drop), if read.is_none() => {
                    read = Some(Read { began: self.recorder.now(), states: [self.fingerprint].into(), listed: None });
                    listing = Some(list(self.objects.len() > MANY));
                }
                Some((listed, only_first)) = OptionFuture::from(listing.as_mut()) => {
                    let (objects, version) = listed?;
                    let fingerprint = (!only_first).then(|| objects.iter().map(mark).fold(0, u64::wrapping_add));
                    read.iter_mut().for_each(|read| read.listed = Some((version.parse().ok(), fingerprint)));
                    listing = None;
                }
                event = events.next() => {
                    let Some(event) = event else { return Ok(()) };
                    self.take(event?)?;
                    read.iter_mut().for_each(|read| _ = read.states.insert(self.fingerprint));
                }
                () = sleep(PAUSE), if is_idle && matches!(listed, Some((_, None))) => listing = Some(list(false)),
                () = sleep(SILENCE), if is_idle && listed.is_some() => return Ok(()),
            }
            if let Some(done) = read.take_if(|read| self.has_caught_up_with(read)) {
                listing = None;
                self.finish(&done);
            }
        }
    }

    fn is_past(&self, version: Option<u64>) -> bool {
        version.zip(self.version.parse::<u64>().ok()).is_some_and(|(listed, own)| own >= listed)
    }

    fn has_caught_up_with(&self, read: &Read) -> bool {
        let Some((version, fingerprint)) = read.listed else { return false };
        self.is_past(version) || fingerprint.is_some_and(|fingerprint| read.states.contains(&fingerprint))
    }

    fn finish(&mut self, read: &Read) {
        // Nothing can have come and gone under a name that one object has had all along.
        let is_sure = self.store.is_single() && !self.objects.is_empty();
        if let Some((Some(version), _)) = read.listed.filter(|(version, _)| !is_sure && !self.is_past(*version)) {
            self.provisional.push((version, self.read.unwrap_or_default()));
        }
        self.note_read(read.began);
    }

    /// Takes what is on its way, from a watch that the server itself ends. That end comes after all that it had to send.
    async fn drain(&mut self) -> ApiResult<()> {
        let mut events = self.store.watch(&self.version, 1).await?;
        while !self.provisional.is_empty()
            && let Some(event) = events.next().await
        {
            self.take(event?)?;
        }
        self.provisional.clear();
        Ok(())
    }

    /// After an expired watch, as when the API server has restarted: reads each revision since from the store.
    async fn replay(&mut self) -> ApiResult<()> {
        let (_, latest) = self.store.metadata(true).await?;
        let why = match (self.version.parse::<u64>(), latest.parse::<u64>()) {
            (Ok(last), Ok(latest)) if latest.saturating_sub(last) <= MAX_REPLAY => {
                match self.replay_up_to(last, latest).await {
                    Err(ApiError::Refused { code: 400 | 410 | 422, message }) => message,
                    other => return other,
                }
            }
            _ => "the watch expired".into(),
        };
        self.gap(why);
        Ok(())
    }

    async fn replay_up_to(&mut self, last: u64, latest: u64) -> ApiResult<()> {
        for revision in last + 1..=latest {
            let (objects, _) = self.store.list(Some(revision)).await?;
            let is_change = objects.iter().map(mark).fold(0, u64::wrapping_add) != self.fingerprint;
            self.reach(revision.to_string(), is_change);
            self.become_equal_to(objects);
        }
        sleep(PAUSE).await;
        Ok(())
    }
}
