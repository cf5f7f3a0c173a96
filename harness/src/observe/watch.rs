//! Follows one selection of objects without losing a version.
//!
//! kube's `watcher` lists again silently when a watch expires. Here a loss is repaired from the API server's own
//! history where it can be, and is otherwise written down.

use super::Recorder;
use crate::{
    Context,
    api::{Api, ApiError, ApiResult, query, text_at},
    history::{Event, Time},
    scenario::Selection,
};
use futures::{FutureExt, StreamExt, future::OptionFuture};
use kube::api::WatchEvent;
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};
use tokio::sync::watch::Receiver;

/// How many of the cluster's revisions are read one by one to close a gap.
const MAX_REPLAY: u64 = 2000;
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Watch {
    recorder: Recorder,
    api: Api,
    source: String,
    selection: Selection,
    /// By UID.
    objects: HashMap<String, Known>,
    /// The sum of the objects' [`mark`]s.
    fingerprint: u64,
    /// The resource version up to which all is recorded.
    version: String,
    /// When the latest recorded read began.
    read: Option<Time>,
    last_error: Option<ApiError>,
}

/// The last version of an object. It is kept as text, which takes far less memory than a tree.
struct Known {
    mark: u64,
    json: Box<str>,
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

impl Watch {
    pub(super) fn new(recorder: &Recorder, context: &Context, source: &str, selection: &Selection) -> Self {
        Self {
            recorder: recorder.clone(),
            api: context.api.clone(),
            source: source.into(),
            selection: selection.clone(),
            objects: HashMap::new(),
            fingerprint: 0,
            version: String::new(),
            read: None,
            last_error: None,
        }
    }

    pub(super) async fn run(mut self, mut demand: Receiver<Time>) {
        loop {
            let done =
                if self.version.is_empty() { self.list(&mut demand).await } else { self.follow(&mut demand).await };
            let done = match done {
                Err(ApiError::Refused { code: 410, .. }) => self.replay().await,
                other => other,
            };
            match done {
                Ok(()) => self.last_error = None,
                Err(error) if error.is_absent() => self.version.clear(),
                Err(error @ ApiError::Refused { code: 400, .. }) if self.read.is_none() => {
                    return self.recorder.problem(&crate::Error::input(format!("observe.{}: {error}", self.source)));
                }
                Err(error) => {
                    if self.last_error.replace(error.clone()).is_none() {
                        self.recorder.record(Event::Note {
                            topic: "watch".into(),
                            data: format!("{}: {error}", self.source).into(),
                        });
                    }
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
    }

    /// Lists afresh. A kind that is not served has no objects, and is asked about again after a pause.
    async fn list(&mut self, demand: &mut Receiver<Time>) -> ApiResult<()> {
        let began = self.recorder.now();
        let (objects, version) = match self.api.list_at(&self.selection).await {
            Err(error) if error.is_absent() => Default::default(),
            other => other?,
        };
        self.become_equal_to(objects);
        self.version = version;
        if !self.version.is_empty() || self.read.is_none_or(|read| *demand.borrow() > read) {
            self.note_read(began);
        }
        if self.version.is_empty() {
            let _ = tokio::time::timeout(PAUSE, demand.wait_for(|wanted| *wanted > began)).await;
        }
        Ok(())
    }

    fn note_read(&mut self, began: Time) {
        self.read = Some(began);
        self.recorder.record(Event::Read { source: self.source.clone(), began });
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

    fn change(&mut self, object: Value, is_deleted: bool) {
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

    /// Records a watch until it ends, and serves the demands for reads meanwhile.
    ///
    /// A read is a list. It counts once the watch has been through the state that the list saw, or past its version.
    async fn follow(&mut self, demand: &mut Receiver<Time>) -> ApiResult<()> {
        let path = format!("{}?{}", self.api.collection(&self.selection).await?, query(&self.selection));
        let watch =
            format!("{path}&watch=true&allowWatchBookmarks=true&timeoutSeconds=240&resourceVersion={}", self.version);
        let request =
            http::Request::get(watch).body(Vec::new()).map_err(|error| ApiError::Unanswered(error.to_string()))?;
        let api = self.api.clone();
        let mut events = api.client().request_events::<Value>(request).await?.boxed();
        let (mut listing, mut listed, mut began, mut states) = (None, None::<(u64, String)>, 0, HashSet::new());
        loop {
            let (read, is_reading) = (self.read.unwrap_or_default(), listing.is_some() || listed.is_some());
            tokio::select! {
                event = events.next() => {
                    let (object, is_deleted) = match event.transpose()? {
                        None => return Ok(()),
                        Some(WatchEvent::Added(object) | WatchEvent::Modified(object)) => (object, false),
                        Some(WatchEvent::Deleted(object)) => (object, true),
                        Some(WatchEvent::Error(status)) => return Err(kube::Error::Api(status).into()),
                        Some(WatchEvent::Bookmark(mark)) => {
                            self.version = mark.metadata.resource_version;
                            continue;
                        }
                    };
                    self.version = version(&object).into();
                    self.change(object, is_deleted);
                    states.extend(is_reading.then_some(self.fingerprint));
                }
                _ = demand.wait_for(|wanted| *wanted > read).map(drop), if !is_reading => {
                    (began, states) = (self.recorder.now(), HashSet::from([self.fingerprint]));
                    listing = Some(api.metadata(&path).boxed());
                }
                Some(list) = OptionFuture::from(listing.as_mut()) => {
                    let (objects, version) = list?;
                    (listing, listed) = (None, Some((objects.iter().map(mark).fold(0, u64::wrapping_add), version)));
                }
                // The watch has stalled, and another will take up where it stopped.
                () = tokio::time::sleep(Duration::from_secs(5)), if listed.is_some() => return Ok(()),
            }
            let is_past = |version: &str| matches!((self.version.parse::<u64>(), version.parse()), (Ok(own), Ok(theirs)) if own >= theirs);
            if listed.take_if(|(fingerprint, version)| states.contains(fingerprint) || is_past(version)).is_some() {
                self.note_read(began);
            }
        }
    }

    /// After an expired watch, as when the API server has restarted: reads each revision since from the store.
    async fn replay(&mut self) -> ApiResult<()> {
        let (_, latest) = self.api.list_at(&self.selection).await?;
        let why = match (self.version.parse::<u64>(), latest.parse::<u64>()) {
            (Ok(last), Ok(latest)) if latest.saturating_sub(last) <= MAX_REPLAY => {
                match self.replay_up_to(last, latest).await {
                    Err(ApiError::Refused { code: 400 | 410 | 422, message }) => message,
                    other => return other,
                }
            }
            _ => "the watch expired".into(),
        };
        self.recorder.record(Event::Gap { source: self.source.clone(), why });
        self.version.clear();
        Ok(())
    }

    async fn replay_up_to(&mut self, last: u64, latest: u64) -> ApiResult<()> {
        for revision in last + 1..=latest {
            let exactly = format!("resourceVersion={revision}&resourceVersionMatch=Exact");
            let (objects, _) = self.api.list_with(&self.selection, &exactly).await?;
            self.become_equal_to(objects);
            self.version = revision.to_string();
        }
        tokio::time::sleep(PAUSE).await;
        Ok(())
    }
}
