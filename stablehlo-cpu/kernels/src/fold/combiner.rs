//! The loops of each associative op on each type.

use std::ops::{Add, Mul};

use bytemuck::{cast_slice, cast_slice_mut};
use stablehlo_ir::{BinaryOp, ElementType};

use super::loops::{accumulate, fold_rows, scatter};
use super::scan::{running_sums, running_totals};
use crate::elementwise::{self, Extremes, Half, Real};
use crate::layout::Axis;

/// The loops for one op on one element type.
#[derive(Clone, Copy)]
pub struct Combiner {
    /// The op.
    pub op: BinaryOp,
    /// The bits of the value that every fold starts from.
    pub identity: u64,
    pub(super) width: usize,
    /// Sets each total from one row of terms.
    pub rows: fn(totals: &mut [u8], terms: &[u8]),
    /// Folds into the totals the terms at each multiple of `pitch` bytes; with 0, only the first.
    pub accumulate: fn(totals: &mut [u8], terms: &[u8], pitch: usize),
    /// Folds a window of terms into the totals at each offset that is not negative.
    pub(crate) scatter: fn(totals: &mut [u8], offsets: &[i32], terms: &[u8], window: Axis),
    pub(super) scan: fn(totals: &mut [u8], terms: &[u8], inner: usize),
}

/// `|a, b|` combines two of a type. The method after `then` is applied to each total that is stored.
macro_rules! combiner {
    ($op:expr, $ty:ty, $identity:expr, |$a:ident, $b:ident| $body:expr $(, then $finish:ident)?) => {{
        const IDENTITY: $ty = $identity;
        #[inline(always)]
        fn combine($a: $ty, $b: $ty) -> $ty {
            $body
        }
        let mut identity = [0; 8];
        identity[..size_of::<$ty>()].copy_from_slice(&IDENTITY.to_le_bytes());
        Combiner {
            op: $op,
            identity: u64::from_le_bytes(identity),
            width: size_of::<$ty>(),
            rows: |totals, terms| {
                let totals = cast_slice_mut(totals);
                fold_rows(totals, cast_slice(terms), IDENTITY, combine);
                $(totals.iter_mut().for_each(|total| *total = total.$finish());)?
            },
            accumulate: |totals, terms, pitch| {
                let totals = cast_slice_mut(totals);
                $(if pitch == 0 {
                    return accumulate(totals, cast_slice(terms), 0, #[inline(always)] |a, b| combine(a, b).$finish());
                })?
                accumulate(totals, cast_slice(terms), pitch / size_of::<$ty>(), combine);
                $(totals.iter_mut().for_each(|total| *total = total.$finish());)?
            },
            scatter: |totals, offsets, terms, window| {
                #[inline(always)]
                fn stored(total: $ty, term: $ty) -> $ty {
                    combine(total, term)$(.$finish())?
                }
                scatter(cast_slice_mut(totals), offsets, cast_slice(terms), window, stored)
            },
            scan: |totals, terms, inner| {
                let step = |so_far: $ty, term: $ty| {
                    let total = combine(so_far, term);
                    (total, total$(.$finish())?)
                };
                running_totals(cast_slice_mut(totals), cast_slice(terms), inner, IDENTITY, step)
            },
        }
    }};
}

macro_rules! extreme {
    ($op:expr, $ty:ty, $identity:expr, $exact:ident, $plain:ident) => {{
        fn exact() -> Combiner {
            combiner!($op, $ty, $identity, |a, b| a.$exact(b), then flushed)
        }
        // Half of the instructions do, unless a total needs the right zero or the usual NaN.
        let rows = |totals: &mut [u8], terms: &[u8]| {
            #[inline(always)]
            fn pick(best: $ty, term: $ty) -> $ty {
                let nan = if term.is_nan() { !0 } else { 0 };
                <$ty>::from_bits(term.$plain(best).to_bits() | nan)
            }
            let picked = cast_slice_mut(totals);
            fold_rows(picked, cast_slice(terms), $identity, pick);
            if !picked.iter().all(|total| total.abs() >= <$ty>::MIN_POSITIVE) {
                (exact().rows)(totals, terms);
            }
        };
        Combiner { rows, ..exact() }
    }};
}

macro_rules! floats {
    ($op:expr, $ty:ty) => {
        match $op {
            BinaryOp::Add => Combiner {
                scan: |totals, terms, inner| {
                    let (totals, terms) = (cast_slice_mut(totals), cast_slice(terms));
                    running_sums(totals, terms, inner, |a, b| a + b, f64::from, |x| x as $ty)
                },
                ..combiner!($op, $ty, 0.0, |a, b| a + b)
            },
            BinaryOp::Maximum => {
                extreme!(BinaryOp::Maximum, $ty, <$ty>::NEG_INFINITY, larger, if_greater)
            }
            BinaryOp::Minimum => {
                extreme!(BinaryOp::Minimum, $ty, <$ty>::INFINITY, smaller, if_less)
            }
            BinaryOp::Multiply => combiner!($op, $ty, 1.0, |a, b| a * b),
            _ => return None,
        }
    };
}

/// Each result is rounded to the type, whose one and infinity have these bits.
macro_rules! halves {
    ($op:expr, $half:ty, $one:literal, $infinity:literal) => {{
        #[inline(always)]
        fn apply(a: u16, b: u16, op: impl Fn(f32, f32) -> f32) -> u16 {
            <$half>::nearest(op(<$half>::widen(a), <$half>::widen(b)))
        }
        match $op {
            BinaryOp::Add => Combiner {
                scan: |totals, terms, inner| {
                    let (totals, terms) = (cast_slice_mut(totals), cast_slice(terms));
                    let (add, widen) = (|a, b| apply(a, b, f32::add), |x| <$half>::widen(x).into());
                    running_sums(totals, terms, inner, add, widen, |x| <$half>::nearest(x as f32))
                },
                ..combiner!($op, u16, 0, |a, b| apply(a, b, f32::add))
            },
            BinaryOp::Maximum => {
                combiner!($op, u16, 1 << 15 | $infinity, |a, b| apply(a, b, Real::maximum))
            }
            BinaryOp::Minimum => combiner!($op, u16, $infinity, |a, b| apply(a, b, Real::minimum)),
            BinaryOp::Multiply => combiner!($op, u16, $one, |a, b| apply(a, b, f32::mul)),
            _ => return None,
        }
    }};
}

macro_rules! integers {
    ($op:expr, $is_signed:expr, $signed:ty, $ty:ty) => {
        match ($op, $is_signed) {
            (BinaryOp::Add, _) => combiner!($op, $ty, 0, |a, b| a.wrapping_add(b)),
            (BinaryOp::Maximum, false) => combiner!($op, $ty, 0, |a, b| a.max(b)),
            (BinaryOp::Maximum, true) => combiner!($op, $signed, <$signed>::MIN, |a, b| a.max(b)),
            (BinaryOp::Minimum, false) => combiner!($op, $ty, <$ty>::MAX, |a, b| a.min(b)),
            (BinaryOp::Minimum, true) => combiner!($op, $signed, <$signed>::MAX, |a, b| a.min(b)),
            (BinaryOp::Multiply, _) => combiner!($op, $ty, 1, |a, b| a.wrapping_mul(b)),
            _ => return None,
        }
    };
}

impl Combiner {
    /// `None` if there are no loops for this op and type.
    pub fn new(op: BinaryOp, element: ElementType) -> Option<Self> {
        use ElementType::*;
        Some(match (element, op) {
            (BF16, _) => halves!(op, elementwise::Bf16, 0x3f80, 0x7f80),
            (F16, _) => halves!(op, elementwise::F16, 0x3c00, 0x7c00),
            (F32, _) => floats!(op, f32),
            (F64, _) => floats!(op, f64),
            (I8 | U8, _) => integers!(op, element == I8, i8, u8),
            (I16 | U16, _) => integers!(op, element == I16, i16, u16),
            (I32 | U32, _) => integers!(op, element == I32, i32, u32),
            (I64 | U64, _) => integers!(op, element == I64, i64, u64),
            (Bool, BinaryOp::And | BinaryOp::Minimum | BinaryOp::Multiply) => {
                combiner!(BinaryOp::And, u8, 1, |a, b| a & b)
            }
            (Bool, BinaryOp::Add | BinaryOp::Maximum | BinaryOp::Or) => {
                combiner!(BinaryOp::Or, u8, 0, |a, b| a | b)
            }
            _ => return None,
        })
    }

    /// Sets each total to the identity.
    #[inline]
    pub fn reset(&self, totals: &mut [u8]) {
        crate::fill(totals, &self.identity.to_le_bytes()[..self.width]);
    }
}
