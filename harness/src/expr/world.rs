//! The present value of every name.

use super::{
    Kind, Scope,
    value::{self, Boxed},
};
use crate::api::text_at;
use cel::{
    common::{types::CelNull, value::CowVal},
    context::VariableResolver,
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

/// Objects in order, with the CEL list of them once it has been asked for.
#[derive(Clone, Default)]
pub(super) struct Objects {
    by_key: BTreeMap<String, Boxed>,
    list: OnceLock<Boxed>,
    /// Changes are numbered from 1. These hold the latest of each key, deleted ones too, both ways round.
    latest: HashMap<String, u64>,
    by_change: BTreeMap<u64, String>,
}

impl Objects {
    /// Stores or removes an object, and gives what was there.
    fn change(&mut self, key: String, object: Option<Boxed>) -> Option<Boxed> {
        self.list.take();
        let number = self.changes() + 1;
        if let Some(earlier) = self.latest.insert(key.clone(), number) {
            self.by_change.remove(&earlier);
        }
        self.by_change.insert(number, key.clone());
        match object {
            Some(object) => self.by_key.insert(key, object),
            None => self.by_key.remove(&key),
        }
    }

    /// How many changes there have been.
    pub(super) fn changes(&self) -> u64 {
        self.by_change.last_key_value().map_or(0, |(number, _)| *number)
    }

    /// The keys that changed after the first `changes`, each with its object if it still has one.
    pub(super) fn changed_after(&self, changes: u64) -> impl Iterator<Item = (&str, Option<&Boxed>)> {
        self.by_change.range(changes + 1..).map(|(_, key)| (key.as_str(), self.by_key.get(key)))
    }

    fn list(&self) -> &Boxed {
        self.list.get_or_init(|| value::list(self.by_key.values().map(|object| object.clone_as_boxed())))
    }
}

#[derive(Clone)]
struct Source {
    kind: Kind,
    /// Why its value is not known, if it is not.
    unread: Option<String>,
    present: Objects,
    seen: Objects,
    /// An object's earlier version, or the value of a probe or of a remembered name.
    other: Option<Boxed>,
}

/// The values of all sources and remembered names.
#[derive(Clone, Default)]
pub(crate) struct World {
    sources: HashMap<String, Source>,
    id: u64,
}

fn key(object: &Value) -> String {
    format!("{} {}", text_at(object, "/metadata/namespace"), text_at(object, "/metadata/name"))
}

impl World {
    pub(crate) fn new(scope: &Scope) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        let mut world = Self { sources: HashMap::new(), id: MADE.fetch_add(1, Ordering::Relaxed) };
        scope.names.iter().for_each(|(name, kind)| world.add(name, *kind));
        world
    }

    /// Adds a name, which has no value yet.
    pub(crate) fn add(&mut self, name: &str, kind: Kind) {
        let (unread, present, seen) = (Some("has no value yet".into()), Objects::default(), Objects::default());
        self.sources.insert(name.into(), Source { kind, unread, present, seen, other: None });
    }

    /// Tells this world from any other.
    pub(super) fn id(&self) -> u64 {
        self.id
    }

    /// The source of a bound name, if its value is known, and the function that the name applies to it.
    fn bound<'a>(&self, bound: &'a str) -> Option<(&Source, &'a str)> {
        let (name, function) = bound.strip_prefix('$').map(|rest| rest.split_once(' ').unwrap_or((rest, "")))?;
        self.sources.get(name).filter(|source| source.unread.is_none()).map(|source| (source, function))
    }

    /// What a bound name stands for, if that is a watched list whose value is known.
    pub(super) fn objects(&self, bound: &str) -> Option<&Objects> {
        match self.bound(bound).filter(|(source, _)| source.kind == Kind::List)? {
            (source, "") => Some(&source.present),
            (source, "seen") => Some(&source.seen),
            _ => None,
        }
    }

    /// Takes in a version of a watched object: its last, if it `is_deleted`. Gives whether the object is new.
    pub(crate) fn change(&mut self, name: &str, object: &Value, is_deleted: bool) -> bool {
        let Some(source) = self.sources.get_mut(name) else { return false };
        let (key, value) = (key(object), value::from_json(object));
        if source.kind == Kind::List {
            let uid = text_at(object, "/metadata/uid");
            source.seen.change(format!("{key} {uid}"), Some(value.clone_as_boxed()));
        }
        let before = source.present.change(key, (!is_deleted).then_some(value));
        let is_new = before.is_none();
        if source.kind == Kind::Object {
            source.other = before;
        }
        is_new
    }

    /// Sets a probe's or a remembered name's value.
    pub(crate) fn set(&mut self, name: &str, value: &Value) {
        if let Some(source) = self.sources.get_mut(name) {
            (source.other, source.unread) = (Some(value::from_json(value)), None);
        }
    }

    /// Says why a name's value is not known, or that it now is.
    pub(crate) fn set_unread(&mut self, name: &str, why: Option<String>) {
        if let Some(source) = self.sources.get_mut(name) {
            source.unread = why;
        }
    }

    pub(crate) fn is_read(&self, name: &str) -> bool {
        self.sources.get(name).is_some_and(|source| source.unread.is_none())
    }

    /// Whether no object has ever come from this watch.
    pub(crate) fn has_held_nothing(&self, name: &str) -> bool {
        self.sources.get(name).is_some_and(|source| {
            source.present.by_key.is_empty() && source.seen.by_key.is_empty() && source.other.is_none()
        })
    }

    /// Whether this is a watched list that has ever held an object.
    pub(super) fn has_listed_any(&self, name: &str) -> bool {
        self.sources.get(name).is_some_and(|source| !source.seen.by_key.is_empty())
    }

    /// How many objects a watch holds.
    pub(crate) fn count(&self, name: &str) -> usize {
        self.sources.get(name).map_or(0, |source| source.present.by_key.len())
    }

    pub(crate) fn why_unread(&self, name: &str) -> String {
        format!(
            "`{name}` {}",
            self.sources.get(name).and_then(|source| source.unread.as_deref()).unwrap_or("has no value")
        )
    }

    pub(super) fn is_absent(&self, name: &str) -> bool {
        self.sources.get(name).is_some_and(|source| source.kind == Kind::Object && source.present.by_key.is_empty())
    }
}

impl VariableResolver for World {
    fn resolve<'b>(&'b self, bound: &str) -> Option<CowVal<'b, 'b>> {
        let (source, function) = self.bound(bound)?;
        let found = match (source.kind, function) {
            (Kind::List, _) => Some(self.objects(bound)?.list()),
            (Kind::Object, "") => source.present.by_key.values().next(),
            (_, "" | "previous") => source.other.as_ref(),
            _ => return None,
        };
        Some(CowVal::Borrowed(found.map_or(&CelNull, Box::as_ref)))
    }
}
