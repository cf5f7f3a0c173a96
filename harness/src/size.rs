//! Measures JSON values, for the limits on what a small input may grow to.

use serde_json::Value;

/// An amount of data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    /// The length of all strings and keys.
    pub bytes: usize,
    /// The number of scalars, lists and mappings.
    pub values: usize,
}

impl Size {
    pub(crate) fn of(value: &Value) -> Self {
        let own = |bytes| Self { bytes, values: 1 };
        let add = |sum: Self, item: &Value| {
            let size = Self::of(item);
            Self { bytes: sum.bytes + size.bytes, values: sum.values + size.values }
        };
        match value {
            Value::String(text) => own(text.len()),
            Value::Array(items) => items.iter().fold(own(0), add),
            Value::Object(fields) => fields.values().fold(own(fields.keys().map(String::len).sum()), add),
            _ => own(0),
        }
    }

    /// What is left once `used` is taken, or nothing if it does not fit.
    pub(crate) fn checked_sub(self, used: Self) -> Option<Self> {
        Some(Self { bytes: self.bytes.checked_sub(used.bytes)?, values: self.values.checked_sub(used.values)? })
    }
}
