//! Numbers and constant tensors.

use std::collections::HashMap;

use super::cursor::hex_byte;
use super::state::Parser;
use crate::attribute::Attribute;
use crate::element_type::{ElementKind, ElementType};
use crate::error::Result;
use crate::literal::Literal;
use crate::memory;
use crate::narrow_float::NarrowFloat;
use crate::types::{TensorType, Type};

impl Parser<'_> {
    /// A number with an optional `: type`.
    pub(super) fn number_attribute(&mut self) -> Result<Attribute> {
        let (start, text) = (self.position, self.number()?);
        let ty = if self.eat(":") {
            self.ty()?
        } else {
            Type::Scalar(if integer_value(text).is_some() {
                ElementType::I64
            } else {
                ElementType::F64
            })
        };
        let element = self.element_of(&ty, start)?;
        let bits = self.revisit(start, |p| p.real_bits(element))?;
        Ok(match element.kind() {
            ElementKind::Bool => Attribute::Bool(bits != 0),
            ElementKind::Float => Attribute::Float(bits, element),
            ElementKind::Signed => {
                let spare_bits = 64 - element.bit_width();
                Attribute::Integer((bits as i64) << spare_bits >> spare_bits, ty)
            }
            _ => Attribute::Integer(bits as i64, ty),
        })
    }

    pub(super) fn float(&mut self) -> Result<f64> {
        self.real_bits(ElementType::F64).map(f64::from_bits)
    }

    /// What follows `array`: `<i64: 1, 2>`.
    pub(super) fn dense_array(&mut self) -> Result<Literal> {
        self.within("<>", |p| {
            let (start, ty) = (p.position, p.ty()?);
            let (element, mut bytes) = (p.element_of(&ty, start)?, Vec::new());
            if p.eat(":") {
                p.separated(|p| p.element(element, &mut bytes))?;
            }
            Literal::new(TensorType::new(element, [bytes.len() / element.byte_width()]), bytes)
        })
    }

    /// What follows `dense`: `<...> : type`.
    pub(super) fn dense(&mut self) -> Result<Literal> {
        self.typed_literal(|p, ty| match p.peek() {
            Some(b'"') => Literal::from_mlir_bytes(ty, p.hex_string()?.into()),
            Some(b'[') => p.nested_elements(&ty).and_then(|bytes| Literal::new(ty, bytes)),
            Some(b'>') => Literal::new(ty, []),
            _ => {
                let mut bytes = Vec::new();
                p.element(ty.element(), &mut bytes)?;
                Literal::new(ty, bytes)
            }
        })
    }

    /// What follows `dense_resource`: `<name> : type`, with the data at the end of the text.
    pub(super) fn dense_resource(&mut self) -> Result<Literal> {
        const ALIGNMENT_PREFIX: usize = 4;
        self.typed_literal(|p, ty| {
            let (start, name) = (p.position, p.key()?);
            let Some(position) = p.resource(&name)? else {
                let message =
                    format!("the data of this constant ({name}) was elided from the text");
                return Err(p.error_at(start, message));
            };
            if let Some(literal) = p.resource_literals.get(&position) {
                let first = literal.ty();
                if (first.element(), first.element_count()) != (ty.element(), ty.element_count()) {
                    let message = format!("the data of {name} is used as {first} and as {ty}");
                    return Err(p.error_at(start, message));
                }
                return Ok(literal.reshaped(ty));
            }
            let mut blob = p.revisit(position, Self::hex_string)?;
            blob.drain(..ALIGNMENT_PREFIX.min(blob.len()));
            let literal = Literal::new(ty, blob)?;
            p.resource_literals.insert(position, literal.clone());
            Ok(literal)
        })
    }

    /// The type comes last, so the elements are skipped at first and read once it is known.
    fn typed_literal(
        &mut self,
        elements: impl FnOnce(&mut Self, TensorType) -> Result<Literal>,
    ) -> Result<Literal> {
        let start = self.position;
        if !self.at("<") {
            return Err(self.expected("`<`"));
        }
        self.skip_brackets()?;
        self.expect(":")?;
        let (type_start, written) = (self.position, self.ty()?);
        let (ty, is_index) = match &written {
            Type::Tensor(ty) => (Some(ty.clone()), false),
            Type::OtherTensor(shaped) if shaped.element == Type::Index => {
                let dims = shaped.static_dims();
                (dims.and_then(|dims| TensorType::try_new(ElementType::I64, dims).ok()), true)
            }
            _ => (None, false),
        };
        let ty = ty.ok_or_else(|| {
            self.error_at(type_start, format!("a constant cannot have the type {written}"))
        })?;
        let literal = self.revisit(start, |p| p.within("<>", |p| elements(p, ty)));
        let literal = literal.map_err(|error| error.at(&self.location_at(start)))?;
        Ok(if is_index { literal.into_index() } else { literal })
    }

    /// `[[1, 2], [3, 4]]`, without recursion, since the rank may be large.
    fn nested_elements(&mut self, ty: &TensorType) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // How many items each open list has had.
        let mut counts: Vec<usize> = Vec::new();
        loop {
            let mut has_item = counts.len() == ty.rank();
            if has_item {
                self.element(ty.element(), &mut bytes)?;
            } else {
                self.expect("[")?;
                counts.push(0);
                if !self.at("]") {
                    continue;
                }
            }
            while let Some(mut count) = counts.pop() {
                count += usize::from(has_item);
                if self.eat(",") {
                    counts.push(count);
                    break;
                }
                let size = ty.dims()[counts.len()];
                if self.at("]") && count != size {
                    return Err(
                        self.error(format!("this list has {count} items, but {ty} needs {size}"))
                    );
                }
                self.expect("]")?;
                has_item = true;
            }
            if counts.is_empty() {
                return Ok(bytes);
            }
        }
    }

    fn hex_string(&mut self) -> Result<Vec<u8>> {
        let (start, text) = (self.position, self.raw_string()?);
        let malformed = || self.error_at(start, "expected `0x` and pairs of hexadecimal digits");
        let digits = text.strip_prefix("0x").filter(|digits| digits.len() % 2 == 0);
        let (pairs, _) = digits.ok_or_else(malformed)?.as_bytes().as_chunks();
        let mut bytes = memory::with_capacity(pairs.len())?;
        for &[high, low] in pairs {
            bytes.push(hex_byte(high, low).ok_or_else(malformed)?);
        }
        Ok(bytes)
    }

    fn element(&mut self, element: ElementType, bytes: &mut Vec<u8>) -> Result<()> {
        let mut real = |p: &mut Self, element: ElementType| {
            memory::reserve(bytes, element.byte_width())?;
            bytes.extend_from_slice(&p.real_bits(element)?.to_le_bytes()[..element.byte_width()]);
            Ok(())
        };
        if element.kind() != ElementKind::Complex {
            return real(self, element);
        }
        let part = element.real();
        self.within("()", |p| {
            real(p, part)?;
            p.expect(",")?;
            real(p, part)
        })
    }

    fn real_bits(&mut self, element: ElementType) -> Result<u64> {
        if element == ElementType::Bool && matches!(self.peek_word(), "true" | "false") {
            return Ok((self.word("a boolean")? == "true").into());
        }
        let (start, text) = (self.position, self.number()?);
        number_bits(text, element)
            .ok_or_else(|| self.error_at(start, format!("{text} is not a value of type {element}")))
    }

    fn element_of(&self, ty: &Type, position: usize) -> Result<ElementType> {
        match ty {
            Type::Scalar(element) if element.kind() != ElementKind::Complex => Ok(*element),
            Type::Index => Ok(ElementType::I64),
            _ => Err(self.error_at(position, format!("a number cannot have the type {ty}"))),
        }
    }

    /// Where the blob with this name is.
    fn resource(&mut self, name: &str) -> Result<Option<usize>> {
        if self.resources.is_none() {
            let mut blobs = HashMap::new();
            if let Some(section) = self.text.rfind("{-#") {
                self.revisit(section, |p| {
                    p.expect("{-#")?;
                    p.separated(|p| p.resource_entry(&mut blobs))
                })?;
            }
            self.resources = Some(blobs);
        }
        Ok(self.resources.as_ref().and_then(|blobs| blobs.get(name).copied()))
    }

    /// `name: "blob"` or `name: {entries}`.
    fn resource_entry(&mut self, blobs: &mut HashMap<String, usize>) -> Result<()> {
        let name = self.key()?;
        self.expect(":")?;
        if self.at("{") {
            return self.nested(|p| p.list("{}", |p| p.resource_entry(blobs))).map(drop);
        }
        blobs.insert(name, self.position);
        self.raw_string().map(drop)
    }
}

fn integer_value(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    Some(sign * i128::from_str_radix(digits, radix).ok()?)
}

/// The bits of a real element. As in MLIR, a decimal is rounded to `f64` first, a hexadecimal
/// float is its bits, and a signed type also takes the values of its unsigned twin.
pub(in crate::text) fn number_bits(text: &str, element: ElementType) -> Option<u64> {
    if element.kind() == ElementKind::Float && !text.contains('x') {
        let value: f64 = text.parse().ok()?;
        return Some(match NarrowFloat::of(element) {
            Some(format) => format.encode(value).into(),
            None if element == ElementType::F32 => (value as f32).to_bits().into(),
            None => value.to_bits(),
        });
    }
    let limit = 1i128 << element.bit_width();
    let is_signed = matches!(element.kind(), ElementKind::Signed | ElementKind::Bool);
    let range = if is_signed { -limit / 2 } else { 0 }..limit;
    integer_value(text)
        .filter(|value| range.contains(value))
        .map(|value| (value & (limit - 1)) as u64)
}
