//! Attributes in their generic form.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::element_type::ElementType;
use crate::enum_case::EnumCase;
use crate::literal::Literal;
use crate::sdy::{MeshAxes, SdyAttribute};
use crate::types::Type;

/// The most elements that a splat may have when it stands for a list, as it can claim any number.
pub(crate) const LONGEST_SPLAT_LIST: usize = 256;

/// Attributes by name, in alphabetical order.
pub type Attributes = BTreeMap<String, Attribute>;

/// A compile-time value attached to an op, a parameter, a result or a module. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
    /// `unit`: only its presence matters.
    Unit,
    /// `true` or `false`.
    Bool(bool),
    /// An integer with its type, a [`Type::Scalar`] or [`Type::Index`]. A `ui64` keeps its bits.
    Integer(i64, Type),
    /// A floating-point number, as its bits in the given type.
    Float(u64, ElementType),
    /// A string that is valid UTF-8.
    String(Arc<str>),
    /// A string that is not valid UTF-8. Made by [`Attribute::from_bytes`].
    Bytes(Arc<[u8]>),
    /// `@name`.
    Symbol(Arc<str>),
    /// A type.
    Type(Type),
    /// `[a, b]`.
    Array(Arc<[Attribute]>),
    /// `{name = value}`.
    Dictionary(Arc<Attributes>),
    /// `dense<...> : tensor<...>`.
    Literal(Literal),
    /// `array<i64: 1, 2>`, as a tensor of rank 1.
    DenseArray(Literal),
    /// A case of one of StableHLO's enums, such as `#stablehlo<precision HIGH>`.
    Enum(EnumCase),
    /// `#name<field = value, ...>`, such as `stablehlo.gather` or `stablehlo.result_accuracy`.
    Record(Arc<str>, Arc<Attributes>),
    /// `#stablehlo.replica_group_mesh_axes<...>`.
    MeshAxes(Arc<MeshAxes>),
    /// An attribute of the Shardy dialect.
    Sdy(Arc<SdyAttribute>),
    /// An attribute of another dialect, by its text.
    Opaque(Arc<str>),
}

impl Attribute {
    /// A string: [`Attribute::String`] if the bytes are UTF-8, else [`Attribute::Bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::Bytes(bytes.into()), Self::from)
    }

    /// An array of these attributes.
    pub fn array(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// The record `#name<field = value, ...>`.
    pub fn record<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value));
        Self::Record(name.into(), Arc::new(fields.collect()))
    }

    /// The value of a boolean; `unit` counts as true.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Unit => Some(true),
            Self::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The value of an integer.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Integer(value, _) => Some(*value),
            _ => None,
        }
    }

    /// The value of an `f32` or `f64`.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(bits, ElementType::F32) => Some(f32::from_bits(bits as u32).into()),
            Self::Float(bits, ElementType::F64) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The text of a string, or the name in a symbol reference.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Symbol(text) => Some(text),
            _ => None,
        }
    }

    /// The bytes of a string, UTF-8 or not.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::String(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The items of an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        match self {
            Self::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a dictionary, or the fields of a record.
    pub fn as_dictionary(&self) -> Option<&Attributes> {
        match self {
            Self::Dictionary(entries) | Self::Record(_, entries) => Some(entries),
            _ => None,
        }
    }

    /// The elements of a tensor or a dense array.
    pub fn as_literal(&self) -> Option<&Literal> {
        match self {
            Self::Literal(literal) | Self::DenseArray(literal) => Some(literal),
            _ => None,
        }
    }

    /// The Shardy attribute, if this is one.
    pub fn as_sdy(&self) -> Option<&SdyAttribute> {
        match self {
            Self::Sdy(attribute) => Some(attribute),
            _ => None,
        }
    }

    /// A list of integers in any of its spellings: an array, a dense array or a tensor.
    pub fn to_integers(&self) -> Option<Vec<i64>> {
        if let Some(items) = self.as_array() {
            return items
                .iter()
                .map(|item| item.as_i64().or(item.as_bool().map(i64::from)))
                .collect();
        }
        let literal = self.as_literal()?;
        let integers = literal.integers()?;
        (!literal.is_splat() || integers.len() <= LONGEST_SPLAT_LIST).then(|| integers.collect())
    }
}

macro_rules! attributes_from {
    ($($source:ty: $value:ident => $attribute:expr,)*) => {$(
        impl From<$source> for Attribute {
            fn from($value: $source) -> Self {
                $attribute
            }
        }
    )*};
}

attributes_from! {
    bool: value => Self::Bool(value),
    i32: value => Self::Integer(value.into(), Type::Scalar(ElementType::I32)),
    i64: value => Self::Integer(value, Type::Scalar(ElementType::I64)),
    f32: value => Self::Float(value.to_bits().into(), ElementType::F32),
    f64: value => Self::Float(value.to_bits(), ElementType::F64),
    &str: text => Self::String(text.into()),
    String: text => Self::String(text.into()),
    Type: ty => Self::Type(ty),
    Literal: literal => Self::Literal(literal),
    Attributes: entries => Self::Dictionary(Arc::new(entries)),
    SdyAttribute: attribute => Self::Sdy(Arc::new(attribute)),
}
