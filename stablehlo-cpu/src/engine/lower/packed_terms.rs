//! Products of narrow types, with neighbours along the depth in one word, since one instruction
//! multiplies and adds all of a word's terms.

use std::cmp::Reverse;

use stablehlo_cpu_kernels::{Arithmetic, Contraction, Index, Role};
use stablehlo_ir::BinaryOp;
use stablehlo_ir::ElementType::{self, BF16, F32, I8, I16, I32, U8, U16};

use super::contraction::{kept_count, own_axes, sizes, view};
use crate::engine::array::Array;
use crate::engine::graph::Graph;
use crate::scalar::Bits;
use crate::tensor::Dims;

/// Packing is a pass over each operand, which fewer rows or columns would not repay.
const SMALLEST_SIDE: usize = 12;
/// The same for `bf16`, whose instruction gains less.
const SMALLEST_BF16_SIDE: usize = 96;
/// What turning over the top bit of a byte adds to a signed one, or takes from an unsigned one.
const BIAS: Bits = 0x80;

/// The position of an index whose terms can go `terms` to a word.
fn packed_axis(indices: &[Index], terms: usize) -> Option<usize> {
    indices.iter().rposition(|x| {
        x.role == Role::Depth && x.size.is_multiple_of(terms) && !x.strides[..2].contains(&0)
    })
}

impl Graph {
    /// The sums, if the operands are conversions of narrow types that are worth packing.
    pub(super) fn packed_sums(
        &mut self,
        operands: [&Array; 2],
        indices: &[Index],
    ) -> Option<Array> {
        let types = [self.narrow_type(operands[0])?, self.narrow_type(operands[1])?];
        let [_, m, n, _] = sizes(indices)?;
        // Packing would unfold the windows of a convolution.
        let is_plain = |side: usize| {
            own_axes(indices, side).iter().map(|&n| indices[n].size).product::<usize>()
                <= self[operands[side].node].count
        };
        let (pairs, smallest) = match types {
            [BF16, BF16] => (Arithmetic::Bf16Pairs, SMALLEST_BF16_SIDE),
            _ => (Arithmetic::Pairs, SMALLEST_SIDE),
        };
        (m.min(n) >= smallest && is_plain(0) && is_plain(1)).then_some(())?;
        let are_bytes = types.iter().all(|ty| ty.byte_width() == 1);
        if Arithmetic::has_quads() && are_bytes && packed_axis(indices, 4).is_some() {
            return self.sums_of_quads(operands, types, indices);
        }
        let ([left, right], indices) = self.pack(operands, indices, 2)?;
        self.matrix_product(pairs, [&left, &right], indices)
    }

    fn narrow_type(&self, x: &Array) -> Option<ElementType> {
        let element = self[self.narrow_source(x.node)?.0].element;
        match (element, x.element) {
            (I8 | I16 | U8, I32) => Some(element),
            // The instruction always flushes subnormals.
            (BF16, F32) if self.flush && Arithmetic::has_bf16_pairs() => Some(element),
            _ => None,
        }
    }

    /// The instruction takes unsigned bytes `x` and signed bytes `y`. An operand of the other type
    /// is biased to suit it, and what that adds to the sums is taken off again.
    fn sums_of_quads(
        &mut self,
        operands: [&Array; 2],
        types: [ElementType; 2],
        indices: &[Index],
    ) -> Option<Array> {
        let offsets = operands.map(|x| x.offset);
        let x = Contraction::new(Arithmetic::Word, indices, offsets).column_side();
        let (y, (mut words, packed)) = (1 - x, self.pack(operands, indices, 4)?);
        let (is_x_raised, is_y_lowered) = (types[x] == I8, types[y] == U8);
        for (side, _) in [(x, is_x_raised), (y, is_y_lowered)].into_iter().filter(|pair| pair.1) {
            let whole = Array::dense(words[side].node, I32, &[self[words[side].node].count]);
            words[side].node = self
                .binary_with(BinaryOp::Xor, &whole, BIAS * 0x0101_0101)
                .map(|x| self.flat(&x))?;
        }
        let sums = self.matrix_product(Arithmetic::Quads, words.each_ref(), packed)?;
        let shape: Dims = indices[..kept_count(indices)].iter().map(|index| index.size).collect();
        let mut sums = Array::dense(self.flat(&sums), I32, &shape);
        if is_x_raised {
            let excess = self.bias_times_sums(operands, y, indices, 0)?;
            sums = self.binary(BinaryOp::Subtract, &sums, &excess)?;
        }
        if is_y_lowered {
            let raised_by = if is_x_raised { BIAS * sizes(indices)?[3] as Bits } else { 0 };
            let lack = self.bias_times_sums(operands, x, indices, raised_by as u32)?;
            sums = self.binary(BinaryOp::Add, &sums, &lack)?;
        }
        Some(sums)
    }

    /// For each result, the bias times the sum of `more` and one operand's factors.
    fn bias_times_sums(
        &mut self,
        operands: [&Array; 2],
        side: usize,
        indices: &[Index],
        more: u32,
    ) -> Option<Array> {
        let (kept, all) = (kept_count(indices), view(operands, side, indices));
        let own: Dims = (0..kept).filter(|&n| indices[n].strides[side] != 0).collect();
        let axes: Dims = own.iter().copied().chain(kept..indices.len()).collect();
        let summed: Dims = (own.len()..axes.len()).collect();
        let factors = self.convert(&self.before_widening(&all.permuted(&axes)), I32)?;
        let sums = self.fold(BinaryOp::Add, &factors, &summed)?;
        let sums = self.binary_with(BinaryOp::Add, &sums, more.into())?;
        Some(self.binary_with(BinaryOp::Multiply, &sums, BIAS)?.broadcast(&own, &all.shape[..kept]))
    }

    /// The same view of the narrow elements. Converting that never stores the whole array wide.
    fn before_widening(&self, x: &Array) -> Array {
        let narrow = self[x.node].inputs[0];
        Array { node: narrow, element: self[narrow].element, ..x.clone() }
    }

    /// Both operands with this many terms to a word, and the indices into those.
    fn pack(
        &mut self,
        operands: [&Array; 2],
        indices: &[Index],
        terms: usize,
    ) -> Option<([Array; 2], Vec<Index>)> {
        let (packed, mut changed, bits) =
            (packed_axis(indices, terms)?, indices.to_vec(), 32 / terms);
        changed[packed].size /= terms;
        let mut pack = |side: usize| {
            let mut axes = own_axes(indices, side);
            axes.sort_by_key(|&n| Reverse(indices[n].strides[side].abs()));
            let mut view = operands[side].with_axes(axes.iter().map(|&n| {
                let step = if n == packed { terms as isize } else { 1 };
                (changed[n].size, indices[n].strides[side] * step)
            }));
            let mut words = None;
            for term in 0..terms {
                let narrow = self.before_widening(&view);
                let narrow = match narrow.element {
                    BF16 => self.same_bits(&narrow, U16)?,
                    _ if terms == 4 => self.convert(&narrow, U8)?,
                    _ => narrow,
                };
                let mut low = self.convert(&narrow, I32)?;
                if terms == 2 {
                    low = self.binary_with(BinaryOp::And, &low, 0xffff)?;
                }
                words = Some(match words {
                    Some(words) => {
                        let placed =
                            self.binary_with(BinaryOp::ShiftLeft, &low, (term * bits) as Bits)?;
                        self.binary(BinaryOp::Or, &words, &placed)?
                    }
                    None => low,
                });
                view.offset += indices[packed].strides[side];
            }
            let words = words?;
            axes.iter()
                .zip(&words.strides)
                .for_each(|(&n, &stride)| changed[n].strides[side] = stride);
            Some(words)
        };
        Some(([pack(0)?, pack(1)?], changed))
    }
}
