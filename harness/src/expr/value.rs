//! Between JSON and CEL's values.

use cel::{
    ExecutionError,
    common::{
        traits::{Container, Indexer, Iterable, Sizer},
        types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, MAP_TYPE, Type},
        value::{BuiltinRef, CowVal, Val},
    },
};
use serde_json::Value;
use std::{collections::HashMap, sync::Arc};

pub(super) type Boxed = Box<dyn Val>;

/// A map that is copied by reference. CEL's macros copy every item that they visit.
#[derive(Clone, Debug)]
struct Shared(Arc<CelMap<'static>>);

impl Val for Shared {
    fn get_type(&self) -> &Type {
        &MAP_TYPE
    }

    fn cel_type() -> &'static Type {
        &MAP_TYPE
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.0.as_container()
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)> {
        Some(self)
    }

    fn into_indexer<'v>(self: Box<Self>) -> Option<Box<dyn Indexer + 'v>> {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)> {
        Some(&*self.0)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        self.0.as_sizer()
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.0.equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_builtin<'b, 'v>(&'b self) -> BuiltinRef<'b, 'v> {
        BuiltinRef::Map(&self.0)
    }
}

impl Indexer for Shared {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError> {
        Indexer::get(&*self.0, key)
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        self.get(key).map(CowVal::into_owned)
    }
}

pub(super) fn from_json(json: &Value) -> Boxed {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(truth) => Box::new(CelBool::from(*truth)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => list(items.iter().map(from_json)),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (CelMapKey::from(name.clone()), from_json(value)));
            Box::new(Shared(Arc::new(CelMap::from(fields.collect::<HashMap<_, _>>()))))
        }
    }
}

pub(super) fn list(items: impl Iterator<Item = Boxed>) -> Boxed {
    Box::new(CelList::from(items.collect::<Vec<_>>()))
}

/// Whole numbers become integers whatever their type, so that equal values have equal JSON.
pub(super) fn to_json(value: &dyn Val) -> Result<Value, String> {
    fn convert(value: &cel::Value) -> Result<Value, String> {
        Ok(match value {
            cel::Value::Null => Value::Null,
            cel::Value::Bool(truth) => (*truth).into(),
            cel::Value::Int(number) => (*number).into(),
            cel::Value::UInt(number) => (*number).into(),
            cel::Value::Float(number) if number.fract() == 0.0 && number.abs() < 9e15 => (*number as i64).into(),
            cel::Value::Float(number) => (*number).into(),
            cel::Value::String(text) => text.as_str().into(),
            cel::Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into(),
            cel::Value::Timestamp(time) => time.to_utc().to_rfc3339().into(),
            cel::Value::Duration(span) => format!("{}s", span.as_seconds_f64()).into(),
            cel::Value::List(items) => items.iter().map(convert).collect::<Result<_, _>>()?,
            cel::Value::Map(map) => {
                let mut fields: Vec<_> = map.map.iter().map(|(key, value)| (key.to_string(), value)).collect();
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                Value::Object(
                    fields.into_iter().map(|(key, value)| Ok((key, convert(value)?))).collect::<Result<_, String>>()?,
                )
            }
            _ => return Err("its value is not data".into()),
        })
    }
    convert(&cel::Value::try_from(value).map_err(|error| error.to_string())?)
}

/// A value in one short line. A Kubernetes object is shown by its name.
pub(super) fn brief(value: &Value) -> String {
    fn whole(value: &Value) -> String {
        match value {
            Value::Array(items) if items.len() > 8 => {
                format!(
                    "[{}, and {} more]",
                    items[..8].iter().map(whole).collect::<Vec<_>>().join(", "),
                    items.len() - 8
                )
            }
            Value::Array(items) => format!("[{}]", items.iter().map(whole).collect::<Vec<_>>().join(", ")),
            object if object["metadata"]["name"].is_string() => crate::api::title(object),
            other => other.to_string(),
        }
    }
    crate::text::clipped(&whole(value), 400)
}
