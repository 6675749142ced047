//! Running totals down the columns of rows that have `inner` elements.

use std::mem;

use crate::simd::vectorised;

/// How many columns are scanned together.
const STRIP: usize = 256;
/// A running sum starts afresh after this many terms, as in XLA and in the compiler kit.
const BLOCK: usize = 16;

/// `step` gives the total with one more term, and what is stored for it.
pub(super) fn running_totals<T: Copy>(
    totals: &mut [T],
    terms: &[T],
    inner: usize,
    identity: T,
    step: impl Fn(T, T) -> (T, T),
) {
    if inner == 1 {
        let mut so_far = identity;
        return totals.iter_mut().zip(terms).for_each(|(out, &x)| (so_far, *out) = step(so_far, x));
    }
    for left in (0..inner).step_by(STRIP) {
        let mut so_far = [identity; STRIP];
        for (totals, terms) in totals.chunks_exact_mut(inner).zip(terms.chunks_exact(inner)) {
            for ((out, &x), so_far) in
                totals[left..].iter_mut().zip(&terms[left..]).zip(&mut so_far)
            {
                (*so_far, *out) = step(*so_far, x);
            }
        }
    }
}

/// Within a block, each sum is rounded by `add`, as the program says. The blocks before it are added up
/// in double precision, so the error does not grow with the length. A block goes on from the last sum
/// of the one before, so sums of terms that are not negative never fall.
#[inline(always)]
pub(super) fn running_sums<T: Copy + Default>(
    totals: &mut [T],
    terms: &[T],
    inner: usize,
    add: impl Fn(T, T) -> T,
    widen: impl Fn(T) -> f64,
    narrow: impl Fn(f64) -> T,
) {
    if inner == 1 {
        let mut before = 0.0;
        for (totals, terms) in totals.chunks_mut(BLOCK).zip(terms.chunks(BLOCK)) {
            let mut within = T::default();
            for (out, &x) in totals.iter_mut().zip(terms) {
                within = add(within, x);
                *out = narrow(before + widen(within));
            }
            before += widen(within);
        }
        return;
    }
    vectorised(
        #[inline(always)]
        |_| {
            for left in (0..inner).step_by(STRIP) {
                let width = STRIP.min(inner - left);
                let (mut before, mut within) = ([0.0; STRIP], [T::default(); STRIP]);
                for (row, start) in (left..terms.len()).step_by(inner).enumerate() {
                    if row % BLOCK == 0 {
                        (0..width).for_each(|n| before[n] += widen(mem::take(&mut within[n])));
                    }
                    let (totals, terms) = (&mut totals[start..][..width], &terms[start..][..width]);
                    for n in 0..width {
                        within[n] = add(within[n], terms[n]);
                        totals[n] = narrow(before[n] + widen(within[n]));
                    }
                }
            }
        },
    );
}
