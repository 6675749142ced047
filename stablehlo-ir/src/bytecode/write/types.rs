//! Encodes types.

use super::buffer::{Buffer, code};
use super::family::Family;
use super::tables::Tables;
use crate::bytecode::codes::dialect::{STABLEHLO, VHLO};
use crate::bytecode::codes::{
    BUILTIN_FLOATS, DYNAMIC, UNSIGNED, VHLO_ELEMENTS, builtin_type as builtin, stablehlo_type,
    vhlo_attribute, vhlo_type as vhlo,
};
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Error, Result};
use crate::types::{QuantizedType, ShapedType, Type};
use crate::version::Version;

impl Tables {
    /// Types that have no builtin encoding get VHLO's in either family.
    pub fn ty(&mut self, ty: &Type, family: Family) -> Result<usize> {
        let since = match ty {
            Type::Quantized(quantized) if quantized.dimension.is_some() => Version::new(0, 18, 0),
            Type::Tf32 | Type::None if family == Family::Vhlo => Version::new(1, 6, 0),
            Type::Buffer(_) => Version::new(1, 13, 0),
            Type::Future(_) => Version::new(1, 15, 0),
            _ => Version::MINIMUM,
        };
        self.require(since, format_args!("type {ty}"))?;
        Ok(match ty {
            Type::Tensor(tensor) => {
                let element = self.element(tensor.element(), family)?;
                self.add_type(
                    family.dialect(),
                    family
                        .code(vhlo::TENSOR, builtin::TENSOR)
                        .list(tensor.dims(), Buffer::size)
                        .index(element),
                )
            }
            Type::OtherTensor(shaped) => self.other_tensor(
                shaped,
                if shaped.bounds.is_empty() { family } else { Family::Vhlo },
            )?,
            Type::Buffer(shaped) => self.buffer(shaped)?,
            Type::Token if family == Family::Builtin => {
                self.add_type(STABLEHLO, &mut code(stablehlo_type::TOKEN))
            }
            Type::Token => self.add_type(VHLO, &mut code(vhlo::TOKEN)),
            Type::Tuple(elements) => {
                let elements = self.types(elements.iter(), family)?;
                self.add_type(
                    family.dialect(),
                    family.code(vhlo::TUPLE, builtin::TUPLE).indices(&elements),
                )
            }
            Type::Future(types) => {
                let types = self.types(types.iter(), Family::Vhlo)?;
                self.add_type(VHLO, code(vhlo::FUTURE).indices(&types))
            }
            Type::Function(function) => {
                let (inputs, results) =
                    (self.types(&function.inputs, family)?, self.types(&function.results, family)?);
                self.add_type(
                    family.dialect(),
                    family
                        .code(vhlo::FUNCTION, builtin::FUNCTION)
                        .indices(&inputs)
                        .indices(&results),
                )
            }
            Type::Scalar(element) => self.element(*element, family)?,
            Type::Quantized(quantized) => self.quantized(quantized)?,
            Type::Index => {
                self.add_type(family.dialect(), &mut family.code(vhlo::INDEX, builtin::INDEX))
            }
            Type::None => {
                self.add_type(family.dialect(), &mut family.code(vhlo::NONE, builtin::NONE))
            }
            Type::Tf32 if family == Family::Vhlo => self.add_type(VHLO, &mut code(vhlo::TF32)),
            Type::Tf32 | Type::Opaque(_) => self.add_type_text(&ty.to_string()),
        })
    }

    pub fn types<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t Type>,
        family: Family,
    ) -> Result<Vec<usize>> {
        types.into_iter().map(|ty| self.ty(ty, family)).collect()
    }

    pub fn element(&mut self, element: ElementType, family: Family) -> Result<usize> {
        let mut data = match (element.kind(), family) {
            (ElementKind::Complex, _) => {
                let part = self.element(
                    if element == ElementType::C64 { ElementType::F32 } else { ElementType::F64 },
                    family,
                )?;
                family.code(vhlo::COMPLEX, builtin::COMPLEX).index(part).clone()
            }
            (_, Family::Vhlo) => {
                let &(_, number, since) = VHLO_ELEMENTS
                    .iter()
                    .find(|row| row.0 == element)
                    .expect("VHLO has every real type");
                self.require(since, format_args!("type {element}"))?;
                code(number)
            }
            (ElementKind::Float, Family::Builtin) => match BUILTIN_FLOATS
                .iter()
                .find(|row| row.0 == element && element.bit_width() >= 16)
            {
                Some(&(_, number)) => code(number),
                None => return Ok(self.add_type_text(element.name())),
            },
            (kind, Family::Builtin) => {
                let sign = if kind == ElementKind::Unsigned { UNSIGNED } else { 0 };
                code(builtin::INTEGER).varint((element.bit_width() as u64) << 2 | sign).clone()
            }
        };
        Ok(self.add_type(family.dialect(), &mut data))
    }

    fn other_tensor(&mut self, shaped: &ShapedType, family: Family) -> Result<usize> {
        let mut data = match &shaped.dims {
            None => family.code(vhlo::UNRANKED_TENSOR, builtin::UNRANKED_TENSOR),
            Some(dims) if shaped.bounds.is_empty() => {
                family.code(vhlo::TENSOR, builtin::TENSOR).list(dims, dimension).clone()
            }
            Some(dims) => {
                let bounds = self.add_attribute(
                    VHLO,
                    code(vhlo_attribute::BOUNDS).list(&shaped.bounds, dimension),
                );
                code(vhlo::BOUNDED_TENSOR).index(bounds).list(dims, dimension).clone()
            }
        };
        let element = self.ty(&shaped.element, family)?;
        Ok(self.add_type(family.dialect(), data.index(element)))
    }

    fn buffer(&mut self, shaped: &ShapedType) -> Result<usize> {
        let dims = shaped
            .dims
            .as_ref()
            .ok_or_else(|| Error::unsupported("VHLO has no unranked buffers"))?;
        let element = self.ty(&shaped.element, Family::Vhlo)?;
        Ok(self.add_type(VHLO, code(vhlo::BUFFER).list(dims, dimension).index(element)))
    }

    fn quantized(&mut self, ty: &QuantizedType) -> Result<usize> {
        let is_signed = ty.storage.kind() == ElementKind::Signed;
        // MLIR's storage types have no sign of their own, and VHLO's signed types stand for those.
        let signless = |element: &ElementType| {
            element.kind() == ElementKind::Signed && element.bit_width() == ty.storage.bit_width()
        };
        let storage = self.element(
            ElementType::ALL.iter().copied().find(signless).unwrap_or(ty.storage),
            Family::Vhlo,
        )?;
        let expressed = self.element(ty.expressed, Family::Vhlo)?;
        let mut data =
            code(if ty.dimension.is_some() { vhlo::QUANTIZED_PER_AXIS } else { vhlo::QUANTIZED });
        data.varint(is_signed.into()).index(storage).index(expressed);
        let (min, max) = ty.storage_range;
        match (ty.dimension, ty.parameters.as_slice()) {
            (None, &[(scale, zero_point)]) => {
                data.signed(scale.to_bits() as i64).signed(zero_point).signed(min).signed(max)
            }
            (None, _) => return Err(Error::invalid(format!("{ty} must have one scale"))),
            (Some(dimension), parameters) => data
                .index(dimension)
                .signed(min)
                .signed(max)
                .list(parameters, |data, (scale, _)| data.signed(scale.to_bits() as i64))
                .list(parameters, |data, (_, zero_point)| data.signed(zero_point)),
        };
        Ok(self.add_type(VHLO, &mut data))
    }
}

fn dimension(data: &mut Buffer, size: Option<usize>) -> &mut Buffer {
    data.signed(size.map_or(DYNAMIC, |size| size as i64))
}
