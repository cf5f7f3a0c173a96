//! Reading Kubernetes objects that are plain JSON.

use serde_json::{Value, json};

/// The string at a JSON pointer, or an empty one.
pub(crate) fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The elements of a JSON array, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn name_of(object: &Value) -> &str {
    text_at(object, "/metadata/name")
}

/// Empty for a cluster-scoped object.
pub(crate) fn namespace_of(object: &Value) -> &str {
    text_at(object, "/metadata/namespace")
}

/// An entry for `metadata.ownerReferences`, so that the garbage collector removes an object along with `owner`.
pub(crate) fn owner_reference(owner: &Value) -> Value {
    json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": true,
    })
}

/// The present time as Kubernetes writes it: RFC 3339, UTC, whole seconds.
pub(crate) fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
