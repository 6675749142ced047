//! How a collective combines the contributions.

use stablehlo_cpu_kernels::{FloatMode, Function, Map, Threads, elementwise, with_scratch};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType};

use crate::error::Result;
use crate::ops::body::Body;
use crate::ops::reduce;
use crate::tensor::Tensor;

/// The elements whose running totals stay in the cache while all contributions pass.
const BLOCK: usize = 2048;
/// It errs high, since other devices may be using the cores.
const BYTES_PER_NANOSECOND: usize = 64;

pub(crate) struct Reducer<'a> {
    body: Body<'a>,
    /// What the body does, if it is one op whose terms may be taken in any order.
    op: Option<BinaryOp>,
    mode: FloatMode,
    threads: Threads,
}

/// The engine's loops for an op, which give the evaluator's bits.
enum Loops {
    Direct(Map),
    /// From a half-precision type to `f32`, the op, and back.
    Widened([Map; 3]),
}

impl Loops {
    fn of(op: BinaryOp, element: ElementType) -> Option<Self> {
        use ElementType::{BF16, F16, F32};
        if !matches!(element, BF16 | F16) {
            let is_exact = element.kind() != ElementKind::Complex || op == BinaryOp::Add;
            return elementwise(Function::Binary(op), element)
                .filter(|_| is_exact)
                .map(Self::Direct);
        }
        Some(Self::Widened([
            elementwise(Function::Convert(F32), element)?,
            elementwise(Function::Binary(op), F32)?,
            elementwise(Function::Convert(element), F32)?,
        ]))
    }

    /// `room` has six times the bytes of `out`.
    fn run(&self, out: &mut [u8], operands: [&[u8]; 2], room: &mut [u8]) {
        match self {
            Self::Direct(map) => map(out, &[operands[0], operands[1], &[]]),
            Self::Widened([widen, map, narrow]) => {
                let (a, rest) = room.split_at_mut(2 * out.len());
                let (b, wide) = rest[..4 * out.len()].split_at_mut(a.len());
                widen(a, &[operands[0], &[], &[]]);
                widen(b, &[operands[1], &[], &[]]);
                map(wide, &[a, b, &[]]);
                narrow(out, &[wide, &[], &[]]);
            }
        }
    }
}

impl<'a> Reducer<'a> {
    /// `op` is the body's only op, if it has just one.
    pub(crate) fn new(body: Body<'a>, op: Option<BinaryOp>, flush: bool, threads: Threads) -> Self {
        use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        let op = op.filter(|op| matches!(op, Add | And | Maximum | Minimum | Multiply | Or | Xor));
        Self { body, op, mode: FloatMode::flushing(flush), threads }
    }

    pub(super) fn op(&self) -> Option<BinaryOp> {
        self.op
    }

    /// Whether the pool's threads share the elements of one call of [`combine`](Self::combine).
    pub(super) fn uses_threads(&self, element: ElementType) -> bool {
        self.op.and_then(|op| Loops::of(op, element)).is_some()
    }

    /// From the first to the last.
    pub(super) fn combine(&mut self, mut parts: Vec<Tensor>) -> Result<Tensor> {
        let first = parts.remove(0);
        let element = first.element();
        let loops = self.op.and_then(|op| Loops::of(op, element)).filter(|_| !first.is_empty());
        let Some((loops, (last, middle))) = loops.zip(parts.split_last()) else {
            return parts.into_iter().try_fold(first, |so_far, part| {
                reduce::map(&[so_far, part], element, &mut self.body)
            });
        };
        let block = BLOCK * element.byte_width();
        let fill = |start: usize, out: &mut [u8], scratch: &mut [u8]| {
            let (totals, room) = scratch.split_at_mut(2 * block);
            for (start, out) in (start..).step_by(block).zip(out.chunks_mut(block)) {
                let (range, length) = (start..start + out.len(), out.len());
                let (mut so_far, mut next) = totals.split_at_mut(block);
                let mut unread = Some(&first.bytes()[range.clone()]);
                for part in middle {
                    let total = unread.take().unwrap_or(&so_far[..length]);
                    loops.run(&mut next[..length], [total, &part.bytes()[range.clone()]], room);
                    std::mem::swap(&mut so_far, &mut next);
                }
                loops.run(out, [unread.unwrap_or(&so_far[..length]), &last.bytes()[range]], room);
            }
        };
        let (mode, bytes) = (self.mode, first.bytes().len());
        let threads =
            self.threads.for_work(bytes.saturating_mul(parts.len()) / BYTES_PER_NANOSECOND);
        let share = threads.share(bytes.div_ceil(block)) * block;
        Tensor::filled_by(element, first.dims(), |out| {
            threads.for_each(out.chunks_mut(share).enumerate(), |(n, out)| {
                with_scratch(8 * block, |scratch| mode.run(|| fill(n * share, out, scratch)))
            })
        })
    }
}
