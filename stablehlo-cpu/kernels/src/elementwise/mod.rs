//! The elementwise functions: one definition of each, which gives both a vector loop and a part of
//! a [`Formula`].

mod definitions;
mod element;
mod formula;
mod function;
mod lanes;
mod loops;
mod primitive;
mod scalars;
mod symbols;

use bytemuck::cast_slice_mut;
use stablehlo_ir::{BinaryOp, ElementType, UnaryOp};

use self::element::Consumer;
pub use self::formula::{Formula, Operand, Term};
pub use self::function::{Function, Map};
pub(crate) use self::lanes::Real;
use self::loops::Loops;
pub use self::primitive::{Kind, Operation, Primitive, Rounding};
pub(crate) use self::scalars::{Bf16, Extremes, F16, Half};
use crate::layout::Layout;
use crate::simd::vectorised;

/// The loop of a function whose last operand is an `operand`, if there is one.
pub fn elementwise(function: Function, operand: ElementType) -> Option<Map> {
    definitions::define(Loops, function, operand).or_else(|| without_formula(function, operand))
}

/// The functions that lanes cannot compute.
fn without_formula(function: Function, operand: ElementType) -> Option<Map> {
    use std::num::Wrapping;

    use ElementType::{F64, I32, I64, U32, U64};
    use UnaryOp::CountLeadingZeros;
    match (function, operand) {
        (Function::Binary(BinaryOp::Power), F64) => {
            Loops.binary::<f64, f64>(|a, b, _| a.flushed().powf(b.flushed()))
        }
        (Function::Unary(CountLeadingZeros), I32 | U32) => {
            Loops.unary::<u32, u32>(|a, _| Wrapping(a.0.leading_zeros()))
        }
        (Function::Unary(CountLeadingZeros), I64 | U64) => {
            Loops.unary::<u64, u64>(|a, _| Wrapping(a.0.leading_zeros().into()))
        }
        _ => None,
    }
}

/// Calls `visit` with the position of each element that has a NaN, among floats or complex numbers.
pub fn find_nans(elements: &[u8], element: ElementType, mut visit: impl FnMut(usize)) {
    macro_rules! find_in {
        ($ty:ty) => {{
            let parts = bytemuck::cast_slice::<u8, $ty>(elements);
            if vectorised(
                #[inline(always)]
                |_| parts.iter().fold(false, |any, x| any | x.is_nan()),
            ) {
                let elements = parts.chunks(element.byte_width() / size_of::<$ty>()).enumerate();
                elements.filter(|(_, x)| x.iter().any(|x| x.is_nan())).for_each(|(n, _)| visit(n));
            }
        }};
    }
    if element.real() == ElementType::F32 { find_in!(f32) } else { find_in!(f64) }
}

/// As [`Layout::read`] from an array of 4- or 8-byte integers in which each is its own offset.
pub fn counter(layout: &Layout, width: usize, start: usize, out: &mut [u8]) {
    macro_rules! count_in {
        ($ty:ty) => {{
            let (out, stride) = (cast_slice_mut::<u8, $ty>(out), layout.axes()[0].stride as $ty);
            vectorised(
                #[inline(always)]
                |_| {
                    layout.runs(
                        start,
                        out.len(),
                        #[inline(always)]
                        |offset, run| {
                            // Left behind its reference, the stride would be read after each store.
                            let (mut next, stride) = (offset as $ty, stride);
                            for slot in &mut out[run] {
                                (*slot, next) = (next, next.wrapping_add(stride));
                            }
                        },
                    )
                },
            )
        }};
    }
    if width == 4 { count_in!(u32) } else { count_in!(u64) }
}
