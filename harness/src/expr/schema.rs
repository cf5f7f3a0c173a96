//! The cluster's OpenAPI schemas for what a scenario observes.

use super::{Flaw, quantity::RESOURCE_LISTS};
use crate::{
    api::{items, text_at},
    file::escape,
};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};

/// Where OpenAPI 3 and 2 keep their schemas.
const TABLES: [&str; 2] = ["/components/schemas", "/definitions"];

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

    /// Whether it is Kubernetes' own quantity, or what controller-gen makes of one in a CRD.
    fn is_quantity(self) -> bool {
        let own = |table| self.document.pointer(&format!("{table}/io.k8s.apimachinery.pkg.api.resource.Quantity"));
        TABLES.into_iter().filter_map(own).any(|quantity| std::ptr::eq(quantity, self.node))
            || text_at(self.node, "/pattern").contains("[KMGTPE]i")
    }

    /// Adds the pointers of the quantities in `partial`, which is at `pointer`. Fails on a key that is not in the schema.
    fn inspect(self, pointer: &str, partial: &Value, quantities: &mut Vec<String>) -> Result<(), (String, Flaw)> {
        match partial {
            Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                self.to(&self.node["items"]).inspect(&format!("{pointer}/{index}"), item, quantities)
            }),
            Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
                let known = self.node["properties"].as_object();
                let node = match known.and_then(|known| known.get(key)) {
                    Some(node) => node,
                    None if let Some(known) = known
                        && self.node["x-kubernetes-preserve-unknown-fields"] != true =>
                    {
                        let message = format!("the cluster's schema has no field `{key}` there");
                        return Err((key.clone(), Flaw::unknown(message, key, known.keys().map(String::as_str))));
                    }
                    None => &self.node["additionalProperties"],
                };
                self.to(node).inspect(&format!("{pointer}/{}", escape(key)), field, quantities)
            }),
            _ => {
                let is_resource = pointer.rsplit('/').nth(1).is_some_and(|list| RESOURCE_LISTS.contains(&list));
                quantities.extend((is_resource || self.is_quantity()).then(|| pointer.into()));
                Ok(())
            }
        }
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
        let found = TABLES.into_iter().find_map(|table| {
            let mut schemas = document.pointer(table)?.as_object()?.iter();
            let found = schemas.find(|(_, schema)| items(&schema["x-kubernetes-group-version-kind"]).iter().any(is_it));
            Some(format!("{table}/{}", found?.0))
        });
        found.map(|pointer| self.0.insert(name.into(), (document.clone(), pointer))).is_some()
    }

    /// Gives the JSON pointers of a partial object's quantities, or else a key that the schema of `name` does not have.
    pub(crate) fn inspect(&self, name: &str, partial: &Value) -> Result<Vec<String>, (String, Flaw)> {
        let (schema, mut quantities) =
            (self.of(name).unwrap_or(Schema { node: &Value::Null, document: &Value::Null }), Vec::new());
        schema.inspect("", partial, &mut quantities).map(|()| quantities)
    }

    pub(super) fn of(&self, name: &str) -> Option<Schema<'_>> {
        let (document, pointer) = self.0.get(name)?;
        Some(Schema { node: document.pointer(pointer)?, document })
    }
}
