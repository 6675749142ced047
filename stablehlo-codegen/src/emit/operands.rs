//! Matrix products and convolutions as one thing: a batch of matrices times another.

use stablehlo_ir::op::{Convolution, DotGeneral};
use stablehlo_ir::{Module, Op, Operation, Value};

use super::elements::Elements;
use super::index::Index;
use crate::classify::tensor;
use crate::scalar::Element;

/// The left matrices have `rows` and `depth`, and the right ones `depth` and `columns`.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) batch: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) depth: usize,
}

pub(super) struct Operands<'a> {
    pub(super) shape: Shape,
    values: [Value; 2],
    result: &'a [usize],
    form: Form<'a>,
}

enum Form<'a> {
    /// With the axes of each operand that are neither batched nor summed.
    Dot(&'a DotGeneral, [Vec<usize>; 2]),
    /// A group is a matrix. Its rows are images and places, and its depth is the window and the features.
    Convolution(&'a Convolution),
}

impl<'a> Operands<'a> {
    pub(super) fn of(module: &'a Module, operation: &'a Operation) -> Self {
        let values = [operation.operands()[0], operation.operands()[1]];
        let ([left, right], result) = (
            values.map(|value| tensor(module, value).dims()),
            tensor(module, operation.results()[0]).dims(),
        );
        let size =
            |dims: &[usize], axes: &[usize]| axes.iter().map(|&axis| dims[axis]).product::<usize>();
        let (form, shape) = match operation.op() {
            Op::DotGeneral(dot) => {
                let others = |dims: &[usize], batch: &[usize], summed: &[usize]| {
                    (0..dims.len())
                        .filter(|axis| !batch.contains(axis) && !summed.contains(axis))
                        .collect::<Vec<_>>()
                };
                let free = [
                    others(left, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions),
                    others(right, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions),
                ];
                let (batch, depth) = (
                    size(left, &dot.lhs_batching_dimensions),
                    size(left, &dot.lhs_contracting_dimensions),
                );
                let shape = Shape {
                    batch,
                    rows: size(left, &free[0]),
                    columns: size(right, &free[1]),
                    depth,
                };
                (Form::Dot(dot, free), shape)
            }
            Op::Convolution(conv) => {
                let batch = conv.feature_group_count * conv.batch_group_count;
                let shape = Shape {
                    batch,
                    rows: size(result, &row_axes(conv)),
                    columns: result[conv.output_feature_dimension] / batch,
                    depth: size(right, &depth_axes(conv)),
                };
                (Form::Convolution(conv), shape)
            }
            op => unreachable!("{} is no product", op.name()),
        };
        Self { shape, values, result, form }
    }

    pub(super) fn left<'k>(
        &self,
        elements: &Elements<'k>,
        batch: &Index,
        row: &Index,
        turn: &Index,
    ) -> Element<'k> {
        let (value, dims) = (self.values[0], elements.dims(self.values[0]));
        let conv = match &self.form {
            Form::Dot(dot, free) => {
                let index =
                    batch.along(&dot.lhs_batching_dimensions, dims) + row.along(&free[0], dims);
                return elements
                    .get(value, &(index + turn.along(&dot.lhs_contracting_dimensions, dims)));
            }
            Form::Convolution(conv) => conv,
        };
        let pick = |dims: &[usize], axes: Vec<usize>| {
            axes.into_iter().map(|axis| dims[axis]).collect::<Vec<_>>()
        };
        let (places, window) = (
            pick(self.result, row_axes(conv)),
            pick(elements.dims(self.values[1]), depth_axes(conv)),
        );
        let (place, within, last) =
            (row.coordinates(&places), turn.coordinates(&window), window.len() - 1);
        let group_start =
            |groups: usize, size: usize| batch.clone() * if groups > 1 { size as i64 } else { 0 };

        let mut axes = vec![(Index::default(), 1); dims.len()];
        axes[conv.input_batch_dimension].0 =
            group_start(conv.batch_group_count, places[0]) + place[0].clone();
        axes[conv.input_feature_dimension].0 =
            group_start(conv.feature_group_count, window[last]) + within[last].clone();
        for (spatial, &axis) in conv.input_spatial_dimensions.iter().enumerate() {
            let within = match conv.window_reversal[spatial] {
                true => within[spatial].clone() * -1 + (window[spatial] as i64 - 1),
                false => within[spatial].clone(),
            };
            let position = place[spatial + 1].clone() * conv.window_strides[spatial] as i64
                + within * conv.rhs_dilation[spatial] as i64;
            axes[axis] = (position + -conv.padding[spatial].0, conv.lhs_dilation[spatial]);
        }
        let (is_inside, element) = elements.get_padded(value, axes.into_iter());
        Element::select(is_inside, element, Element::zero(elements.builder, element.ty))
    }

    pub(super) fn right<'k>(
        &self,
        elements: &Elements<'k>,
        batch: &Index,
        column: &Index,
        turn: &Index,
    ) -> Element<'k> {
        let dims = elements.dims(self.values[1]);
        let index = match &self.form {
            Form::Dot(dot, free) => {
                batch.along(&dot.rhs_batching_dimensions, dims)
                    + column.along(&free[1], dims)
                    + turn.along(&dot.rhs_contracting_dimensions, dims)
            }
            Form::Convolution(conv) => {
                self.feature(batch, column).along(&[conv.kernel_output_feature_dimension], dims)
                    + turn.along(&depth_axes(conv), dims)
            }
        };
        elements.get(self.values[1], &index)
    }

    /// Where an element of the product is in the result.
    pub(super) fn position(&self, batch: &Index, row: &Index, column: &Index) -> Index {
        match &self.form {
            Form::Dot(..) => Index::join(
                [batch, row, column].map(Index::clone),
                &[self.shape.batch, self.shape.rows, self.shape.columns],
            ),
            Form::Convolution(conv) => {
                row.along(&row_axes(conv), self.result)
                    + self
                        .feature(batch, column)
                        .along(&[conv.output_feature_dimension], self.result)
            }
        }
    }

    fn feature(&self, group: &Index, column: &Index) -> Index {
        group.clone() * self.shape.columns as i64 + column.clone()
    }
}

fn row_axes(conv: &Convolution) -> Vec<usize> {
    [&[conv.output_batch_dimension], &conv.output_spatial_dimensions[..]].concat()
}

fn depth_axes(conv: &Convolution) -> Vec<usize> {
    [&conv.kernel_spatial_dimensions[..], &[conv.kernel_input_feature_dimension]].concat()
}
