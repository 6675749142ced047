//! Options and attributes.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Error, Result};

/// The value of an option or attribute.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Text.
    String(String),
    /// An integer.
    Int(i64),
    /// A list of integers.
    IntList(Vec<i64>),
    /// A number. It crosses the C API with 32 bits.
    Float(f64),
    /// A switch.
    Bool(bool),
}

macro_rules! value_from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    String => String,
    &str => String,
    i64 => Int,
    Vec<i64> => IntList,
    f64 => Float,
    bool => Bool,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(text) => write!(f, "{text:?}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::IntList(numbers) => write!(f, "{numbers:?}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Bool(on) => write!(f, "{on}"),
        }
    }
}

/// Values by name, in the order of their names.
///
/// The typed getters give `None` for an absent name, and an error that names the option for a
/// value of another type. They also read numbers and switches from text, since that is how
/// environment variables and some hosts pass every option.
///
/// ```
/// use pjrt_plugin_sdk::NamedValues;
///
/// let options = NamedValues::new().with("cores", 8).with("fast", "true");
/// assert_eq!(options.int("cores"), Ok(Some(8)));
/// assert_eq!(options.bool("fast"), Ok(Some(true)));
/// assert!(options.int("fast").is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedValues(BTreeMap<String, Value>);

impl NamedValues {
    /// No values.
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds or replaces a value.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// [`set`](Self::set), for chaining.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    /// The value of `name`, whatever its type.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Every name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The text called `name`.
    pub fn string(&self, name: &str) -> Result<Option<&str>> {
        self.typed(name, "text", |value| match value {
            Value::String(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// The integer called `name`.
    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        self.typed(name, "an integer", |value| match value {
            Value::Int(number) => Some(*number),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        })
    }

    /// The list of integers called `name`.
    pub fn int_list(&self, name: &str) -> Result<Option<&[i64]>> {
        self.typed(name, "a list of integers", |value| match value {
            Value::IntList(numbers) => Some(numbers.as_slice()),
            _ => None,
        })
    }

    /// The number called `name`.
    pub fn float(&self, name: &str) -> Result<Option<f64>> {
        self.typed(name, "a number", |value| match value {
            Value::Float(number) => Some(*number),
            Value::Int(number) => Some(*number as f64),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        })
    }

    /// The switch called `name`.
    pub fn bool(&self, name: &str) -> Result<Option<bool>> {
        self.typed(name, "true or false", |value| match value {
            Value::Bool(on) => Some(*on),
            Value::Int(number @ (0 | 1)) => Some(*number == 1),
            Value::String(text) => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            },
            _ => None,
        })
    }

    fn typed<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        read(value).map(Some).ok_or_else(|| {
            Error::invalid_argument(format_args!("{name} must be {expected}, not {value}"))
        })
    }
}

impl<N: Into<String>, V: Into<Value>> Extend<(N, V)> for NamedValues {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, values: I) {
        values.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl<N: Into<String>, V: Into<Value>> FromIterator<(N, V)> for NamedValues {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(values: I) -> Self {
        let mut collected = Self::new();
        collected.extend(values);
        collected
    }
}
