//! `dot_general` and `convolution`, which are both sums of products over strided axes.

use std::cmp::Reverse;
use std::sync::Arc;

use stablehlo_cpu_kernels::{Arithmetic, Contraction, Function, Index, Map, Role};
use stablehlo_ir::op::{Convolution, DotGeneral};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, Op, TensorType, UnaryOp, Value};

use super::{Lowerer, Readers};
use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::Id;
use crate::ops::shape::Padding;
use crate::strided::{other_axes, pick};
use crate::tensor::Dims;

/// Sums of up to this many terms are written out when they have no matrix product in them.
const MAX_UNROLLED_TERMS: usize = 49;
/// A factor with no more rows and terms than this fills too little of a tile.
const SMALL_SIDE: usize = 4;
/// A smaller operand stays in the cache once it is converted.
const LARGE_OPERAND: usize = 1 << 14;

impl Lowerer<'_> {
    pub(super) fn dot(
        &mut self,
        dot: &DotGeneral,
        operands: [&Array; 2],
        value: Value,
        ty: &TensorType,
    ) -> Option<Array> {
        let [lhs, rhs] = self.graph.factors(operands, ty.element())?;
        let result = self.result_layout(value, ty);
        let mut out = result.strides.iter().copied();
        let mut indices = Vec::new();
        let mut index = |role, left: Option<usize>, right: Option<usize>| {
            let (left, right) = (
                left.map(|n| (lhs.shape[n], lhs.strides[n])),
                right.map(|n| (rhs.shape[n], rhs.strides[n])),
            );
            let out = if role == Role::Depth { None } else { out.next() };
            let strides =
                [left.map(|axis| axis.1), right.map(|axis| axis.1), out].map(|s| s.unwrap_or(0));
            indices.extend(left.or(right).map(|(size, _)| Index { role, size, strides }));
        };
        let (lhs_batch, lhs_summed) =
            (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
        let (rhs_batch, rhs_summed) =
            (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
        lhs_batch.iter().zip(rhs_batch).for_each(|(&l, &r)| index(Role::Batch, Some(l), Some(r)));
        other_axes(lhs.rank(), &[lhs_batch, lhs_summed])
            .into_iter()
            .for_each(|l| index(Role::Row, Some(l), None));
        other_axes(rhs.rank(), &[rhs_batch, rhs_summed])
            .into_iter()
            .for_each(|r| index(Role::Column, None, Some(r)));
        lhs_summed.iter().zip(rhs_summed).for_each(|(&l, &r)| index(Role::Depth, Some(l), Some(r)));
        Some(Array { node: self.graph.contract([&lhs, &rhs], indices, ty.element())?, ..result })
    }

    pub(super) fn convolution(
        &mut self,
        conv: &Convolution,
        operands: [&Array; 2],
        value: Value,
        ty: &TensorType,
    ) -> Option<Array> {
        let factors = self.graph.factors(operands, ty.element())?;
        let result = self.result_layout(value, ty);
        self.graph.convolve_in_phases(conv, factors, result)
    }

    /// A result that is only ever transposed is written in that order to begin with.
    fn result_layout(&self, value: Value, ty: &TensorType) -> Array {
        if let Readers::One(reader) = self.readers[value.index()]
            && let Op::Transpose(op) = self.module[reader].op()
        {
            return Array::dense(0, ty.element(), &pick(ty.dims(), &op.permutation))
                .unpermuted(&op.permutation);
        }
        Array::dense(0, ty.element(), ty.dims())
    }
}

impl Graph {
    /// `result` gives the type, the shape and the order in memory.
    pub(super) fn convolve(
        &mut self,
        conv: &Convolution,
        [input, mut kernel]: [Array; 2],
        result: Array,
    ) -> Option<Array> {
        let mut paddings = vec![Padding::default(); input.rank()];
        for (n, &(low, high)) in conv.padding.iter().enumerate() {
            paddings[conv.input_spatial_dimensions[n]] =
                Padding { low, high, interior: conv.lhs_dilation[n] - 1 };
            if conv.window_reversal[n] {
                kernel.reverse(conv.kernel_spatial_dimensions[n]);
            }
        }
        let zero = self.scalar(input.element, 0);
        let input = self.pad(&input, &zero, &paddings)?;

        let axis = |array: &Array, axis: usize| (array.shape[axis], array.strides[axis]);
        // A product can only wrap on an axis of size one, where it is never used.
        let times = |stride: isize, factor: usize| stride.wrapping_mul(factor as isize);
        let groups = conv.feature_group_count * conv.batch_group_count;
        let (batch, out_batch) = axis(&result, conv.output_batch_dimension);
        let (features, kernel_feature) = axis(&kernel, conv.kernel_input_feature_dimension);
        let (outputs, kernel_output) = axis(&kernel, conv.kernel_output_feature_dimension);
        let (outputs, out_output) =
            (outputs / groups, result.strides[conv.output_feature_dimension]);
        let in_batch = input.strides[conv.input_batch_dimension];
        let in_feature = input.strides[conv.input_feature_dimension];
        let in_group = if conv.batch_group_count > 1 {
            times(in_batch, batch)
        } else {
            times(in_feature, features)
        };
        let mut indices = vec![
            Index {
                role: Role::Batch,
                size: groups,
                strides: [in_group, times(kernel_output, outputs), times(out_output, outputs)],
            },
            Index { role: Role::Row, size: batch, strides: [in_batch, 0, out_batch] },
            Index { role: Role::Column, size: outputs, strides: [0, kernel_output, out_output] },
            Index { role: Role::Depth, size: features, strides: [in_feature, kernel_feature, 0] },
        ];
        for n in 0..conv.padding.len() {
            let stride = input.strides[conv.input_spatial_dimensions[n]];
            let (size, out) = axis(&result, conv.output_spatial_dimensions[n]);
            indices.push(Index {
                role: Role::Row,
                size,
                strides: [times(stride, conv.window_strides[n]), 0, out],
            });
            let (size, tap) = axis(&kernel, conv.kernel_spatial_dimensions[n]);
            indices.push(Index {
                role: Role::Depth,
                size,
                strides: [times(stride, conv.rhs_dilation[n]), tap, 0],
            });
        }
        Some(Array { node: self.contract([&input, &kernel], indices, result.element)?, ..result })
    }

    /// The operands in the type that their products are summed in. `None` if there is none.
    fn factors(&mut self, operands: [&Array; 2], result: ElementType) -> Option<[Array; 2]> {
        use ElementType::*;
        let types = [operands[0].element, operands[1].element, result];
        let is_integer =
            |ty: &ElementType| matches!(ty.kind(), ElementKind::Signed | ElementKind::Unsigned);
        let sum = match types {
            [C64, C64, C64] | [C128, C128, C128] => result,
            // A sum of booleans is whether any product holds.
            [Bool, Bool, Bool] => F32,
            // Sums wrap, so only their low bits matter.
            _ if types.iter().all(is_integer) => {
                if result.bit_width() > 32 {
                    I64
                } else {
                    I32
                }
            }
            _ if types.iter().any(|&ty| ty.kind() != ElementKind::Float || ty == F8E8M0FNU) => {
                return None;
            }
            _ if types.contains(&F64) => F64,
            _ => F32,
        };
        Some([self.convert(operands[0], sum)?, self.convert(operands[1], sum)?])
    }

    fn contract(
        &mut self,
        operands: [&Array; 2],
        mut indices: Vec<Index>,
        result: ElementType,
    ) -> Option<Id> {
        indices.retain(|index| index.size > 1);
        indices.sort_by_key(|index| Reverse((index.strides[2], index.strides[0].abs())));
        let sums = match result.kind() {
            _ if is_written_out(&indices, result)? => self.written_out(operands, &indices)?,
            _ if is_many_tiny(&indices, result)? => {
                self.written_out_along_batches(operands, indices)?
            }
            ElementKind::Complex => self.complex_sums(operands, &indices)?,
            _ => self.real_sums(operands, indices)?,
        };
        let converted = self.convert(&sums, result)?;
        Some(self.flat(&converted))
    }

    /// Each term as an elementwise product.
    fn written_out(&mut self, operands: [&Array; 2], indices: &[Index]) -> Option<Array> {
        let (kept, summed) = indices.split_at(kept_count(indices));
        let terms = [0, 1].map(|side| view(operands, side, summed).layout());
        let mut sum = None;
        for term in 0..terms[0].count() {
            let [lhs, rhs] = [0, 1]
                .map(|side| Array { offset: terms[side].at(term), ..view(operands, side, kept) });
            let product = self.binary(BinaryOp::Multiply, &lhs, &rhs)?;
            sum = Some(match sum {
                Some(sum) => self.binary(BinaryOp::Add, &sum, &product)?,
                None => product,
            });
        }
        sum
    }

    /// As [`written_out`](Self::written_out), on copies whose batches are innermost and so fill vectors.
    fn written_out_along_batches(
        &mut self,
        operands: [&Array; 2],
        mut indices: Vec<Index>,
    ) -> Option<Array> {
        let is_batch = |index: &Index| index.role == Role::Batch;
        let copies = [0, 1].map(|side| {
            let mut axes = own_axes(&indices, side);
            axes.sort_by_key(|&n| {
                if is_batch(&indices[n]) { isize::MAX } else { -indices[n].strides[side] }
            });
            let source = view(operands, side, &indices).permuted(&axes);
            let copy = Array::dense(self.flat(&source), source.element, &source.shape);
            axes.iter()
                .zip(&copy.strides)
                .for_each(|(&n, &stride)| indices[n].strides[side] = stride);
            copy
        });
        let kept = kept_count(&indices);
        let mut order: Dims = (0..kept).collect();
        order.sort_by_key(|&n| is_batch(&indices[n]));
        indices[..kept].sort_by_key(is_batch);
        Some(self.written_out(copies.each_ref(), &indices)?.unpermuted(&order))
    }

    fn complex_sums(&mut self, operands: [&Array; 2], indices: &[Index]) -> Option<Array> {
        // Each part is taken of the whole node, so that the strides still hold.
        let mut part = |op, x: &Array| {
            let part = self.unary(op, &Array::dense(x.node, x.element, &[self[x.node].count]))?;
            Some(Array { node: self.flat(&part), element: part.element, ..x.clone() })
        };
        let (a, b) = (part(UnaryOp::Real, operands[0])?, part(UnaryOp::Imag, operands[0])?);
        let (c, d) = (part(UnaryOp::Real, operands[1])?, part(UnaryOp::Imag, operands[1])?);
        let [ac, bd, ad, bc] = [[&a, &c], [&b, &d], [&a, &d], [&b, &c]]
            .map(|pair| self.real_sums(pair, indices.into()));
        let (real, imaginary) =
            (self.binary(BinaryOp::Subtract, &ac?, &bd?)?, self.binary(BinaryOp::Add, &ad?, &bc?)?);
        self.apply(&Op::Binary(BinaryOp::Complex), &[&real, &imaginary], operands[0].element)
    }

    /// The sums, in the order in which the indices put them in memory.
    fn real_sums(&mut self, operands: [&Array; 2], indices: Vec<Index>) -> Option<Array> {
        let [batches, m, n, _] = sizes(&indices)?;
        if m == 1 && n == 1 && batches > 1 {
            let products = self.binary(
                BinaryOp::Multiply,
                &view(operands, 0, &indices),
                &view(operands, 1, &indices),
            )?;
            return self.fold(
                BinaryOp::Add,
                &products,
                &(kept_count(&indices)..indices.len()).collect::<Dims>(),
            );
        }
        let arithmetic = match operands[0].element {
            _ if let Some(sums) = self.packed_sums(operands, &indices) => return Some(sums),
            ElementType::F32 => Arithmetic::Single,
            ElementType::F64 => Arithmetic::Double,
            ElementType::I32 => Arithmetic::Word,
            _ => Arithmetic::Long,
        };
        self.matrix_product(arithmetic, operands, indices)
    }

    /// As [`real_sums`](Self::real_sums), by the kernel.
    pub(super) fn matrix_product(
        &mut self,
        arithmetic: Arithmetic,
        operands: [&Array; 2],
        mut indices: Vec<Index>,
    ) -> Option<Array> {
        let [batches, m, n, k] = sizes(&indices)?;
        let element = match arithmetic {
            Arithmetic::Bf16Pairs => ElementType::F32,
            _ => operands[0].element,
        };
        let (outermost, count) = (kept_count(&indices), batches * m * n);
        // A long sum with few results is cut into parts, which threads can share.
        let is_long = k >= 4096 && count <= k.min(1 << 16);
        let parts = (2..=8)
            .rfind(|&parts| is_long && indices[outermost].size.is_multiple_of(parts))
            .unwrap_or(1);
        indices[outermost].size /= parts;
        let Index { size, strides: [left, right, _], .. } = indices[outermost];
        let strides = [left * size as isize, right * size as isize, count as isize];
        indices.push(Index { role: Role::Batch, size: parts, strides });
        let mut contraction = Contraction::new(arithmetic, &indices, operands.map(|x| x.offset));
        let mut inputs = operands.map(|x| x.node);
        if let Some(side) = contraction.widening_side()
            && let Some((narrow, widen)) =
                self.narrow_source(inputs[side]).filter(|&(id, _)| self[id].count >= LARGE_OPERAND)
        {
            contraction.widen_with(widen, self[narrow].width());
            inputs[side] = narrow;
        }
        let partial =
            self.array(Kind::Contract(Arc::new(contraction)), &inputs, element, &[parts, count]);
        self.fold(BinaryOp::Add, &partial, &[0])
    }

    /// The narrower node of which this one is a conversion, and the loop of that.
    pub(super) fn narrow_source(&self, id: Id) -> Option<(Id, Map)> {
        let Kind::Map(Mapper::Vector(Function::Convert(_), widen)) = self[id].kind else {
            return None;
        };
        let source = self[id].inputs[0];
        (self[source].width() < self[id].width()).then_some((source, widen))
    }
}

/// One operand along these indices.
pub(super) fn view(operands: [&Array; 2], side: usize, indices: &[Index]) -> Array {
    operands[side].with_axes(indices.iter().map(|index| (index.size, index.strides[side])))
}

/// The positions of the indices along which an operand varies.
pub(super) fn own_axes(indices: &[Index], side: usize) -> Dims {
    (0..indices.len()).filter(|&n| indices[n].strides[side] != 0).collect()
}

/// The number of indices that the result has. They come first.
pub(super) fn kept_count(indices: &[Index]) -> usize {
    indices.partition_point(|index| index.role != Role::Depth)
}

/// The numbers of batches, rows, columns and terms. `None` if one is too large.
pub(super) fn sizes(indices: &[Index]) -> Option<[usize; 4]> {
    let size = |role| {
        indices.iter().filter(|i| i.role == role).try_fold(1usize, |n, i| n.checked_mul(i.size))
    };
    Some([size(Role::Batch)?, size(Role::Row)?, size(Role::Column)?, size(Role::Depth)?])
}

/// Whether it is a long batch of tiny products that the kernel would do one by one, or four times.
fn is_many_tiny(indices: &[Index], result: ElementType) -> Option<bool> {
    let [batches, m, n, k] = sizes(indices)?;
    let is_awkward = m.min(n) == 1 || result.kind() == ElementKind::Complex;
    Some(is_awkward && batches >= 256 && m.max(n).max(k) <= SMALL_SIDE)
}

/// Whether vectors are better filled by the results of one term than by a matrix product.
fn is_written_out(indices: &[Index], result: ElementType) -> Option<bool> {
    let [batches, m, n, k] = sizes(indices)?;
    let innermost = indices.iter().rfind(|index| index.role != Role::Depth);
    let is_depthwise =
        m.min(n) == 1 && m.max(n) > 1 && innermost.is_some_and(|index| index.role == Role::Batch);
    // Complex numbers would take four products, and passes to part and join them.
    let is_long = m.max(n) >= 256 || result.kind() == ElementKind::Complex;
    // A few results are then scalars in a loop's machine code.
    let is_small =
        k <= SMALL_SIDE && m.min(n) <= SMALL_SIDE && (is_long || batches * m * n <= SMALL_SIDE);
    Some(k == 1 || is_small || is_depthwise && k <= MAX_UNROLLED_TERMS)
}
