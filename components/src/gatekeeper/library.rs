//! The templates, constraints and configuration that one pod has loaded, and what they say about an object.

use super::{Defect, status};
use crate::shared::{Client, Defects, Rego, Resource, Wake, Watch, items, name_of, namespace_of, selector, text_at};
use anyhow::Result;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

pub(super) const TEMPLATES: Resource =
    Resource::new("templates.gatekeeper.sh/v1", "ConstraintTemplate", "constrainttemplates");
const CONFIGS: Resource = Resource::new("config.gatekeeper.sh/v1alpha1", "Config", "configs");

pub(super) struct Constraint {
    pub resource: Resource,
    pub object: Value,
    pub action: String,
    rego: Arc<Rego>,
}

/// What is loaded at one moment.
#[derive(Default)]
pub(super) struct Library {
    pub constraints: Vec<Constraint>,
    config: Value,
    /// Every rule is evaluated with the inventory in scope, so none yields anything while it is missing.
    has_inventory: bool,
}

/// The latest library.
pub(super) type Latest = Arc<Mutex<Arc<Library>>>;

pub(super) fn latest(latest: &Latest) -> Arc<Library> {
    latest.lock().expect("no holder panics").clone()
}

fn covers(patterns: &Value, name: &str) -> bool {
    let matches =
        |pattern: &str| pattern == name || pattern.strip_suffix('*').is_some_and(|start| name.starts_with(start));
    items(patterns).iter().filter_map(Value::as_str).any(matches)
}

impl Constraint {
    fn matches(&self, object: &Value, namespace: &Value) -> bool {
        let (wanted, home) = (&self.object["spec"]["match"], namespace_of(object));
        let group = text_at(object, "/apiVersion").rsplit_once('/').map_or("", |(group, _)| group);
        let is_of =
            |kinds: &Value| covers(&kinds["apiGroups"], group) && covers(&kinds["kinds"], text_at(object, "/kind"));
        (wanted["kinds"].is_null() || items(&wanted["kinds"]).iter().any(is_of))
            && (home.is_empty() || wanted["namespaces"].is_null() || covers(&wanted["namespaces"], home))
            && !covers(&wanted["excludedNamespaces"], home)
            && selector::matches(&wanted["labelSelector"], object)
            && (home.is_empty() || selector::matches(&wanted["namespaceSelector"], namespace))
    }
}

impl Library {
    /// Whether the Config keeps `process` out of a namespace.
    pub(super) fn excludes(&self, process: &str, namespace: &str) -> bool {
        let applies =
            |entry: &Value| covers(&entry["processes"], process) && covers(&entry["excludedNamespaces"], namespace);
        items(&self.config["spec"]["match"]).iter().any(applies)
    }

    /// Each violation by `object`: the index of its constraint, and its message.
    pub(super) fn review(&self, object: &Value, namespace: &Value) -> Result<Vec<(usize, String)>> {
        let mut found = Vec::new();
        let matching =
            self.constraints.iter().enumerate().filter(|(_, one)| self.has_inventory && one.matches(object, namespace));
        for (index, constraint) in matching {
            let review = json!({"object": object, "name": name_of(object), "namespace": namespace_of(object)});
            let input = json!({"review": review, "parameters": constraint.object["spec"]["parameters"]});
            found.extend(constraint.rego.violations(&input)?.into_iter().map(|message| (index, message)));
        }
        Ok(found)
    }
}

/// Keeps a library up to date, and says in each template's and constraint's status what this pod has loaded.
pub(super) struct Loader {
    pub client: Client,
    pub defects: Defects<Defect>,
    /// `audit` or `webhook`.
    pub operation: &'static str,
    pub latest: Latest,
}

impl Loader {
    pub(super) async fn run(&self, loaded: impl Fn()) -> Result<()> {
        let (wake, mut watches) = (Wake::default(), BTreeMap::new());
        let _watches =
            [wake.on(&self.client, &TEMPLATES, ""), wake.on(&self.client, &CONFIGS, self.client.namespace())];
        loop {
            wake.after(self.load(&wake, &mut watches).await.map(|()| loaded())).await;
        }
    }

    async fn load(&self, wake: &Wake, watches: &mut BTreeMap<Resource, Watch>) -> Result<()> {
        let (client, before) = (&self.client, latest(&self.latest));
        let config = client.get(&CONFIGS.path_to(client.namespace(), "config")).await?.unwrap_or_default();
        // A Config wipes the inventory, so that it can be filled with the kinds that the Config lists.
        let is_refilled = config.is_null() || !items(&config["spec"]["sync"]["syncOnly"]).is_empty();
        let has_inventory = is_refilled || !self.defects.has(Defect::ConfigDropsInventory);
        let (mut constraints, mut templates) = (Vec::new(), Vec::new());
        for template in client.list(&TEMPLATES, "").await? {
            let target = &template["spec"]["targets"][0];
            let libraries: Vec<_> = items(&target["libs"]).iter().filter_map(Value::as_str).collect();
            let compiled = Rego::compile(text_at(target, "/rego"), &libraries).map(Arc::new);
            let kind = text_at(&template, "/spec/crd/spec/names/kind").to_owned();
            let resource = Resource {
                api_version: "constraints.gatekeeper.sh/v1beta1".into(),
                plural: kind.to_lowercase().into(),
                kind: kind.into(),
            };
            if let Ok(rego) = &compiled {
                watches.entry(resource.clone()).or_insert_with(|| wake.on(client, &resource, ""));
                for object in client.list(&resource, "").await? {
                    let action = self.action(&object, &before);
                    constraints.push(Constraint { resource: resource.clone(), object, action, rego: rego.clone() });
                }
            }
            let error =
                compiled.err().filter(|_| !self.defects.has(Defect::HiddenError)).map(|error| format!("{error:#}"));
            templates.push((template, resource, error));
        }
        let library = Arc::new(Library { constraints, config, has_inventory });
        *self.latest.lock().expect("no holder panics") = library.clone();
        for (template, resource, error) in templates {
            status::of_template(client, self.operation, &template, &resource, error).await?;
        }
        for constraint in &library.constraints {
            status::of_constraint(client, self.operation, constraint).await?;
        }
        Ok(())
    }

    fn action(&self, constraint: &Value, before: &Library) -> String {
        let known =
            before.constraints.iter().find(|known| known.object["metadata"]["uid"] == constraint["metadata"]["uid"]);
        match known.filter(|_| self.defects.has(Defect::StaleAction)) {
            Some(known) => known.action.clone(),
            None => constraint["spec"]["enforcementAction"].as_str().unwrap_or("deny").into(),
        }
    }
}
