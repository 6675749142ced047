//! What the op table says about an op, and the macros that the table is written in.

use std::fmt;

use super::codec::{Codec, Form};
use crate::attribute::{Attribute, Attributes};
use crate::error::{Error, Result};
use crate::version::Version;

/// How many operands, results or regions an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Exactly(usize),
    AtLeast(usize),
}

impl Count {
    pub(crate) fn admits(self, count: usize) -> bool {
        match self {
            Self::Exactly(expected) => count == expected,
            Self::AtLeast(least) => count >= least,
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(count) => write!(f, "{count}"),
            Self::AtLeast(count) => write!(f, "at least {count}"),
        }
    }
}

/// One VHLO form of an op.
pub(crate) struct Revision {
    pub since: Version,
    /// The fields that this form does not have.
    pub lacks: &'static [&'static str],
    /// Whether it has `result_accuracy`, which is kept among the op's extra attributes.
    pub has_accuracy: bool,
}

/// An attribute of an op, under its VHLO name.
pub(crate) struct Field {
    pub name: &'static str,
    pub is_optional: bool,
    /// The record that holds it in text, if it is not directly on the op.
    pub record: Option<&'static Record>,
}

/// An attribute in text that bundles several fields.
pub(crate) struct Record {
    /// Its name on the op.
    pub attribute: &'static str,
    /// The name after its `#`.
    pub name: &'static str,
    /// Whether it is left out when all its fields have their defaults.
    pub is_optional: bool,
}

/// The value of a [`Field`] on one op.
pub(crate) struct FieldValue {
    pub attribute: Attribute,
    pub is_default: bool,
}

/// A struct of the table: the attributes of one or more ops.
pub(crate) trait Fields: Sized {
    const FIELDS: &[Field];

    fn take(attributes: &mut Attributes) -> Result<Self>;
    /// One value for each of `FIELDS`.
    fn values(&self, form: Form) -> Vec<FieldValue>;
}

pub(super) fn take_field<C: Codec<T>, T>(
    attributes: &mut Attributes,
    name: &str,
    default: Option<T>,
) -> Result<T> {
    match attributes.remove(name) {
        Some(attribute) => C::read(&attribute)
            .ok_or_else(|| Error::invalid(format!("attribute `{name}` must be {}", C::EXPECTED))),
        None => default.ok_or_else(|| Error::invalid(format!("attribute `{name}` is missing"))),
    }
}

pub(super) fn field_value<C: Codec<T>, T: PartialEq>(
    value: &T,
    default: Option<T>,
    form: Form,
    in_record: bool,
) -> FieldValue {
    let form = if in_record && form == Form::Generic { Form::Record } else { form };
    FieldValue { attribute: C::write(value, form), is_default: default.as_ref() == Some(value) }
}

/// The first of its arguments, which lets a macro give an optional part a fallback.
macro_rules! first {
    ([$($first:tt)*] $($rest:tt)*) => { $($first)* };
}

/// Declares structs of attributes. A field is `name: Type [as Codec] [= default] [; in RECORD]`;
/// one without a default is required.
macro_rules! attribute_structs {
    ($(
        $(#[$doc:meta])* $name:ident {$(
            $(#[$field_doc:meta])*
            $field:ident: $ty:ty $(as $codec:ident)? $(= $default:expr)? $(; in $record:ident)?,
        )*}
    )*) => {$(
        $(#[$doc])*
        ///
        /// To make one, start from `default()` and call the methods named after the fields.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: first!($([$default])? [Default::default()]),)* }
            }
        }

        impl $name {$(
            #[doc = concat!("Sets `", stringify!($field), "`.")]
            #[must_use]
            #[allow(clippy::wrong_self_convention, reason = "a setter has the name of its field")]
            pub fn $field(mut self, value: $ty) -> Self {
                self.$field = value;
                self
            }
        )*}

        impl Fields for $name {
            const FIELDS: &[Field] = &[$(Field {
                name: stringify!($field),
                is_optional: first!($([true] $default)? [false]),
                record: first!($([Some(&$record)])? [None]),
            },)*];

            fn take(attributes: &mut Attributes) -> Result<Self> {
                Ok(Self {$(
                    $field: take_field::<first!($([$codec])? [Plain]), $ty>(
                        attributes,
                        stringify!($field),
                        first!($([Some($default)])? [None]),
                    )?,
                )*})
            }

            fn values(&self, form: Form) -> Vec<FieldValue> {
                vec![$(field_value::<first!($([$codec])? [Plain]), $ty>(
                    &self.$field,
                    first!($([Some($default)])? [None]),
                    form,
                    first!($([true] $record)? [false]),
                ),)*]
            }
        }
    )*};
}

macro_rules! count {
    ($count:literal) => {
        Count::Exactly($count)
    };
    ([$count:literal..]) => {
        Count::AtLeast($count)
    };
}

/// A list of `(major, minor [, accuracy] [; lacks fields...])`.
macro_rules! revisions {
    ($(($major:literal, $minor:literal $(, $accuracy:ident)? $(; lacks $($field:ident)+)?))*) => {
        &[$(Revision {
            since: Version::new($major, $minor, 0),
            lacks: &[$($(stringify!($field),)+)?],
            has_accuracy: first!($([true] $accuracy)? [false]),
        },)*]
    };
}

/// Declares an enum of elementwise ops with one number of operands.
macro_rules! elementwise_ops {
    ($(#[$doc:meta])* $enum:ident in $group:ident($operands:literal) {
        $($variant:ident $name:literal [$($revisions:tt)*],)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $enum {
            /// Every op of the group.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            const INFOS: &[OpInfo] = &[$(OpInfo {
                name: $name,
                operands: count!($operands),
                results: count!(1),
                regions: count!(0),
                revisions: revisions!($($revisions)*),
                fields: &[],
                take: |_| Ok(Op::$group(Self::$variant)),
            },)*];

            /// The name in text, with its dialect.
            pub const fn name(self) -> &'static str {
                Self::INFOS[self as usize].name
            }
        }

        impl From<$enum> for Op {
            fn from(op: $enum) -> Self {
                Self::$group(op)
            }
        }
    };
}

/// Declares [`Op`](super::Op). A row is
/// `Variant[(Attributes)] "name" (operands -> results [, regions]) [revisions]`.
macro_rules! ops {
    ($(#[$doc:meta])* pub enum Op {$(
        $variant:ident $(($fields:ident))? $name:literal
        ($operands:tt -> $results:tt $(, $regions:tt)?) [$($revisions:tt)*],
    )*}) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Op {
            /// An elementwise op with one operand.
            Unary(UnaryOp),
            /// An elementwise op with two operands.
            Binary(BinaryOp),
            $(#[doc = concat!("`", $name, "`")] $variant $(($fields))?,)*
            /// An op that the table does not have, by its name with the dialect. Its attributes
            /// are all among the operation's [extra ones](crate::Operation::attributes).
            Opaque(String),
        }

        /// The position of each op in `INFOS`.
        enum Row {
            $($variant,)*
        }

        static INFOS: &[OpInfo] = &[$(OpInfo {
            name: $name,
            operands: count!($operands),
            results: count!($results),
            regions: first!($([count!($regions)])? [count!(0)]),
            revisions: revisions!($($revisions)*),
            fields: first!($([$fields::FIELDS])? [&[]]),
            take: |_attributes| Ok(Op::$variant $(($fields::take(_attributes)?))?),
        },)*];

        impl Op {
            /// The op's row of the table; an opaque op has none.
            pub(crate) fn info(&self) -> Option<&'static OpInfo> {
                Some(match self {
                    Self::Unary(op) => &UnaryOp::INFOS[*op as usize],
                    Self::Binary(op) => &BinaryOp::INFOS[*op as usize],
                    $(Self::$variant { .. } => &INFOS[Row::$variant as usize],)*
                    Self::Opaque(_) => return None,
                })
            }

            /// One value for each field of the op's row.
            pub(crate) fn field_values(&self, form: Form) -> Vec<FieldValue> {
                match self {
                    $($(Self::$variant(fields) => $fields::values(fields, form),)?)*
                    _ => Vec::new(),
                }
            }
        }

        impl OpInfo {
            pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
                UnaryOp::INFOS.iter().chain(BinaryOp::INFOS).chain(INFOS)
            }
        }
    };
}

pub(super) use {attribute_structs, count, elementwise_ops, first, ops, revisions};
