//! Kinds, and their paths on the API server.

use super::{name_of, namespace_of};
use serde_json::Value;
use std::borrow::Cow;

/// A kind as the cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resource {
    pub api_version: Cow<'static, str>,
    pub kind: Cow<'static, str>,
    pub plural: Cow<'static, str>,
}

impl Resource {
    pub(crate) const NAMESPACES: Self = Self::new("v1", "Namespace", "namespaces");
    pub(crate) const SECRETS: Self = Self::new("v1", "Secret", "secrets");

    pub(crate) const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { api_version: Cow::Borrowed(api_version), kind: Cow::Borrowed(kind), plural: Cow::Borrowed(plural) }
    }

    /// The path of the collection. An empty `namespace` means all of them, or a cluster-scoped kind.
    pub(crate) fn path(&self, namespace: &str) -> String {
        let root = root(&self.api_version);
        match namespace {
            "" => format!("{root}/{}", self.plural),
            _ => format!("{root}/namespaces/{}/{}", escape(namespace), self.plural),
        }
    }

    /// The path of one object.
    pub(crate) fn path_to(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.path(namespace), escape(name))
    }

    /// The path that `object`'s own namespace and name give.
    pub(crate) fn path_of(&self, object: &Value) -> String {
        self.path_to(namespace_of(object), name_of(object))
    }
}

/// The path under which a group version is served.
pub(super) fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// Percent-encodes a path segment or a query value.
pub(super) fn escape(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    text.bytes().map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}
