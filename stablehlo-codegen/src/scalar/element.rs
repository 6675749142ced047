//! One element of an array, within a kernel.

use stablehlo_ir::{ElementKind, ElementType, NarrowFloat};

use super::narrow_float;
use super::wide::Wide;
use crate::kernel::{Bit, Builder, Float, Word};

#[derive(Clone, Copy)]
pub(crate) struct Element<'k> {
    pub(crate) ty: ElementType,
    /// As in memory, with zeros above.
    pub(crate) bits: Wide<'k>,
}

impl<'k> Element<'k> {
    /// `bytes` are those of one element.
    pub(crate) fn constant(builder: &'k Builder<'k>, ty: ElementType, bytes: &[u8]) -> Self {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Self { ty, bits: Wide::constant(builder, bits) }
    }

    /// The element whose bits are all zero.
    pub(crate) fn zero(builder: &'k Builder<'k>, ty: ElementType) -> Self {
        Self::constant(builder, ty, &[])
    }

    /// The low bits of an integer.
    pub(crate) fn wrapping(ty: ElementType, integer: Wide<'k>) -> Self {
        Self { ty, bits: integer.truncated(ty.bit_width()) }
    }

    pub(crate) fn from_bit(bit: Bit<'k>) -> Self {
        Self { ty: ElementType::Bool, bits: bit.word(1, 0).into() }
    }

    /// The nearest element of a real floating-point type.
    pub(crate) fn from_float(ty: ElementType, float: Float<'k>) -> Self {
        let bits = NarrowFloat::of(ty)
            .map_or(float.to_bits(), |format| narrow_float::encode(ty, format, float));
        Self { ty, bits: bits.into() }
    }

    pub(super) fn from_parts(real: Float<'k>, imaginary: Float<'k>) -> Self {
        Self { ty: ElementType::C64, bits: Wide { low: real.to_bits(), high: imaginary.to_bits() } }
    }

    pub(crate) fn select(condition: Bit<'k>, yes: Self, no: Self) -> Self {
        Self { ty: yes.ty, bits: Wide::select(condition, yes.bits, no.bits) }
    }

    /// The words that can be other than zero.
    pub(crate) fn words(self) -> impl Iterator<Item = Word<'k>> {
        [self.bits.low, self.bits.high].into_iter().take(self.ty.byte_width().div_ceil(4))
    }

    /// An element of `ty` from the next of some [`words`](Self::words).
    pub(crate) fn from_words(ty: ElementType, words: &mut impl Iterator<Item = Word<'k>>) -> Self {
        let mut next = || words.next().expect("there is a word for each that the type has");
        let low = next();
        Self { ty, bits: if ty.byte_width() > 4 { Wide { low, high: next() } } else { low.into() } }
    }

    pub(crate) fn to_bit(self) -> Bit<'k> {
        self.bits.low.equals(1)
    }

    /// The value of a floating-point number, or the real part of a complex one.
    pub(crate) fn to_float(self) -> Float<'k> {
        let bits = self.bits.low;
        NarrowFloat::of(self.ty)
            .map_or(bits.as_float(), |format| narrow_float::decode(self.ty, format, bits))
    }

    /// Whether an integer is below zero.
    pub(super) fn is_negative(self) -> Bit<'k> {
        self.bits.has_bit(self.ty.bit_width() - 1) & (self.ty.kind() == ElementKind::Signed)
    }

    /// An integer's distance from zero.
    pub(super) fn magnitude(self) -> Wide<'k> {
        self.bits.negated_if(self.is_negative()).truncated(self.ty.bit_width())
    }

    /// Whether an integer is from zero to `limit`.
    pub(crate) fn is_within(self, limit: usize) -> Bit<'k> {
        !self.is_negative() & !self.bits.of(limit as u64).below(self.bits)
    }

    /// The nearest number to an integer that is from zero to `limit`.
    pub(crate) fn clamped(self, limit: usize) -> Word<'k> {
        let small = self.bits.high.equals(0).word(self.bits.low.min(limit as u32), limit as u32);
        self.is_negative().word(0, small)
    }
}
