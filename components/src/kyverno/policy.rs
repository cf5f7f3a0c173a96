//! The part of a ClusterPolicy that the reference understands. A policy that uses more is refused, not half applied.

use super::{conditions::Conditions, pattern::wildcard};
use crate::shared::{Resource, name_of, namespace_of, selector, text_at};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

pub(super) static POLICIES: Resource = Resource::new("kyverno.io/v1", "ClusterPolicy", "clusterpolicies");

/// The kinds that a rule may match.
static KINDS: [Resource; 4] = [
    Resource::new("v1", "ConfigMap", "configmaps"),
    Resource::new("v1", "Pod", "pods"),
    Resource::new("apps/v1", "Deployment", "deployments"),
    Resource::new("apps/v1", "StatefulSet", "statefulsets"),
];

/// The namespaces that no policy reaches.
pub(super) const EXEMPT: [&str; 2] = ["kyverno", "kube-system"];

pub(super) fn resource_of(kind: &str) -> Option<&'static Resource> {
    KINDS.iter().find(|resource| resource.kind == kind)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Policy {
    /// The ClusterPolicy that this is the `spec` of.
    #[serde(skip)]
    pub object: Value,
    #[serde(default, rename = "validationFailureAction")]
    pub action: Action,
    background: Option<bool>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub(super) enum Action {
    #[default]
    #[serde(alias = "audit")]
    Audit,
    #[serde(alias = "enforce")]
    Enforce,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub name: String,
    #[serde(rename = "match")]
    include: Match,
    exclude: Option<Match>,
    #[serde(default)]
    pub preconditions: Conditions,
    pub validate: Test,
}

/// A rule's `validate`, or one entry of its `foreach`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Test {
    pub message: String,
    pub pattern: Option<Value>,
    pub any_pattern: Vec<Value>,
    pub deny: Option<Deny>,
    pub foreach: Vec<Test>,
    /// In a `foreach`: the JMESPath of its elements.
    pub list: String,
    /// In a `foreach`: which elements are judged.
    pub preconditions: Conditions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Deny {
    #[serde(default)]
    pub conditions: Conditions,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Match {
    any: Vec<Match>,
    all: Vec<Match>,
    resources: Option<Filter>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Filter {
    kinds: Vec<String>,
    names: Vec<String>,
    namespaces: Vec<String>,
    selector: Value,
}

impl Policy {
    pub(super) fn read(object: &Value) -> Result<Self> {
        let policy = Self { object: object.clone(), ..Self::deserialize(&object["spec"])? };
        for Rule { name, include, validate, .. } in &policy.rules {
            ensure!(!include.kinds().is_empty(), "rule {name} matches no kind");
            ensure!(validate.is_complete(), "rule {name} needs a pattern, anyPattern, deny, or foreach with a list");
            for kind in include.kinds() {
                resource_of(kind).with_context(|| format!("rule {name}: the reference does not cover {kind}"))?;
            }
        }
        Ok(policy)
    }

    pub(super) fn name(&self) -> &str {
        name_of(&self.object)
    }

    /// Whether stored objects are judged too, and not only requests.
    pub(super) fn scans(&self) -> bool {
        self.background.unwrap_or(true)
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &'static Resource> {
        self.rules.iter().flat_map(|rule| rule.include.kinds()).filter_map(resource_of)
    }
}

impl Rule {
    pub(super) fn covers(&self, object: &Value) -> bool {
        self.include.holds(object) && !self.exclude.as_ref().is_some_and(|exclude| exclude.holds(object))
    }
}

impl Test {
    fn is_complete(&self) -> bool {
        let loops =
            !self.foreach.is_empty() && self.foreach.iter().all(|one| !one.list.is_empty() && one.is_complete());
        loops || self.pattern.is_some() || self.deny.is_some() || !self.any_pattern.is_empty()
    }
}

impl Match {
    fn kinds(&self) -> Vec<&str> {
        let own = self.resources.iter().flat_map(|filter| &filter.kinds).map(String::as_str);
        own.chain(self.any.iter().chain(&self.all).flat_map(Self::kinds)).collect()
    }

    fn holds(&self, object: &Value) -> bool {
        match &self.resources {
            Some(filter) => filter.holds(object),
            None if self.all.is_empty() => self.any.iter().any(|one| one.holds(object)),
            None => self.all.iter().all(|one| one.holds(object)),
        }
    }
}

impl Filter {
    fn holds(&self, object: &Value) -> bool {
        let allows = |wanted: &[String], text| wanted.is_empty() || wanted.iter().any(|one| wildcard(one, text));
        allows(&self.kinds, text_at(object, "/kind"))
            && allows(&self.names, name_of(object))
            && allows(&self.namespaces, namespace_of(object))
            && selector::matches(&self.selector, object)
    }
}
