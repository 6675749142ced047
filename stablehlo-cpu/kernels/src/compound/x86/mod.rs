//! Turns a formula into a loop of AVX2 or AVX-512 instructions.

mod allocate;
mod codes;
mod function;
mod instruction;
mod memory;
mod select;
mod widths;

pub(super) use self::function::Function;
use self::instruction::Vectors;
use super::{Shape, Source};
use crate::elementwise::Formula;

/// The numbers of instructions for which several vectors are computed side by side. Beyond a few
/// dozen, the CPU cannot see far enough ahead to overlap one turn of the loop with the next.
const INTERLEAVED: std::ops::Range<usize> = 24..2000;

pub(super) fn is_available() -> bool {
    crate::has_fma() && is_x86_feature_detected!("f16c")
}

pub(super) fn has_instructions(formula: &Formula) -> bool {
    formula.operations.iter().all(|operation| select::is_vector(operation.primitive))
}

/// The code, and how many elements each turn of its loop does.
pub(super) fn compile(
    formula: &Formula,
    sources: &[Source],
    result_widths: &[usize],
    shape: Shape,
) -> Option<(Function, usize)> {
    // The last turn overlaps the one before it, which a short row would repay badly.
    let fits = |lanes: usize| shape.row.next_multiple_of(lanes) <= shape.row + shape.row / 4;
    let bytes = if crate::simd::has_avx512() && fits(16) && shape.row >= 16 { 64 } else { 32 };
    let lanes = (bytes / 4).min(1 << shape.row.ilog2());
    let most = match formula.operations.len() {
        size if !INTERLEAVED.contains(&size) => 1,
        // AVX-512 has the registers for four.
        size if bytes == 64 && size >= 2 * INTERLEAVED.start => 4,
        _ => 2,
    };
    let suits = |&count: &usize| count <= most && shape.row >= count * lanes && fits(count * lanes);
    let count = match shape.row / lanes {
        // One turn then does the whole row.
        3 if most > 1 && shape.row.is_multiple_of(lanes) => 3,
        _ => [4, 2].into_iter().find(suits).unwrap_or(1),
    };
    let vectors = Vectors { bytes, lanes, count };
    let body = select::select(formula, sources, result_widths, vectors);
    let function =
        function::assemble(&body, sources.len() + result_widths.len(), vectors, shape.has_rows)?;
    Some((function, lanes * count))
}
