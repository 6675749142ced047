//! Cholesky factors and triangular systems, as counted loops over columns.

use stablehlo_ir::op::ComparisonDirection::{Eq, Ge, Gt, Lt};
use stablehlo_ir::op::{TransposeKind, TriangularSolve};
use stablehlo_ir::{ElementType, Op, UnaryOp};

use super::arrays::{Array, values};

/// With one axis of batches, and in at least single precision.
fn as_batch(matrices: Array<'_>, transposed: bool) -> Array<'_> {
    let dims = matrices.dims();
    let (batch, matrix) = dims.split_at(dims.len() - 2);
    transpose_if(
        transposed,
        matrices.widened().reshape(&[batch.iter().product(), matrix[0], matrix[1]]),
    )
}

fn transpose_if(condition: bool, matrices: Array<'_>) -> Array<'_> {
    if condition { matrices.transpose(&[0, 2, 1]) } else { matrices }
}

/// What `step` makes of `first` in so many turns. It is given the turn.
fn repeat<'w>(
    turns: usize,
    first: Array<'w>,
    step: impl FnOnce(Array<'w>, Array<'w>) -> Array<'w>,
) -> Array<'w> {
    let (sink, zero) = (first.sink, first.sink.scalar(ElementType::I32, 0.0));
    let types = || vec![zero.ty().into(), first.ty().into()];
    let condition = sink.region(types(), |params| {
        vec![sink.arrays(params)[0].compare(Lt, zero.like(turns as f64)).value]
    });
    let body = sink.region(types(), |params| {
        let state = sink.arrays(params);
        values(&[state[0] + 1.0, step(state[0], state[1])])
    });
    sink.push(Op::While, &[zero, first], &[condition, body], vec![zero.ty(), first.ty()])[1]
}

/// The other triangle is zero, and a matrix that is not positive definite gives NaNs.
pub(super) fn cholesky(matrices: Array<'_>, lower: bool) -> Array<'_> {
    // If A = U*U, then the transpose of U is the lower factor of the transpose of A.
    let (matrices, sink) = (as_batch(matrices, !lower), matrices.sink);
    let (n, element) = (matrices.dims()[1], matrices.element());
    let (rows, columns) =
        (sink.iota(ElementType::I32, &[n, 1], 0), sink.iota(ElementType::I32, &[1, n], 1));
    let factors = repeat(n, matrices, |j, rest| {
        let column = rest.slice_from(2, j, 1);
        let pivot = column.slice_from(1, j, 1).real();
        let root = pivot
            .compare(Gt, pivot.like(0.0))
            .select(pivot.unary(UnaryOp::Sqrt), pivot.like(f64::NAN))
            .convert(element);
        let column = rows.compare(Eq, j).select(root, column / root);
        let reduced = rest - column * transpose_if(true, column).conjugate();
        columns.compare(Eq, j).select(column, columns.compare(Gt, j).select(reduced, rest))
    });
    // A NaN spreads to the last pivot.
    let last = factors.slice(1, n - 1..n).slice(2, n - 1..n);
    transpose_if(
        !lower,
        last.compare(Eq, last)
            .select(rows.compare(Ge, columns).select(factors, last.like(0.0)), last * f64::NAN),
    )
}

pub(super) fn triangular_solve<'w>(
    solve: &TriangularSolve,
    a: Array<'w>,
    b: Array<'w>,
) -> Array<'w> {
    // Transposing both sides turns a system on the right into one on the left.
    let flips = (solve.transpose_a != TransposeKind::NoTranspose) == solve.left_side;
    let (a, b, is_lower) =
        (as_batch(a, flips), as_batch(b, !solve.left_side), solve.lower != flips);
    let a = if solve.transpose_a == TransposeKind::Adjoint { a.conjugate() } else { a };
    let n = a.dims()[1];
    let rows = a.sink.iota(ElementType::I32, &[n, 1], 0);
    let solution = repeat(n, b, |turn, rest| {
        let i = if is_lower { turn } else { turn.like(n as f64 - 1.0) - turn };
        let (column, row) = (a.slice_from(2, i, 1), rest.slice_from(1, i, 1));
        let row = if solve.unit_diagonal { row } else { row / column.slice_from(1, i, 1) };
        rows.compare(Eq, i).select(
            row,
            rows.compare(if is_lower { Gt } else { Lt }, i).select(rest - column * row, rest),
        )
    });
    transpose_if(!solve.left_side, solution)
}
