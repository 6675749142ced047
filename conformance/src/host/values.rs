//! Named values: options going in, attributes coming out.

use std::fmt;

use pjrt_abi::*;
use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::reading::{list, text};

pub type NamedValues = Vec<(String, Value)>;

/// The value of an option or attribute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f32),
    List(Vec<i64>),
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::List(values) => write!(f, "{values:?}"),
            Self::Text(value) => write!(f, "{value:?}"),
        }
    }
}

/// The C form of `values`, which points into them.
pub(super) fn write(values: &[(String, Value)]) -> Vec<PJRT_NamedValue> {
    use PJRT_NamedValue_Type as Type;
    use PJRT_NamedValue_Union as Union;
    let convert = |(name, value): &(String, Value)| {
        let (r#type, value, value_size) = match value {
            Value::Bool(value) => (Type::kBool, Union { bool_value: (*value).into() }, 1),
            Value::Int(value) => (Type::kInt64, Union { int64_value: *value }, 1),
            Value::Float(value) => (Type::kFloat, Union { float_value: *value }, 1),
            Value::List(list) => {
                (Type::kInt64List, Union { int64_array_value: list.as_ptr() }, list.len())
            }
            Value::Text(text) => {
                (Type::kString, Union { string_value: text.as_ptr().cast() }, text.len())
            }
        };
        let (name, name_size) = (name.as_ptr().cast(), name.len());
        PJRT_NamedValue { name, name_size, r#type, value, value_size, ..Versioned::new() }
    };
    values.iter().map(convert).collect()
}

/// # Safety
/// Unless the plugin is at fault, `start` must point to `count` live named values.
pub(super) unsafe fn read(start: *const PJRT_NamedValue, count: usize) -> Result<NamedValues> {
    use PJRT_NamedValue_Type as Type;
    const SOURCE: &str = "a PJRT_NamedValue";
    // SAFETY: the caller vouches for the entries, and each one's tag names the union's live field.
    unsafe {
        let convert = |entry: PJRT_NamedValue| {
            let name = text(SOURCE, entry.name, entry.name_size)?;
            let (union, size) = (entry.value, entry.value_size);
            let value = match entry.r#type {
                Type::kBool => Value::Bool(union.bool_value.into()),
                Type::kInt64 => Value::Int(union.int64_value),
                Type::kFloat if union.float_value.is_finite() => Value::Float(union.float_value),
                // JSON has no such number.
                Type::kFloat => Value::Text(union.float_value.to_string()),
                Type::kInt64List => Value::List(list(SOURCE, union.int64_array_value, size)?),
                Type::kString => Value::Text(text(SOURCE, union.string_value, size)?),
                other => {
                    return Err(Error::Broken(format!("`{name}` has unknown type {}", other.0)));
                }
            };
            Ok((name, value))
        };
        list(SOURCE, start, count)?.into_iter().map(convert).collect()
    }
}
