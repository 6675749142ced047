//! How the dimensions of each op's operands and results correspond, as in an einsum formula.
//!
//! One [`Rule`] serves both to propagate layouts through an op and to run it on shards.

mod contraction;
mod custom_call;
mod indexing;
mod known_indices;
mod rule;
mod shape;

use crate::module::{Module, Operation};
use crate::op::{BinaryOp, Op, UnaryOp};
use crate::types::TensorType;

pub use self::custom_call::{batch_rule, stated_rule};
pub use self::indexing::localize;
pub use self::known_indices::{constant_indices, counted_dim};
use self::rule::tensor_types;
pub use self::rule::{Dims, Factor, Kind, Linearity, Rule};
pub use self::shape::windows_tile;

/// Whether the op is a custom call that is known to treat each element alone.
pub fn is_elementwise_call(op: &Op) -> bool {
    matches!(op.call_target(), Some("mhlo.erf" | "annotate_device_placement" | "LayoutConstraint"))
}

/// The rule of an op on static tensors, if it has one.
pub fn rule_of(module: &Module, operation: &Operation) -> Option<Rule> {
    let (operands, results) = tensor_types(module, operation)?;
    let (op, result) = (operation.op(), *results.first()?);
    let rule = Rule::new(&operands, &results);
    let all_but_last =
        |rule: Rule, count: usize| rule.aligned(result.dims(), |dim| dim + count < result.rank());
    let counted = |position: usize, vector_dim| {
        move |entry| counted_dim(module, operation.operands()[position], vector_dim, entry)
    };
    Some(match op {
        _ if op.is_elementwise() => rule
            .aligned(result.dims(), |_| true)
            .linear(elementwise_linearity(op, &operands, result)),
        _ if is_elementwise_call(op) && operands == [result] && results.len() == 1 => {
            rule.aligned(result.dims(), |_| true)
        }
        Op::CustomCall(_)
            if op.call_target() == Some("mhlo.topk")
                && operands.len() == 1
                && operands[0].rank() == result.rank() =>
        {
            all_but_last(rule, 1)
        }
        Op::Constant(constant) if constant.value.is_splat() => {
            rule.aligned(result.dims(), |_| true)
        }
        Op::Iota(_) => rule.aligned(result.dims(), |_| true),
        Op::BitcastConvert => {
            rule.aligned(&result.dims()[..result.rank().min(operands[0].rank())], |_| true)
        }
        Op::Cholesky(_) | Op::TriangularSolve(_) => all_but_last(rule, 2),
        Op::Fft(fft) => all_but_last(rule, fft.fft_length.len()),
        Op::Sort(sort) => rule.aligned(result.dims(), |dim| {
            dim as i64 != sort.dimension.rem_euclid(result.rank() as i64)
        }),
        Op::BroadcastInDim(broadcast) => {
            shape::broadcast(rule, broadcast, operands[0], result).linear(Linearity::Joint)
        }
        Op::Reshape => shape::reshape(rule, operands[0], result)?.linear(Linearity::Joint),
        Op::Transpose(transpose) => {
            shape::transpose(rule, transpose, result).linear(Linearity::Joint)
        }
        Op::Concatenate(concatenate) => {
            rule.aligned(result.dims(), |dim| dim != concatenate.dimension).linear(Linearity::Joint)
        }
        Op::Reverse(reverse) => rule
            .aligned(result.dims(), |dim| !reverse.dimensions.contains(&dim))
            .linear(Linearity::Joint),
        Op::Pad(pad) => shape::pad(rule, pad, result).linear(Linearity::Joint),
        Op::DynamicSlice(_) => {
            shape::dynamic_slice(rule, operands[0], result).linear(Linearity::Separate(1))
        }
        Op::Slice(_) => rule
            .aligned(result.dims(), |dim| result.dims()[dim] == operands[0].dims()[dim])
            .linear(Linearity::Separate(1)),
        Op::DynamicUpdateSlice => {
            rule.aligned(result.dims(), |dim| result.dims()[dim] == operands[1].dims()[dim])
        }
        Op::Gather(gather) => {
            indexing::gather(rule, gather, &operands, result, &counted(1, gather.index_vector_dim))
                .linear(Linearity::Separate(1))
        }
        Op::Scatter(scatter) => {
            let counted = counted(results.len(), scatter.index_vector_dim);
            indexing::scatter(rule, scatter, &operands, combiner(module, operation), &counted)
        }
        Op::Reduce(reduce) => {
            contraction::reduce(rule, reduce, operands[0], combiner(module, operation))
        }
        Op::DotGeneral(dot) => {
            contraction::dot(rule, dot, &operands).linear(Linearity::Separate(2))
        }
        Op::Convolution(convolution) => {
            contraction::convolution(rule, convolution, &operands, result)
        }
        Op::ReduceWindow(window) => rule.aligned(result.dims(), |dim| {
            [&window.window_dimensions, &window.window_strides, &window.base_dilations]
                .iter()
                .all(|list| list[dim] == 1)
                && window.padding[dim] == (0, 0)
        }),
        Op::SelectAndScatter(window) => shape::select_and_scatter(rule, window, &operands),
        _ => return None,
    })
}

fn elementwise_linearity(op: &Op, operands: &[&TensorType], result: &TensorType) -> Linearity {
    let is_float = |ty: &TensorType| ty.element().kind() == crate::ElementKind::Float;
    match op {
        Op::Binary(BinaryOp::Add | BinaryOp::Subtract) | Op::Unary(UnaryOp::Negate) => {
            Linearity::Joint
        }
        Op::Convert if is_float(operands[0]) && is_float(result) => Linearity::Joint,
        Op::Binary(BinaryOp::Multiply) => Linearity::Separate(2),
        _ => Linearity::None,
    }
}

/// The op that a body applies to its two parameters, if partial results may be combined with it:
/// it must be commutative, and either idempotent or have an [`identity`].
fn combiner(module: &Module, operation: &Operation) -> Option<BinaryOp> {
    use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
    let body = &module[*operation.regions().first()?];
    let (&[x, y], &[result]) = (body.params(), body.results()) else { return None };
    let producer = module.producer(result)?;
    match producer.op() {
        Op::Binary(op @ (Add | And | Maximum | Minimum | Multiply | Or | Xor))
            if producer.operands() == [x, y] || producer.operands() == [y, x] =>
        {
            Some(*op)
        }
        _ => None,
    }
}

/// The identity of a combiner that must take each term exactly once.
pub fn identity(combiner: BinaryOp) -> Option<f32> {
    match combiner {
        BinaryOp::Add | BinaryOp::Xor => Some(0.0),
        BinaryOp::Multiply => Some(1.0),
        _ => None,
    }
}
