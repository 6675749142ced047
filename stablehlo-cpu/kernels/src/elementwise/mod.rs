//! Vector loops for the common elementwise ops and types.

#[macro_use]
mod loops;
mod complex;
mod convert;
mod float;
mod function;
mod integer;
mod math;

use bytemuck::cast_slice_mut;
use stablehlo_ir::{ElementKind, ElementType};

pub use self::function::{Function, Map};
pub(crate) use self::math::Real;
use crate::layout::Layout;
use crate::simd::vectorised;

/// The loop of a function whose last operand is an `operand`, if there is one.
pub fn elementwise(function: Function, operand: ElementType) -> Option<Map> {
    match (function, operand.kind()) {
        (Function::Bitcast(_), _) => Some(|out, [a, ..]| out.copy_from_slice(a)),
        (Function::Convert(result), _) => convert::conversion(operand, result),
        (Function::Select, _) => select(operand.byte_width()),
        (_, ElementKind::Complex) => complex::function(function, operand),
        (_, ElementKind::Float) => float::function(function, operand),
        _ => integer::function(function, operand),
    }
}

/// The loop of `second(first(a, b), c)`, which rounds as the two would, if there is one.
pub fn chain(first: Function, second: Function, element: ElementType) -> Option<Map> {
    match element {
        ElementType::F32 | ElementType::F64 => float::chain(first, second, element),
        ElementType::I32 | ElementType::U32 => integer::chain(first, second),
        _ => None,
    }
}

fn select(width: usize) -> Option<Map> {
    Some(match width {
        1 => ternary!(|p: u8, a: u8, b| if p & 1 == 1 { a } else { b }),
        2 => ternary!(|p: u8, a: u16, b| if p & 1 == 1 { a } else { b }),
        4 => ternary!(|p: u8, a: u32, b| if p & 1 == 1 { a } else { b }),
        8 => ternary!(|p: u8, a: u64, b| if p & 1 == 1 { a } else { b }),
        _ => return None,
    })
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
                            let mut next = offset as $ty;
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
