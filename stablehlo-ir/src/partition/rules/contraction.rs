//! Rules of the ops that sum, or otherwise reduce, over dimensions.

use super::rule::{Kind, Linearity, Rule};
use crate::op::{self, BinaryOp};
use crate::types::TensorType;

pub fn reduce(
    mut rule: Rule,
    op: &op::Reduce,
    input: &TensorType,
    combiner: Option<BinaryOp>,
) -> Rule {
    let count = rule.results.len();
    let each = |dim: usize| (0..count).map(move |tensor| (tensor, dim));
    let mut kept = 0;
    for (dim, &size) in input.dims().iter().enumerate() {
        if op.dimensions.contains(&dim) {
            rule.link(
                size,
                if combiner.is_some() { Kind::Reduced } else { Kind::Whole },
                each(dim),
                [],
            );
        } else {
            rule.link(size, Kind::Parallel, each(dim), each(kept));
            kept += 1;
        }
    }
    let Some(combiner) = combiner else { return rule };
    let linearity = if combiner == BinaryOp::Add { Linearity::Joint } else { Linearity::None };
    Rule { combiner, accumulator: Some(1), linearity, ..rule }
}

pub fn dot(mut rule: Rule, op: &op::DotGeneral, operands: &[&TensorType]) -> Rule {
    let lhs = operands[0].dims();
    let mut result_dims = (0..).map(|dim| (0, dim));
    for (&left, &right) in op.lhs_batching_dimensions.iter().zip(&op.rhs_batching_dimensions) {
        rule.link(lhs[left], Kind::Parallel, [(0, left), (1, right)], result_dims.next());
    }
    for (&left, &right) in op.lhs_contracting_dimensions.iter().zip(&op.rhs_contracting_dimensions)
    {
        rule.link(lhs[left], Kind::Reduced, [(0, left), (1, right)], []);
    }
    for (side, operand) in operands.iter().enumerate() {
        for (dim, &size) in operand.dims().iter().enumerate() {
            if rule.operands[side][dim].is_empty() {
                rule.link(size, Kind::Parallel, [(side, dim)], result_dims.next());
            }
        }
    }
    rule
}

pub fn convolution(mut rule: Rule, op: &op::Convolution, operands: &[&TensorType]) -> Rule {
    let (input, kernel) = (operands[0].dims(), operands[1].dims());
    let unless_grouped = |groups: usize, kind| if groups == 1 { kind } else { Kind::Whole };
    let groups = op.feature_group_count * op.batch_group_count;
    let (batch, feature, output) =
        (op.input_batch_dimension, op.input_feature_dimension, op.kernel_output_feature_dimension);
    rule.link(
        input[batch],
        unless_grouped(op.batch_group_count, Kind::Parallel),
        [(0, batch)],
        [(0, op.output_batch_dimension)],
    );
    rule.link(
        kernel[output],
        unless_grouped(groups, Kind::Parallel),
        [(1, output)],
        [(0, op.output_feature_dimension)],
    );
    if op.feature_group_count == 1 {
        rule.link(
            input[feature],
            Kind::Reduced,
            [(0, feature), (1, op.kernel_input_feature_dimension)],
            [],
        );
    }
    for (&from, &to) in op.input_spatial_dimensions.iter().zip(&op.output_spatial_dimensions) {
        rule.link(input[from], Kind::Whole, [(0, from)], [(0, to)]);
    }
    rule
}
