//! Turns a formula into a loop of AVX2 or AVX-512 instructions.

mod allocate;
mod codes;
mod function;
mod instruction;
mod memory;
mod select;
mod widths;

use self::instruction::Body;
use super::signature::{Function, Generator, Shape, Signature, Source};
use super::turn::{self, Vectors};
use crate::elementwise::Formula;

/// The numbers of instructions for which several vectors are computed side by side. Beyond a few
/// dozen, the CPU cannot see far enough ahead to overlap one turn of the loop with the next.
const INTERLEAVED: std::ops::Range<usize> = 24..2000;

pub(super) fn generator() -> Option<Generator> {
    let is_available = crate::has_fma() && is_x86_feature_detected!("f16c");
    is_available.then_some(Generator { has_instructions: turn::is_for_vectors, can_pick, compile })
}

fn has_long_vectors(shape: Shape) -> bool {
    crate::simd::has_avx512() && shape.suits(16)
}

/// Without AVX-512's permutations of two vectors, a loop of its own is quicker.
fn can_pick(source: Source, shape: Shape) -> bool {
    has_long_vectors(shape) && matches!(source.width, 4 | 8) && source.stride <= 4
}

fn compile(formula: &Formula, signature: &Signature) -> Option<Function> {
    let shape = signature.shape;
    let bytes = if has_long_vectors(shape) { 64 } else { 32 };
    let most = match formula.operations.len() {
        size if !INTERLEAVED.contains(&size) => 1,
        // AVX-512 has the registers for four.
        size if bytes == 64 && size >= 2 * INTERLEAVED.start => 4,
        _ => 2,
    };
    let mut body = Body::new(Vectors::new(bytes, most, shape));
    turn::emit(formula, signature, body.vectors, &mut body);
    function::assemble(&body, signature)
}
