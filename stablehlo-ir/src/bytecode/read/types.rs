//! Decodes VHLO and builtin types.

use std::sync::Arc;

use super::container::Entry;
use super::cursor::{Cursor, corrupt};
use super::decoder::{Decoder, entry_text, unknown_code};
use crate::bytecode::codes::dialect::{BUILTIN, STABLEHLO, VHLO};
use crate::bytecode::codes::{
    BUILTIN_FLOATS, DYNAMIC, UNSIGNED, VHLO_ELEMENTS, builtin_type as builtin, stablehlo_attribute,
    stablehlo_type, vhlo_attribute, vhlo_type as vhlo,
};
use crate::element_type::{ElementKind, ElementType};
use crate::error::Result;
use crate::types::{FunctionType, QuantizedType, ShapedType, Type};

impl Decoder<'_, '_> {
    pub(super) fn decode_type(&mut self, entry: Entry) -> Result<Type> {
        if !entry.is_binary {
            return Ok(type_named(entry_text(entry)?));
        }
        let data = &mut { entry.data };
        Ok(match (entry.dialect, data.varint()?) {
            (VHLO, vhlo::TENSOR) | (BUILTIN, builtin::TENSOR) => {
                Type::shaped(self.ranked(data, Vec::new())?)?
            }
            (VHLO, vhlo::BOUNDED_TENSOR) => {
                let bounds =
                    self.part(data.index()?, VHLO, vhlo_attribute::BOUNDS)?.list(dimension)?;
                Type::shaped(self.ranked(data, bounds)?)?
            }
            (BUILTIN, builtin::ENCODED_TENSOR) => {
                let mut bounds =
                    self.part(data.index()?, STABLEHLO, stablehlo_attribute::BOUNDS)?;
                Type::shaped(self.ranked(data, bounds.list(dimension)?)?)?
            }
            (VHLO, vhlo::UNRANKED_TENSOR) | (BUILTIN, builtin::UNRANKED_TENSOR) => {
                Type::shaped(ShapedType {
                    dims: None,
                    element: self.next_type(data)?,
                    bounds: Vec::new(),
                })?
            }
            (VHLO, vhlo::BUFFER) => Type::Buffer(Arc::new(self.ranked(data, Vec::new())?)),
            (VHLO, vhlo::TOKEN) | (STABLEHLO, stablehlo_type::TOKEN) => Type::Token,
            (VHLO, vhlo::TUPLE) | (BUILTIN, builtin::TUPLE) => {
                Type::Tuple(self.type_list(data)?.into())
            }
            (VHLO, vhlo::FUTURE) | (STABLEHLO, stablehlo_type::FUTURE) => {
                Type::Future(self.type_list(data)?.into())
            }
            (VHLO, vhlo::FUNCTION) | (BUILTIN, builtin::FUNCTION) => {
                Type::Function(Arc::new(FunctionType {
                    inputs: self.type_list(data)?,
                    results: self.type_list(data)?,
                }))
            }
            (VHLO, vhlo::COMPLEX) | (BUILTIN, builtin::COMPLEX) => {
                type_named(&format!("complex<{}>", self.next_type(data)?))
            }
            (VHLO, vhlo::INDEX) | (BUILTIN, builtin::INDEX) => Type::Index,
            (VHLO, vhlo::NONE) | (BUILTIN, builtin::NONE) => Type::None,
            (VHLO, vhlo::TF32) | (BUILTIN, builtin::TF32) => Type::Tf32,
            (VHLO, code @ (vhlo::QUANTIZED | vhlo::QUANTIZED_PER_AXIS)) => {
                Type::Quantized(Arc::new(self.quantized(data, code == vhlo::QUANTIZED_PER_AXIS)?))
            }
            (BUILTIN, builtin::INTEGER) => {
                let both = data.varint()?;
                type_named(&format!(
                    "{}i{}",
                    if both & 3 == UNSIGNED { "u" } else { "" },
                    both >> 2
                ))
            }
            (dialect, code) => {
                let element = match dialect {
                    VHLO => VHLO_ELEMENTS.iter().find(|row| row.1 == code).map(|row| row.0),
                    BUILTIN => BUILTIN_FLOATS.iter().find(|row| row.1 == code).map(|row| row.0),
                    _ => None,
                };
                Type::Scalar(element.ok_or_else(|| unknown_code("type", dialect, code))?)
            }
        })
    }

    fn type_list(&mut self, data: &mut Cursor) -> Result<Vec<Type>> {
        data.list(|data| self.next_type(data))
    }

    fn ranked(&mut self, data: &mut Cursor, bounds: Vec<Option<usize>>) -> Result<ShapedType> {
        Ok(ShapedType { dims: Some(data.list(dimension)?), element: self.next_type(data)?, bounds })
    }

    pub(super) fn next_element(&mut self, data: &mut Cursor) -> Result<ElementType> {
        match self.next_type(data)? {
            Type::Scalar(element) => Ok(element),
            other => Err(crate::Error::unsupported(format!(
                "elements of type {other} are not supported"
            ))),
        }
    }

    fn quantized(&mut self, data: &mut Cursor, is_per_axis: bool) -> Result<QuantizedType> {
        // A flag carries the sign, because the storage type is often written without one.
        let kind =
            if data.varint()? & 1 == 1 { ElementKind::Signed } else { ElementKind::Unsigned };
        let bits = self.next_element(data)?.bit_width();
        let storage = ElementType::ALL
            .iter()
            .find(|element| (element.kind(), element.bit_width()) == (kind, bits));
        let storage =
            *storage.ok_or_else(|| corrupt("a quantized type is not stored as integers"))?;
        let expressed = self.next_element(data)?;
        let scale = |data: &mut Cursor| Ok(f64::from_bits(data.signed()? as u64));
        if !is_per_axis {
            let parameters = vec![(scale(data)?, data.signed()?)];
            let storage_range = (data.signed()?, data.signed()?);
            return Ok(QuantizedType {
                storage,
                storage_range,
                expressed,
                dimension: None,
                parameters,
            });
        }
        let (dimension, storage_range) = (Some(data.index()?), (data.signed()?, data.signed()?));
        let (scales, zero_points) = (data.list(scale)?, data.list(Cursor::signed)?);
        if scales.len() != zero_points.len() {
            return Err(corrupt("a quantized type has unequal numbers of scales and zero points"));
        }
        let parameters = scales.into_iter().zip(zero_points).collect();
        Ok(QuantizedType { storage, storage_range, expressed, dimension, parameters })
    }
}

fn dimension(data: &mut Cursor) -> Result<Option<usize>> {
    match data.signed()? {
        DYNAMIC => Ok(None),
        size => size
            .try_into()
            .map(Some)
            .map_err(|_| corrupt(format_args!("a dimension has size {size}"))),
    }
}

fn type_named(text: &str) -> Type {
    match text {
        "tf32" => Type::Tf32,
        "!stablehlo.token" => Type::Token,
        _ => ElementType::from_name(text).map_or_else(|| Type::Opaque(text.into()), Type::Scalar),
    }
}
