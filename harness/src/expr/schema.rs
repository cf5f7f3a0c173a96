//! The cluster's OpenAPI schemas for what a scenario observes.

use crate::api::{items, text_at};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};

/// One schema, and the document that its references point into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schema<'a> {
    pub node: &'a Value,
    pub document: &'a Value,
}

impl<'a> Schema<'a> {
    /// The schema `node` of the same document, with references followed.
    pub(super) fn to(self, mut node: &'a Value) -> Self {
        for _ in 0..8 {
            let reference = node["$ref"].as_str().or(node["allOf"][0]["$ref"].as_str());
            let Some(target) = reference.and_then(|to| self.document.pointer(to.trim_start_matches('#'))) else {
                break;
            };
            node = target;
        }
        Self { node, ..self }
    }
}

/// By observed name: an OpenAPI document of version 2 or 3, and where in it the kind is described.
#[derive(Default)]
pub(crate) struct Schemas(BTreeMap<String, (Arc<Value>, String)>);

impl Schemas {
    /// Looks for a kind in `document`, and gives whether it is there.
    pub(crate) fn add(&mut self, name: &str, api_version: &str, kind: &str, document: &Arc<Value>) -> bool {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_it = |one: &Value| text_at(one, "/group") == group && one["version"] == version && one["kind"] == kind;
        let found = ["/components/schemas", "/definitions"].into_iter().find_map(|table| {
            let mut schemas = document.pointer(table)?.as_object()?.iter();
            let found = schemas.find(|(_, schema)| items(&schema["x-kubernetes-group-version-kind"]).iter().any(is_it));
            Some(format!("{table}/{}", found?.0))
        });
        found.map(|pointer| self.0.insert(name.into(), (document.clone(), pointer))).is_some()
    }

    pub(super) fn of(&self, name: &str) -> Option<Schema<'_>> {
        let (document, pointer) = self.0.get(name)?;
        Some(Schema { node: document.pointer(pointer)?, document })
    }
}
