//! Which objects are meant.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// One object by name, or a list of objects of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Selection {
    /// Such as `apps/v1`.
    pub(crate) api_version: String,
    /// Such as `Deployment`.
    pub(crate) kind: String,
    /// Selects one object. Without a name the selection is a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    /// A label selector, such as `app=web`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) selector: Option<String>,
    /// A field selector, such as `reason=Killing`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fields: Option<String>,
    /// The default is the scenario's own; `*` means all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) namespace: Option<String>,
}

impl Selection {
    /// Every object of a kind in the scenario's namespace, or in the cluster for a cluster-scoped kind.
    pub fn of(api_version: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { api_version: api_version.into(), kind: kind.into(), ..Self::default() }
    }

    /// Only the object of this name. Expressions see that object, or null, rather than a list.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Only the objects that match a label selector.
    #[must_use]
    pub fn labelled(self, selector: impl Into<String>) -> Self {
        Self { selector: Some(selector.into()), ..self }
    }

    /// Only the objects that match a field selector.
    #[must_use]
    pub fn with_fields(self, fields: impl Into<String>) -> Self {
        Self { fields: Some(fields.into()), ..self }
    }

    /// The objects that could match a partial one: the one of its name, else those with its labels.
    pub(crate) fn of_candidates(partial: &Value) -> Self {
        let field = |pointer: &str| partial.pointer(pointer)?.as_str().map(String::from);
        let labels = partial["metadata"]["labels"].as_object().filter(|_| field("/metadata/name").is_none());
        let pairs = labels.into_iter().flatten().filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
        Self {
            name: field("/metadata/name"),
            namespace: field("/metadata/namespace"),
            selector: Some(pairs.collect::<Vec<_>>().join(",")).filter(|selector| !selector.is_empty()),
            ..Self::of(field("/apiVersion").unwrap_or_default(), field("/kind").unwrap_or_default())
        }
    }

    /// Whether it is one object rather than a list.
    pub(crate) fn is_single(&self) -> bool {
        self.name.is_some() && self.namespace.as_deref() != Some("*")
    }

    /// Looks in another namespace, or with `*` in all.
    #[must_use]
    pub fn in_namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        [&self.name, &self.selector, &self.fields].into_iter().flatten().try_for_each(|part| write!(f, " {part}"))?;
        self.namespace.iter().try_for_each(|namespace| write!(f, " in {namespace}"))
    }
}
