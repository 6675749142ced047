//! [`NamedValues`] as a protobuf map.

use std::collections::BTreeMap;

use prost::{Message, Oneof};

use crate::{NamedValues, Value};

/// The first four kinds are also how XLA writes an option override.
#[derive(Clone, Message, PartialEq)]
pub(crate) struct StoredValue {
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5")]
    kind: Option<Kind>,
}

#[derive(Clone, Oneof, PartialEq)]
enum Kind {
    #[prost(string, tag = 1)]
    String(String),
    #[prost(bool, tag = 2)]
    Bool(bool),
    #[prost(int64, tag = 3)]
    Int(i64),
    #[prost(double, tag = 4)]
    Float(f64),
    #[prost(message, tag = 5)]
    IntList(IntList),
}

#[derive(Clone, Message, PartialEq)]
struct IntList {
    #[prost(int64, repeated, tag = 1)]
    items: Vec<i64>,
}

pub(crate) fn store_values(values: &NamedValues) -> BTreeMap<String, StoredValue> {
    let stored = values.iter().map(|(name, value)| {
        let kind = match value.clone() {
            Value::String(text) => Kind::String(text),
            Value::Bool(on) => Kind::Bool(on),
            Value::Int(number) => Kind::Int(number),
            Value::Float(number) => Kind::Float(number),
            Value::IntList(items) => Kind::IntList(IntList { items }),
        };
        (name.to_owned(), StoredValue { kind: Some(kind) })
    });
    stored.collect()
}

pub(crate) fn restore_values(stored: BTreeMap<String, StoredValue>) -> NamedValues {
    let values = stored.into_iter().filter_map(|(name, stored)| {
        let value = match stored.kind? {
            Kind::String(text) => Value::String(text),
            Kind::Bool(on) => Value::Bool(on),
            Kind::Int(number) => Value::Int(number),
            Kind::Float(number) => Value::Float(number),
            Kind::IntList(list) => Value::IntList(list.items),
        };
        Some((name, value))
    });
    values.collect()
}
