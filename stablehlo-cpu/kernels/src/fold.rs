//! Reductions and running totals with an associative op.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use stablehlo_ir::{BinaryOp, ElementType};

use crate::elementwise::{Extremes, Real, nearest_bf16, nearest_f16};
use crate::layout::Axis;
use crate::scan::{running_sums, running_totals};
use crate::short_runs::{by_length, combine_ends};
use crate::simd::{prefetch, transposed, vectorised};
use crate::threads::Threads;
use crate::transfer::eight_lines;

/// Rows shorter than this are folded from left to right, and longer ones in several lanes.
pub const SEQUENTIAL_ROW: usize = 16;
/// From this length on, a row is folded in several vectors.
const WIDE_ROW: usize = 64;
/// How many bytes of totals stay in the cache while the rows pass.
const STRIP_BYTES: usize = 8192;
/// How many short windows ahead to ask for memory.
const LOOKAHEAD: usize = 16;

/// The loops for one op on one element type.
#[derive(Clone, Copy)]
pub struct Combiner {
    /// The op.
    pub op: BinaryOp,
    /// The bits of the value that every fold starts from.
    pub identity: u64,
    width: usize,
    /// Sets each total from one row of terms.
    pub rows: fn(totals: &mut [u8], terms: &[u8]),
    /// Folds into the totals the terms at each multiple of `pitch` bytes; with 0, only the first.
    pub accumulate: fn(totals: &mut [u8], terms: &[u8], pitch: usize),
    /// Folds a window of terms into the totals at each offset that is not negative.
    pub(crate) scatter: fn(totals: &mut [u8], offsets: &[i32], terms: &[u8], window: Axis),
    scan: fn(totals: &mut [u8], terms: &[u8], inner: usize),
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

/// The sum of floats, whose results `$round` takes to their type.
macro_rules! sum {
    ($ty:ty, $round:expr) => {
        Combiner {
            scan: |totals, terms, inner| {
                let add = |a: $ty, b: $ty| $round(a + b);
                running_sums(cast_slice_mut(totals), cast_slice(terms), inner, add, |x| x as $ty)
            },
            ..combiner!(BinaryOp::Add, $ty, 0.0, |a, b| $round(a + b))
        }
    };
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
            BinaryOp::Add => sum!($ty, std::convert::identity),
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
            (F32, _) => floats!(op, f32),
            (F64, _) => floats!(op, f64),
            (I8 | U8, _) => integers!(op, element == I8, i8, u8),
            (I16 | U16, _) => integers!(op, element == I16, i16, u16),
            (I32 | U32, _) => integers!(op, element == I32, i32, u32),
            (I64 | U64, _) => integers!(op, element == I64, i64, u64),
            (Bool, BinaryOp::And) => combiner!(op, u8, 1, |a, b| a & b),
            (Bool, BinaryOp::Or) => combiner!(op, u8, 0, |a, b| a | b),
            _ => return None,
        })
    }

    /// The same loops on `f32`, where each result is rounded to a `narrow` float type if it has to be.
    pub fn rounding_to(self, narrow: ElementType) -> Self {
        use {BinaryOp::*, ElementType::*};
        match (self.op, narrow) {
            (Add, BF16) => sum!(f32, nearest_bf16),
            (Add, F16) => sum!(f32, nearest_f16),
            (Multiply, BF16) => combiner!(Multiply, f32, 1.0, |a, b| nearest_bf16(a * b)),
            (Multiply, F16) => combiner!(Multiply, f32, 1.0, |a, b| nearest_f16(a * b)),
            _ => self,
        }
    }

    /// Sets each total to the identity.
    #[inline]
    pub fn reset(&self, totals: &mut [u8]) {
        crate::fill(totals, &self.identity.to_le_bytes()[..self.width]);
    }
}

/// A fold along the middle axis of terms whose shape is `[_, length, inner]`.
#[derive(Clone, Copy)]
pub struct Fold {
    /// How terms combine.
    pub combiner: Combiner,
    /// The size of the axis that is folded.
    pub length: usize,
    /// The number of elements between neighbours along it.
    pub inner: usize,
    /// Each run of this many terms has a total of its own. The last may be shorter.
    pub block: usize,
}

impl Fold {
    /// The size that the folded axis has in the totals.
    pub fn blocks(&self) -> usize {
        self.length.div_ceil(self.block)
    }

    /// Folds each block from first to last, many columns at once.
    pub fn columns(&self, totals: &mut [u8], terms: &[u8], threads: Threads) {
        let Combiner { width, accumulate, .. } = self.combiner;
        let (pitch, blocks) = (self.inner * width, self.blocks());
        let threads = threads.for_work(terms.len() / 24);
        if totals.len() == pitch && pitch <= STRIP_BYTES && threads.count() == 1 {
            self.combiner.reset(totals);
            return accumulate(totals, terms, pitch);
        }
        let share = match threads.share(totals.len()) {
            share if pitch <= STRIP_BYTES / 4 => share.next_multiple_of(pitch),
            share => share.next_multiple_of(1024),
        };
        threads.for_each(totals.chunks_mut(share).enumerate(), |(part, mut rest)| {
            self.combiner.reset(rest);
            let mut position = part * share;
            while !rest.is_empty() {
                let (row, column) = (position / pitch, position % pitch);
                let strip;
                (strip, rest) = rest.split_at_mut(rest.len().min(pitch - column).min(STRIP_BYTES));
                let (outer, first) = (row / blocks, row % blocks * self.block);
                let count = self.block.min(self.length - first);
                let start = (outer * self.length + first) * pitch + column;
                accumulate(strip, &terms[start..][..(count - 1) * pitch + strip.len()], pitch);
                position += strip.len();
            }
        });
    }

    /// Writes the total so far at each term, whatever the block.
    pub fn scan(&self, totals: &mut [u8], terms: &[u8], threads: Threads) {
        let plane = self.length * self.inner * self.combiner.width;
        let threads = threads.for_work(terms.len() / 4);
        let share = threads.share(terms.len() / plane) * plane;
        threads.for_each(totals.chunks_mut(share).zip(terms.chunks(share)), |(totals, terms)| {
            for (totals, terms) in totals.chunks_mut(plane).zip(terms.chunks(plane)) {
                (self.combiner.scan)(totals, terms, self.inner);
            }
        });
    }
}

/// Eight rows are finished together, each in a lane, which takes no shuffles for each row.
#[inline(always)]
fn fold_rows<T: Pod>(
    totals: &mut [T],
    terms: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T + Copy,
) {
    let length = if totals.len() == 1 { terms.len() } else { terms.len() / totals.len() };
    vectorised(
        #[inline(always)]
        |_| {
            for (group, totals) in totals.chunks_mut(8).enumerate() {
                let terms = &terms[8 * group * length..];
                if length >= SEQUENTIAL_ROW {
                    let mut lanes = [[identity; 8]; 8];
                    if length < WIDE_ROW && length.is_multiple_of(8) && totals.len() == 8 {
                        lanes = fold_eight_rows(&terms[..8 * length], identity, combine);
                    } else {
                        for (lanes, row) in
                            lanes.iter_mut().zip(terms.chunks_exact(length)).take(totals.len())
                        {
                            *lanes = fold_in_lanes(row, identity, combine);
                        }
                    }
                    match totals.len() {
                        8 => totals.copy_from_slice(&tree(
                            columns(lanes.as_flattened(), 8),
                            #[inline(always)]
                            |a, b| each(a, b, combine),
                        )),
                        _ => totals
                            .iter_mut()
                            .zip(lanes)
                            .for_each(|(total, lanes)| *total = tree(lanes, combine)),
                    }
                } else if terms.len() >= 7 * length + length.next_multiple_of(8)
                    && totals.len() == 8
                {
                    let mut sums = [identity; 8];
                    for first in (0..length).step_by(8) {
                        let square = columns(&terms[first..], length);
                        square.into_iter().take(length - first).for_each(
                            #[inline(always)]
                            |column| sums = each(sums, column, combine),
                        );
                    }
                    totals.copy_from_slice(&sums);
                } else {
                    for (total, row) in totals.iter_mut().zip(terms.chunks_exact(length)) {
                        *total = row.iter().copied().fold(identity, combine);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn each<T: Copy>(mut a: [T; 8], b: [T; 8], combine: impl Fn(T, T) -> T) -> [T; 8] {
    for lane in 0..8 {
        a[lane] = combine(a[lane], b[lane]);
    }
    a
}

/// The first eight columns of eight rows that are `pitch` apart.
#[inline(always)]
fn columns<T: Pod>(rows: &[T], pitch: usize) -> [[T; 8]; 8] {
    if size_of::<T>() != 4 {
        let lines = eight_lines(rows, |n| (n * pitch) as isize);
        return std::array::from_fn(|column| lines.map(|line| line[column]));
    }
    bytemuck::cast(transposed::<4>(eight_lines(cast_slice(rows), |n| (n * pitch) as isize)))
}

#[inline(always)]
fn tree<T>([a, b, c, d, e, f, g, h]: [T; 8], combine: impl Fn(T, T) -> T) -> T {
    combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)))
}

/// As [`fold_in_lanes`] for each of eight rows of whole vectors, with one loop for all.
#[inline(always)]
fn fold_eight_rows<T: Pod>(
    rows: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T + Copy,
) -> [[T; 8]; 8] {
    let (parts, mut lanes) = (rows.as_chunks::<8>().0, [[identity; 8]; 8]);
    let count = parts.len() / 8;
    for part in 0..count {
        for (row, lanes) in lanes.iter_mut().enumerate() {
            *lanes = each(*lanes, parts[row * count + part], combine);
        }
    }
    *std::hint::black_box(&lanes)
}

/// Eight partial totals of a row of at least as many terms.
#[inline(always)]
fn fold_in_lanes<T: Pod>(row: &[T], identity: T, combine: impl Fn(T, T) -> T + Copy) -> [T; 8] {
    #[inline(always)]
    fn absorb<T: Copy, const N: usize>(
        lanes: &mut [T; N],
        parts: &[[T; N]],
        combine: impl Fn(T, T) -> T,
    ) {
        for part in parts {
            // The hardware's own prefetcher stops at the end of each page.
            (0..size_of_val(part) / 64)
                .for_each(|line| prefetch(part.as_ptr().wrapping_byte_add(4096 + 64 * line)));
            for lane in 0..N {
                lanes[lane] = combine(lanes[lane], part[lane]);
            }
        }
    }
    let (mut narrow, mut rest) = ([identity; 8], row);
    if row.len() >= WIDE_ROW {
        let (mut wide, parts);
        (wide, (parts, rest)) = ([identity; 32], row.as_chunks());
        absorb(&mut wide, parts, combine);
        // Hiding the totals keeps the compiler from fitting the loop's vectors to the steps below.
        absorb(&mut narrow, std::hint::black_box(&wide).as_chunks().0, combine);
    }
    let (parts, rest) = rest.as_chunks();
    absorb(&mut narrow, parts, combine);
    if let Some(last) = row.last_chunk::<8>().filter(|_| !rest.is_empty()) {
        let is_new = |lane: usize| lane as u32 + rest.len() as u32 >= 8;
        let new = std::array::from_fn(|lane| {
            std::hint::select_unpredictable(is_new(lane), last[lane], identity)
        });
        absorb(&mut narrow, &[new], combine);
    }
    *std::hint::black_box(&narrow)
}

#[inline(always)]
fn accumulate<T: Pod>(totals: &mut [T], terms: &[T], pitch: usize, combine: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        |_| {
            for row in terms.chunks(if pitch == 0 { terms.len() } else { pitch }) {
                for (total, &term) in totals.iter_mut().zip(row) {
                    *total = combine(*total, term);
                }
            }
        },
    );
}

fn scatter<T: Pod>(
    totals: &mut [T],
    offsets: &[i32],
    terms: &[T],
    window: Axis,
    combine: impl Fn(T, T) -> T + Copy,
) {
    if window.size == 1 || window.stride == 1 {
        return by_length!(
            window.size,
            scatter_runs::<T>(totals, offsets, terms, window.size, combine)
        );
    }
    for (&offset, terms) in offsets.iter().zip(terms.chunks_exact(window.size)) {
        let Ok(offset) = usize::try_from(offset) else { continue };
        let totals = totals[offset..].iter_mut().step_by(window.stride as usize);
        totals.zip(terms).for_each(|(total, &term)| *total = combine(*total, term));
    }
}

fn scatter_runs<T: Pod, const N: usize>(
    totals: &mut [T],
    offsets: &[i32],
    terms: &[T],
    length: usize,
    combine: impl Fn(T, T) -> T + Copy,
) {
    vectorised(
        #[inline(always)]
        move |_| {
            let length = if N == 1 { 1 } else { length };
            for (n, (&offset, terms)) in offsets.iter().zip(terms.chunks_exact(length)).enumerate()
            {
                if let Some(&later) = offsets.get(n + LOOKAHEAD).filter(|_| N != 1) {
                    prefetch(totals.as_ptr().wrapping_offset(later as isize));
                }
                if let Ok(offset) = usize::try_from(offset) {
                    combine_ends::<T, N>(&mut totals[offset..][..length], terms, combine);
                }
            }
        },
    );
}
