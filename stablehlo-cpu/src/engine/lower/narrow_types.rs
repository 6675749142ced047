//! Ops on the types that have no vector loops of their own, such as `f8E4M3FN` and `i4`, and
//! `reduce_precision`. They become integer arithmetic, or tables that the evaluator fills.

use std::sync::OnceLock;

use stablehlo_cpu_kernels::{FloatMode, Function};
use stablehlo_ir::ElementType::{self, BF16, F32, I8, I32, U8, U32};
use stablehlo_ir::op::ComparisonDirection::{Ge, Lt, Ne};
use stablehlo_ir::op::ReducePrecision;
use stablehlo_ir::{BinaryOp, ElementKind, NarrowFloat, Op};

use super::arithmetic::is_half;
use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::scalar::{Bits, ScalarOp, conversion, kernel_for};
use crate::storage::Storage;

/// Fewer elements take the evaluator less time than a table does.
const MANY_ELEMENTS: usize = 4096;
const SIGN: Bits = 1 << 31;

fn is_integer(element: ElementType) -> bool {
    matches!(element.kind(), ElementKind::Signed | ElementKind::Unsigned)
}

fn tabulate(kernel: &ScalarOp, operands: &[u8], bytes: usize) -> Option<Storage> {
    let mut table = Storage::zeroed(bytes).ok()?;
    let entries = table.bytes_mut().ok()?;
    FloatMode::Ieee.run(|| kernel.map([operands, &[], &[]], entries));
    Some(table)
}

/// What each `f32` whose low 16 bits are zero becomes.
fn rounding_table(to: ElementType) -> Option<Storage> {
    static TABLES: [OnceLock<Option<Storage>>; ElementType::ALL.len()] =
        [const { OnceLock::new() }; ElementType::ALL.len()];
    let make = || {
        let singles: Vec<u32> = (0..1 << 16).map(|high| high << 16).collect();
        tabulate(&conversion(F32, to, false), bytemuck::cast_slice(&singles), singles.len())
    };
    TABLES[ElementType::ALL.iter().position(|&element| element == to)?].get_or_init(make).clone()
}

impl Graph {
    /// For an op of one operand that has no vector loop. `None` leaves it to the evaluator's.
    pub(super) fn without_loop(
        &mut self,
        op: &Op,
        x: &Array,
        result: ElementType,
    ) -> Option<Array> {
        let from = x.element;
        (x.count() >= MANY_ELEMENTS && self.uniform_array(x).is_none()).then_some(())?;
        match op {
            Op::ReducePrecision(to) => self.reduce_precision(to, x),
            Op::Convert if is_integer(from) && from.bit_width() < 8 => {
                let byte = self.byte_of_short_integer(x)?;
                self.convert(&byte, result)
            }
            Op::Convert if is_integer(from) && is_integer(result) && result.bit_width() < 8 => {
                let byte = self.convert(x, U8)?;
                let low = self.binary_with(BinaryOp::And, &byte, (1 << result.bit_width()) - 1)?;
                self.same_bits(&low, result)
            }
            _ if from.byte_width() == 1 => {
                let (kernel, all) =
                    (kernel_for(op, from, result, self.flush)?, Vec::from_iter(0..=255));
                let table = tabulate(&kernel, &all, all.len() * result.byte_width())?;
                let byte = self.same_bits(x, U8)?;
                self.look_up(table, result, &byte)
            }
            Op::Convert if (from == F32 || is_half(from)) && NarrowFloat::of(result).is_some() => {
                self.round_to_byte(x, result)
            }
            _ => None,
        }
    }

    pub(super) fn same_bits(&mut self, x: &Array, element: ElementType) -> Option<Array> {
        self.vector(Function::Bitcast(element), &[x], element)
    }

    fn byte_of_short_integer(&mut self, x: &Array) -> Option<Array> {
        let (byte, shift) = match x.element.kind() {
            ElementKind::Signed => (I8, BinaryOp::ShiftRightArithmetic),
            _ => (U8, BinaryOp::ShiftRightLogical),
        };
        let (byte, spare) = (self.same_bits(x, byte)?, 8 - x.element.bit_width() as Bits);
        let raised = self.binary_with(BinaryOp::ShiftLeft, &byte, spare)?;
        self.binary_with(shift, &raised, spare)
    }

    fn look_up(&mut self, table: Storage, element: ElementType, index: &Array) -> Option<Array> {
        let count = table.bytes().len() / element.byte_width();
        let table = self.array(Kind::Constant(table), &[], element, &[count]);
        let index = self.convert(index, I32)?;
        Some(self.take(&table, &index, &[1], &index.shape))
    }

    /// The low half of an `f32` can only break a tie, so one bit stands for all of it.
    fn round_to_byte(&mut self, x: &Array, result: ElementType) -> Option<Array> {
        (result.byte_width() == 1).then_some(())?;
        let single = self.convert(x, F32)?;
        let bits = self.same_bits(&single, U32)?;
        let low = self.binary_with(BinaryOp::And, &bits, 0xffff)?;
        let sticky = self.binary_with(BinaryOp::Minimum, &low, 1)?;
        let high = self.binary_with(BinaryOp::ShiftRightLogical, &bits, 16)?;
        let index = self.binary(BinaryOp::Or, &high, &sticky)?;
        self.look_up(rounding_table(result)?, result, &index)
    }

    fn reduce_precision(&mut self, to: &ReducePrecision, x: &Array) -> Option<Array> {
        (matches!(x.element, BF16 | F32) && to.mantissa_bits > 0).then_some(())?;
        let single = self.convert(x, F32)?;
        let bits = self.same_bits(&single, U32)?;
        let mut magnitude = self.binary_with(BinaryOp::And, &bits, SIGN - 1)?;
        if let dropped @ 1.. = 23_usize.saturating_sub(to.mantissa_bits) as Bits {
            let kept = self.binary_with(BinaryOp::ShiftRightLogical, &magnitude, dropped)?;
            let parity = self.binary_with(BinaryOp::And, &kept, 1)?;
            let half = self.binary_with(BinaryOp::Add, &parity, (1 << (dropped - 1)) - 1)?;
            let raised = self.binary(BinaryOp::Add, &magnitude, &half)?;
            magnitude = self.binary_with(BinaryOp::And, &raised, SIGN - (1 << dropped))?;
        }
        if to.exponent_bits < 8 {
            let bias = (1 << to.exponent_bits.saturating_sub(1)) - 1;
            let infinity = f32::INFINITY.to_bits().into();
            let [limits, beyond] = [[(128 - bias) << 23, (128 + bias) << 23], [0, infinity]]
                .map(|pair| pair.map(|bits| self.scalar(U32, bits)));
            let is_small = self.compare(Lt, &magnitude, &limits[0])?;
            let is_large = self.compare(Ge, &magnitude, &limits[1])?;
            magnitude = self.select(&is_large, &beyond[1], &magnitude)?;
            magnitude = self.select(&is_small, &beyond[0], &magnitude)?;
        }
        let sign = self.binary_with(BinaryOp::And, &bits, SIGN)?;
        let reduced = self.binary(BinaryOp::Or, &magnitude, &sign)?;
        let (reduced, is_nan) =
            (self.same_bits(&reduced, F32)?, self.compare(Ne, &single, &single)?);
        let result = self.select(&is_nan, &single, &reduced)?;
        self.convert(&result, x.element)
    }
}
