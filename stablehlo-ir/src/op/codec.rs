//! Conversions between the typed fields of ops and generic attributes.
//!
//! Reading accepts every spelling of a value; writing picks the one that a [`Form`] uses.

use std::sync::Arc;

use super::compound_fields::{OutputOperandAlias, ReplicaGroups};
use super::enums::{ApiVersion, AttributeEnum, Precision};
use crate::attribute::{Attribute, Attributes};
use crate::literal::Literal;
use crate::sdy::{AxisMove, AxisRef, SdyAttribute, TensorSharding};
use crate::types::Type;

/// Where an attribute is to be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// On an op in the generic text form.
    Generic,
    /// Inside a record in text.
    Record,
    /// On a VHLO op.
    Vhlo,
}

/// One way to spell a `T` as an attribute.
pub(crate) trait Codec<T> {
    /// What `read` accepts, for error messages.
    const EXPECTED: &str;

    fn read(attribute: &Attribute) -> Option<T>;
    fn write(value: &T, form: Form) -> Attribute;
}

/// The usual spelling of a type.
pub(crate) struct Plain;
/// A 32-bit integer attribute.
pub(crate) struct Int32;
/// `unit` in text, a boolean in VHLO.
pub(crate) struct Flag;
/// A symbol reference in text, a string in VHLO.
pub(crate) struct Symbol;

impl<T: AttributeEnum> Codec<T> for Plain {
    const EXPECTED: &str = T::EXPECTED;

    fn read(attribute: &Attribute) -> Option<T> {
        if let Attribute::Enum(case) = attribute { T::from_case(*case) } else { None }
    }

    fn write(case: &T, _: Form) -> Attribute {
        (*case).into()
    }
}

macro_rules! codecs {
    ($($codec:ident for $ty:ty, $expected:literal, |$attribute:ident| $read:expr, |$value:ident, $form:pat_param| $write:expr;)*) => {$(
        impl Codec<$ty> for $codec {
            const EXPECTED: &str = $expected;

            fn read($attribute: &Attribute) -> Option<$ty> {
                $read
            }

            fn write($value: &$ty, $form: Form) -> Attribute {
                $write
            }
        }
    )*};
}

codecs! {
    Plain for bool, "a boolean", |a| a.as_bool(), |value, _| (*value).into();
    Flag for bool, "a flag", |a| a.as_bool(),
        |value, form| if form == Form::Vhlo { (*value).into() } else { Attribute::Unit };
    Plain for i64, "an integer", |a| a.as_i64(), |value, _| (*value).into();
    Plain for usize, "a non-negative integer", |a| a.as_i64()?.try_into().ok(), |value, _| (*value as i64).into();
    Int32 for usize, "a non-negative 32-bit integer",
        |a| i32::try_from(a.as_i64()?).ok()?.try_into().ok(), |value, _| (*value as i32).into();
    Plain for f32, "an f32", |a| a.as_f64().map(|value| value as f32), |value, _| (*value).into();
    Plain for String, "a string", |a| a.as_str().map(str::to_owned), |text, _| text.as_str().into();
    Plain for Vec<u8>, "a string", |a| a.as_bytes().map(<[u8]>::to_vec), |bytes, _| Attribute::from_bytes(bytes);
    Symbol for String, "a symbol", |a| a.as_str().map(str::to_owned), |name, form| match form {
        Form::Vhlo => name.as_str().into(),
        _ => Attribute::Symbol(name.as_str().into()),
    };
    Symbol for Vec<String>, "a list of symbols", |a| read_each::<Self, _>(a), |names, form| write_each::<Self, _>(names, form);
    Plain for Attribute, "an attribute", |a| Some(a.clone()), |attribute, _| attribute.clone();
    Plain for Vec<Attribute>, "an array", |a| read_each::<Self, _>(a), |items, form| write_each::<Self, _>(items, form);
    Plain for Attributes, "a dictionary", |a| a.as_dictionary().cloned(), |entries, _| entries.clone().into();
    Plain for Literal, "a dense tensor", |a| a.as_literal().cloned(), |literal, _| literal.clone().into();
    Plain for Type, "a type", |a| if let Attribute::Type(ty) = a { Some(ty.clone()) } else { None }, |ty, _| ty.clone().into();
    Plain for Vec<i64>, "a list of integers", |a| a.to_integers(), |values, form| match form {
        Form::Record => Attribute::array(values.iter().copied()),
        _ => list(Literal::vector(values), form),
    };
    Plain for Vec<usize>, "a list of non-negative integers", |a| unsigned(&a.to_integers()?),
        |values, form| Self::write(&signed(values), form);
    Plain for Vec<bool>, "a list of booleans", |a| Some(a.to_integers()?.iter().map(|&value| value != 0).collect()),
        |values, form| list(Literal::vector(values), form);
    Plain for Vec<(i64, i64)>, "a tensor of shape Nx2", |a| read_pairs(a),
        |pairs, _| matrix(pairs.len(), 2, pairs.iter().flat_map(|&(low, high)| [low, high]));
    Plain for Vec<(usize, usize)>, "a tensor of shape Nx2 without negative entries",
        |a| read_pairs(a)?.into_iter().map(|(from, to)| Some((from.try_into().ok()?, to.try_into().ok()?))).collect(),
        |pairs, _| matrix(pairs.len(), 2, pairs.iter().flat_map(|&(from, to)| [from as i64, to as i64]));
    Plain for Vec<Vec<usize>>, "a list of layouts", |a| read_each::<Self, _>(a),
        |layouts, _| Attribute::array(layouts.iter().map(|layout| Literal::vector(&signed(layout)).into_index()));
    Plain for Vec<Precision>, "a list of precisions", |a| read_each::<Self, _>(a), |items, form| write_each::<Self, _>(items, form);
    Int32 for ApiVersion, "an API version from 0 to 4",
        |a| Plain::read(a).or_else(|| ApiVersion::ALL.get(usize::try_from(a.as_i64()?).ok()?).copied()),
        |version, form| if form == Form::Vhlo { (*version).into() } else { (*version as i32).into() };
    Plain for ReplicaGroups, "a matrix of ids or a list of mesh axes", |a| read_groups(a), |groups, _| write_groups(groups);
    Plain for OutputOperandAlias, "an output_operand_alias", |a| read_alias(a), |alias, _| write_alias(alias);
    Plain for Vec<OutputOperandAlias>, "a list of output_operand_alias", |a| read_each::<Self, _>(a),
        |items, form| write_each::<Self, _>(items, form);
}

macro_rules! sdy_codecs {
    ($($variant:ident $ty:ty, $expected:literal;)*) => {
        codecs! {$(
            Plain for $ty, $expected,
                |a| if let SdyAttribute::$variant(value) = a.as_sdy()? { Some(value.clone()) } else { None },
                |value, _| SdyAttribute::$variant(value.clone()).into();
        )*}
    };
}

sdy_codecs! {
    Sharding TensorSharding, "a sharding";
    ShardingPerValue Vec<TensorSharding>, "a sharding per value";
    ManualAxes Vec<String>, "a list of manual axes";
    AxisList Vec<AxisRef>, "a list of axes";
    AxisLists Vec<Vec<AxisRef>>, "a list of lists of axes";
    AxisMoves Vec<AxisMove>, "a list of all-to-all parameters";
}

/// VHLO has no optional attributes, and writes the type `none` for an absent one.
impl<T> Codec<Option<T>> for Plain
where
    Self: Codec<T>,
{
    const EXPECTED: &str = <Self as Codec<T>>::EXPECTED;

    fn read(attribute: &Attribute) -> Option<Option<T>> {
        match attribute {
            Attribute::Type(Type::None) => Some(None),
            _ => <Self as Codec<T>>::read(attribute).map(Some),
        }
    }

    fn write(value: &Option<T>, form: Form) -> Attribute {
        value.as_ref().map_or(Type::None.into(), |value| <Self as Codec<T>>::write(value, form))
    }
}

fn read_each<C: Codec<T>, T>(attribute: &Attribute) -> Option<Vec<T>> {
    attribute.as_array()?.iter().map(C::read).collect()
}

fn write_each<C: Codec<T>, T>(items: &[T], form: Form) -> Attribute {
    Attribute::array(items.iter().map(|item| C::write(item, form)))
}

fn unsigned(values: &[i64]) -> Option<Vec<usize>> {
    values.iter().map(|&value| value.try_into().ok()).collect()
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}

fn list(values: Literal, form: Form) -> Attribute {
    if form == Form::Vhlo { Attribute::Literal(values) } else { Attribute::DenseArray(values) }
}

fn matrix(rows: usize, columns: usize, values: impl Iterator<Item = i64>) -> Attribute {
    let values: Vec<i64> = values.collect();
    Literal::from_slice([rows, columns], &values).expect("the values fill the rows").into()
}

/// The rows of a tensor of rank 2; a tensor without elements has none, whatever its shape.
fn read_rows(attribute: &Attribute) -> Option<Vec<Vec<i64>>> {
    let values = attribute.to_integers()?;
    if values.is_empty() {
        return Some(Vec::new());
    }
    let &[_, columns] = attribute.as_literal()?.ty().dims() else { return None };
    Some(values.chunks(columns).map(<[i64]>::to_vec).collect())
}

fn read_pairs(attribute: &Attribute) -> Option<Vec<(i64, i64)>> {
    read_rows(attribute)?
        .into_iter()
        .map(|row| <[i64; 2]>::try_from(row).ok().map(Into::into))
        .collect()
}

/// Fills the rows of groups that are smaller than the largest.
const NO_ID: i64 = -1;

fn read_groups(attribute: &Attribute) -> Option<ReplicaGroups> {
    if let Attribute::MeshAxes(axes) = attribute {
        return Some(ReplicaGroups::MeshAxes(Arc::clone(axes)));
    }
    let groups = read_rows(attribute)?.into_iter().map(|mut ids| {
        ids.retain(|&id| id != NO_ID);
        unsigned(&ids)
    });
    groups.collect::<Option<_>>().map(ReplicaGroups::Ids)
}

fn write_groups(groups: &ReplicaGroups) -> Attribute {
    match groups {
        ReplicaGroups::MeshAxes(axes) => Attribute::MeshAxes(Arc::clone(axes)),
        ReplicaGroups::Ids(groups) => {
            let columns = groups.iter().map(|ids| ids.len().max(1)).max().unwrap_or(0);
            let padded = |ids: &Vec<usize>| {
                signed(ids).into_iter().chain(std::iter::repeat(NO_ID)).take(columns)
            };
            matrix(groups.len(), columns, groups.iter().flat_map(padded))
        }
    }
}

pub(crate) const ALIAS_RECORD: &str = "stablehlo.output_operand_alias";

fn read_alias(attribute: &Attribute) -> Option<OutputOperandAlias> {
    let fields = attribute.as_dictionary()?;
    let indices = |name| fields.get(name).map_or(Some(Vec::new()), Plain::read);
    Some(OutputOperandAlias {
        output_tuple_indices: indices("output_tuple_indices")?,
        operand_index: fields.get("operand_index").map_or(Some(0), Plain::read)?,
        operand_tuple_indices: indices("operand_tuple_indices")?,
    })
}

fn write_alias(alias: &OutputOperandAlias) -> Attribute {
    let fields = [
        ("output_tuple_indices", Plain::write(&alias.output_tuple_indices, Form::Record)),
        ("operand_index", Plain::write(&alias.operand_index, Form::Record)),
        ("operand_tuple_indices", Plain::write(&alias.operand_tuple_indices, Form::Record)),
    ];
    Attribute::record(ALIAS_RECORD, fields)
}
