//! How the dimensions of each op's operands and results correspond, as in an einsum formula.
//!
//! One [`Rule`] serves both to propagate layouts through an op and to run it on shards.

mod contraction;
mod indexing;
mod shape;

use super::layout::{Axes, Axis};
use super::plain::call_target;
use crate::{BinaryOp, Module, Op, Operation, TensorType, UnaryOp};

pub use self::indexing::localize;

/// What happens to an op when a factor is split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Each partition computes its own part of the results.
    Parallel,
    /// Each partition computes a partial result.
    Reduced,
    /// The op needs all of it, but its results are best split like its operands.
    Whole,
}

/// An index of the formula.
pub struct Factor {
    pub size: usize,
    pub kind: Kind,
}

/// The factors of each dimension of a tensor, outermost first. A dimension with none is not split.
pub type Dims = Vec<Vec<usize>>;

/// The operands in which an op is linear, so that partial sums pass through it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linearity {
    None,
    /// In all of them together, as a sum is.
    Joint,
    /// In each of the first so many, while the others are fixed, as a product is.
    Separate(usize),
}

pub struct Rule {
    pub factors: Vec<Factor>,
    pub operands: Vec<Dims>,
    pub results: Vec<Dims>,
    /// How the partial results of a reduced factor combine.
    pub combiner: BinaryOp,
    /// The operand that is combined into the result, and so must count only once.
    pub accumulator: Option<usize>,
    pub linearity: Linearity,
}

impl Rule {
    /// A rule without factors.
    pub fn new(operands: &[&TensorType], results: &[&TensorType]) -> Self {
        let blank =
            |types: &[&TensorType]| types.iter().map(|ty| vec![Vec::new(); ty.rank()]).collect();
        Self {
            factors: Vec::new(),
            operands: blank(operands),
            results: blank(results),
            combiner: BinaryOp::Add,
            accumulator: None,
            linearity: Linearity::None,
        }
    }

    /// Adds a factor to these dimensions, each given as a tensor's position and a dimension of it.
    pub fn link(
        &mut self,
        size: usize,
        kind: Kind,
        operands: impl IntoIterator<Item = (usize, usize)>,
        results: impl IntoIterator<Item = (usize, usize)>,
    ) {
        let factor = self.factors.len();
        self.factors.push(Factor { size, kind });
        operands.into_iter().for_each(|(tensor, dim)| self.operands[tensor][dim].push(factor));
        results.into_iter().for_each(|(tensor, dim)| self.results[tensor][dim].push(factor));
    }

    /// Links dimension `dim` of every tensor that has one.
    pub fn link_all(&mut self, dim: usize, size: usize, kind: Kind) {
        let having = |tensors: &[Dims]| -> Vec<_> {
            (0..tensors.len())
                .filter(|&tensor| dim < tensors[tensor].len())
                .map(|tensor| (tensor, dim))
                .collect()
        };
        self.link(size, kind, having(&self.operands), having(&self.results));
    }

    /// Links all tensors dimension by dimension; those for which `is_parallel` fails are whole.
    pub fn aligned(mut self, sizes: &[usize], is_parallel: impl Fn(usize) -> bool) -> Self {
        for (dim, &size) in sizes.iter().enumerate() {
            self.link_all(dim, size, if is_parallel(dim) { Kind::Parallel } else { Kind::Whole });
        }
        self
    }

    fn linear(self, linearity: Linearity) -> Self {
        Self { linearity, ..self }
    }

    /// Shares out the axes of one dimension among its factors. A factor gets some only if those
    /// before it are used up; axes that fit no factor are left out.
    pub fn project<'a>(
        &self,
        axes: &Axes,
        factors: &[usize],
        mut dim: &'a [Axis],
    ) -> Vec<(usize, &'a [Axis])> {
        if let &[only] = factors {
            return vec![(only, dim)];
        }
        let mut shares = Vec::new();
        for &factor in factors {
            let share = axes.dividing(dim, self.factors[factor].size);
            shares.push((factor, share));
            dim = &dim[share.len()..];
            if axes.size(share) != self.factors[factor].size {
                break;
            }
        }
        shares
    }
}

/// Whether the op is a custom call that is known to treat each element alone.
pub fn is_elementwise_call(op: &Op) -> bool {
    matches!(call_target(op), Some("mhlo.erf" | "annotate_device_placement" | "LayoutConstraint"))
}

/// The rule of an op on static tensors, if it has one.
pub fn rule_of(module: &Module, operation: &Operation) -> Option<Rule> {
    let tensors = |values: &[crate::Value]| {
        values.iter().map(|&value| module.ty(value).as_tensor()).collect::<Option<Vec<_>>>()
    };
    let (operands, results) = (tensors(operation.operands())?, tensors(operation.results())?);
    let (op, result) = (operation.op(), *results.first()?);
    let rule = Rule::new(&operands, &results);
    let all_but_last =
        |rule: Rule, count: usize| rule.aligned(result.dims(), |dim| dim + count < result.rank());
    Some(match op {
        _ if op.is_elementwise() => rule
            .aligned(result.dims(), |_| true)
            .linear(elementwise_linearity(op, &operands, result)),
        _ if is_elementwise_call(op) && operands == [result] && results.len() == 1 => {
            rule.aligned(result.dims(), |_| true)
        }
        Op::CustomCall(_)
            if call_target(op) == Some("mhlo.topk")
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
        Op::Slice(_) | Op::DynamicSlice(_) => rule
            .aligned(result.dims(), |dim| result.dims()[dim] == operands[0].dims()[dim])
            .linear(Linearity::Separate(1)),
        Op::DynamicUpdateSlice => {
            rule.aligned(result.dims(), |dim| result.dims()[dim] == operands[1].dims()[dim])
        }
        Op::Gather(gather) => {
            indexing::gather(rule, gather, &operands, result).linear(Linearity::Separate(1))
        }
        Op::Scatter(scatter) => {
            indexing::scatter(rule, scatter, &operands, combiner(module, operation))
        }
        Op::Reduce(reduce) => {
            contraction::reduce(rule, reduce, operands[0], combiner(module, operation))
        }
        Op::DotGeneral(dot) => {
            contraction::dot(rule, dot, &operands).linear(Linearity::Separate(2))
        }
        Op::Convolution(convolution) => contraction::convolution(rule, convolution, &operands),
        Op::ReduceWindow(window) => rule.aligned(result.dims(), |dim| {
            [&window.window_dimensions, &window.window_strides, &window.base_dilations]
                .iter()
                .all(|list| list[dim] == 1)
                && window.padding[dim] == (0, 0)
        }),
        Op::SelectAndScatter(window) => rule.aligned(result.dims(), |dim| {
            (window.window_dimensions[dim], window.window_strides[dim], window.padding[dim])
                == (1, 1, (0, 0))
        }),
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
/// it must be commutative, and either idempotent or have zero as its identity.
fn combiner(module: &Module, operation: &Operation) -> Option<BinaryOp> {
    use BinaryOp::{Add, And, Maximum, Minimum, Or, Xor};
    let body = &module[*operation.regions().first()?];
    let (&[x, y], &[result]) = (body.params(), body.results()) else { return None };
    let producer = module.producer(result)?;
    match producer.op() {
        Op::Binary(op @ (Add | And | Maximum | Minimum | Or | Xor))
            if producer.operands() == [x, y] || producer.operands() == [y, x] =>
        {
            Some(*op)
        }
        _ => None,
    }
}
