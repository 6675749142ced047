//! What the elementwise ops do to one element.

mod codec;
mod compare;
mod complex;
mod complex_math;
mod convert;
mod float;
mod integer;
mod kernel;
mod program;

use stablehlo_ir::{ElementKind, ElementType, Op};

pub(crate) use self::compare::order_key;
pub(crate) use self::complex_math::divide as complex_divide;
pub(crate) use self::convert::conversion;
pub(crate) use self::float::erf;
pub(crate) use self::kernel::{Elementwise, Kernel, MAX_OPERANDS};
pub(crate) use self::program::{ProgramBuilder, Register, ScalarProgram};

/// The bytes of one element of any type, in the low end.
pub(crate) type Bits = u128;

/// The kernel of `op`, given the types of its first operand and its result. `None` if the op is
/// not elementwise, or is not defined on that type.
pub(crate) fn kernel_for(
    op: &Op,
    operand: ElementType,
    result: ElementType,
    flush: bool,
) -> Option<Kernel> {
    match (op, operand.kind()) {
        (Op::BitcastConvert, _) => (operand.bit_width() == result.bit_width()
            && operand.bit_width() <= 64)
            .then(|| codec::with_integer!(operand, bits => kernel::kernel(bits, bits, |[a]| a))),
        (Op::Convert, _) => Some(conversion(operand, result, flush)),
        (Op::Select, _) => Some(kernel::select(result.byte_width())),
        (Op::Compare(attributes), _) => compare::kernel_for(attributes, operand, flush),
        (_, ElementKind::Float) => float::kernel_for(op, operand, flush),
        (_, ElementKind::Complex) => complex::kernel_for(op, operand, flush),
        _ => integer::kernel_for(op, operand),
    }
}

pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

#[inline]
pub(crate) fn read_bits(bytes: &[u8], width: usize, index: usize) -> Bits {
    match width {
        1 => bytes[index].into(),
        2 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
        4 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
        8 => u64::from_le_bytes(bytes.as_chunks().0[index]).into(),
        _ => u128::from_le_bytes(bytes.as_chunks().0[index]),
    }
}

#[inline]
pub(crate) fn write_bits(bytes: &mut [u8], width: usize, index: usize, bits: Bits) {
    match width {
        1 => bytes[index] = bits as u8,
        2 => bytes.as_chunks_mut().0[index] = (bits as u16).to_le_bytes(),
        4 => bytes.as_chunks_mut().0[index] = (bits as u32).to_le_bytes(),
        8 => bytes.as_chunks_mut().0[index] = (bits as u64).to_le_bytes(),
        _ => bytes.as_chunks_mut().0[index] = bits.to_le_bytes(),
    }
}
