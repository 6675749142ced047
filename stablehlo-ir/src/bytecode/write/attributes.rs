//! Encodes attributes and locations.

use super::buffer::{Buffer, code};
use super::family::Family;
use super::tables::Tables;
use crate::attribute::{Attribute, Attributes};
use crate::bytecode::codes::dialect::{BUILTIN, VHLO};
use crate::bytecode::codes::{builtin_attribute as builtin, vhlo_attribute as vhlo};
use crate::element_type::ElementType;
use crate::error::{Error, Result};
use crate::literal::Literal;
use crate::location::Location;
use crate::op::OutputOperandAlias;
use crate::op::codec::{ALIAS_RECORD, Codec, Plain};
use crate::op::generic::ACCURACY_RECORD;
use crate::types::Type;
use crate::version::Version;

/// From here on, readers accept builtin attributes on VHLO ops.
const MIXED_DIALECTS: Version = Version::new(1, 11, 0);

impl Tables {
    /// An attribute that only one family has is written in that one.
    pub fn attribute(&mut self, attribute: &Attribute, family: Family) -> Result<usize> {
        let is_strict = family == Family::Vhlo && self.target < MIXED_DIALECTS;
        Ok(match attribute {
            Attribute::Unit => self.add_attribute(BUILTIN, &mut code(builtin::UNIT)),
            Attribute::Bool(value) if family == Family::Vhlo => {
                self.add_attribute(VHLO, code(vhlo::BOOL).varint((*value).into()))
            }
            Attribute::Bool(value) => self.number(
                builtin::INTEGER,
                &Type::Scalar(ElementType::Bool),
                (*value).into(),
                family,
            )?,
            Attribute::Integer(value, ty) => self.number(
                family.pick(vhlo::INTEGER, builtin::INTEGER),
                ty,
                *value as u64,
                family,
            )?,
            Attribute::Float(bits, element) => self.number(
                family.pick(vhlo::FLOAT, builtin::FLOAT),
                &Type::Scalar(*element),
                *bits,
                family,
            )?,
            Attribute::String(text) => self.text_attribute(text.as_bytes(), family),
            Attribute::Bytes(bytes) => self.text_attribute(bytes, family),
            Attribute::Symbol(name) if is_strict => self.text_attribute(name.as_bytes(), family),
            Attribute::Symbol(name) => self.symbol(name),
            Attribute::Type(ty) => {
                let ty = self.ty(ty, family)?;
                self.add_attribute(
                    family.dialect(),
                    family.code(vhlo::TYPE, builtin::TYPE).index(ty),
                )
            }
            Attribute::Array(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| self.attribute(item, family)).collect::<Result<_>>()?;
                self.array(&items, family)
            }
            Attribute::Dictionary(entries) => {
                let entries = self.entries(entries, family)?;
                self.dictionary(entries, family)
            }
            Attribute::DenseArray(literal) if !is_strict => {
                let element = self.element(literal.ty().element(), Family::Builtin)?;
                let bytes: Vec<u8> = literal.elements().flatten().copied().collect();
                self.add_attribute(
                    BUILTIN,
                    code(builtin::DENSE_ARRAY)
                        .index(element)
                        .index(literal.ty().element_count())
                        .blob(&bytes),
                )
            }
            Attribute::Literal(literal) | Attribute::DenseArray(literal) => {
                self.tensor(literal, family)?
            }
            Attribute::Enum(case) => {
                self.add_attribute(VHLO, code(case.codes().0).varint(case.codes().1))
            }
            Attribute::Record(name, fields) if &**name == ACCURACY_RECORD => {
                self.accuracy(fields)?
            }
            Attribute::Record(name, _) if &**name == ALIAS_RECORD => {
                let alias: OutputOperandAlias = Plain::read(attribute)
                    .ok_or_else(|| Error::invalid(format!("a bad #{name}")))?;
                let mut data = code(vhlo::ALIAS);
                data.list(&alias.output_tuple_indices, Buffer::size).size(alias.operand_index);
                self.add_attribute(VHLO, data.list(&alias.operand_tuple_indices, Buffer::size))
            }
            Attribute::MeshAxes(groups) => self.mesh_axes(groups)?,
            Attribute::Sdy(attribute) => self.sdy(attribute),
            Attribute::Record(..) | Attribute::Opaque(_) => {
                self.add_attribute_text(&attribute.to_string())
            }
        })
    }

    pub fn entries<'a>(
        &mut self,
        entries: &'a Attributes,
        family: Family,
    ) -> Result<Vec<(&'a str, usize)>> {
        entries
            .iter()
            .map(|(name, value)| Ok((name.as_str(), self.attribute(value, family)?)))
            .collect()
    }

    pub fn dictionary(&mut self, mut entries: Vec<(&str, usize)>, family: Family) -> usize {
        entries.sort_unstable();
        let pairs: Vec<_> = entries
            .into_iter()
            .map(|(name, value)| (self.text_attribute(name.as_bytes(), family), value))
            .collect();
        let mut data = family.code(vhlo::DICTIONARY, builtin::DICTIONARY);
        self.add_attribute(
            family.dialect(),
            data.list(&pairs, |data, (name, value)| data.index(name).index(value)),
        )
    }

    pub fn array(&mut self, items: &[usize], family: Family) -> usize {
        self.add_attribute(
            family.dialect(),
            family.code(vhlo::ARRAY, builtin::ARRAY).indices(items),
        )
    }

    pub fn text_attribute(&mut self, text: &[u8], family: Family) -> usize {
        let text = self.string(text);
        self.add_attribute(family.dialect(), family.code(vhlo::STRING, builtin::STRING).index(text))
    }

    pub fn symbol(&mut self, name: &str) -> usize {
        let name = self.text_attribute(name.as_bytes(), Family::Builtin);
        self.add_attribute(BUILTIN, code(builtin::SYMBOL).index(name))
    }

    fn number(&mut self, kind: u64, ty: &Type, bits: u64, family: Family) -> Result<usize> {
        let width = match ty {
            Type::Scalar(element) if element.bit_width() <= 64 => element.bit_width(),
            Type::Index => 64,
            _ => {
                return Err(Error::unsupported(format!("a number of type {ty} cannot be written")));
            }
        };
        let (bits, mut data) = (bits & u64::MAX >> (64 - width), code(kind));
        data.index(self.ty(ty, family)?);
        Ok(self.add_attribute(
            family.dialect(),
            if width <= 8 { data.byte(bits as u8) } else { data.signed(bits as i64) },
        ))
    }

    pub fn tensor(&mut self, literal: &Literal, family: Family) -> Result<usize> {
        let mut data = family.code(vhlo::TENSOR, builtin::TENSOR);
        data.index(self.ty(&literal.written_type(), family)?);
        match (literal.ty().element(), literal.bytes()) {
            // All bits of a splat are set, so that it cannot be taken for a few packed booleans.
            (ElementType::Bool, &[splat]) => data.blob(&[splat * u8::MAX]),
            (ElementType::Bool, booleans) => {
                let pack = |eight: &[u8]| eight.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
                let length = booleans.len().div_ceil(8);
                booleans.chunks(8).map(pack).fold(data.reserve(length)?.index(length), Buffer::byte)
            }
            (_, bytes) => data.reserve(bytes.len())?.blob(bytes),
        };
        Ok(self.add_attribute(family.dialect(), &mut data))
    }

    fn accuracy(&mut self, fields: &Attributes) -> Result<usize> {
        let tolerance =
            |name| fields.get(name).and_then(Attribute::as_f64).unwrap_or(0.0).to_bits() as i64;
        let ulps = fields.get("ulps").and_then(Attribute::as_i64).unwrap_or(0);
        let mode =
            fields.get("mode").cloned().unwrap_or(crate::op::ResultAccuracyMode::Default.into());
        let mode = self.attribute(&mode, Family::Vhlo)?;
        Ok(self.add_attribute(
            VHLO,
            code(vhlo::ACCURACY)
                .signed(tolerance("atol"))
                .signed(tolerance("rtol"))
                .signed(ulps)
                .index(mode),
        ))
    }

    pub fn location(&mut self, location: &Location) -> usize {
        let mut position = match location.file() {
            Some(file) => {
                let file = self.text_attribute(file.as_bytes(), Family::Builtin);
                code(builtin::POSITION)
                    .index(file)
                    .varint(location.line().into())
                    .varint(location.column().into())
                    .clone()
            }
            None => code(builtin::UNKNOWN_LOCATION),
        };
        let position = self.add_attribute(BUILTIN, &mut position);
        let Some(name) = location.name() else { return position };
        let name = self.text_attribute(name.as_bytes(), Family::Builtin);
        self.add_attribute(BUILTIN, code(builtin::NAMED).index(name).index(position))
    }
}
