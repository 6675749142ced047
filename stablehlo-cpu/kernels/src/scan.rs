//! Running totals down the columns of rows that have `inner` elements.

use crate::simd::vectorised;

/// How many columns are scanned together.
const STRIP: usize = 256;
/// A running sum starts afresh after this many terms, as in XLA and in the compiler kit.
const BLOCK: usize = 16;

/// `step` gives the total with one more term, and what is stored for it.
pub(crate) fn running_totals<T: Copy>(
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

/// Within a block, each sum is rounded by `add`, as the program says. What came before the block is
/// kept in double precision, so the error does not grow with the length.
#[inline(always)]
pub(crate) fn running_sums<T: Copy + Default + Into<f64>>(
    totals: &mut [T],
    terms: &[T],
    inner: usize,
    add: impl Fn(T, T) -> T,
    narrow: impl Fn(f64) -> T,
) {
    if inner == 1 {
        let mut before = 0.0;
        for (totals, terms) in totals.chunks_mut(BLOCK).zip(terms.chunks(BLOCK)) {
            let (mut rounded, mut exact) = (T::default(), 0.0);
            for (out, &x) in totals.iter_mut().zip(terms) {
                (rounded, exact) = (add(rounded, x), exact + x.into());
                *out = narrow(before + rounded.into());
            }
            before += exact;
        }
        return;
    }
    vectorised(
        #[inline(always)]
        |_| {
            for left in (0..inner).step_by(STRIP) {
                let width = STRIP.min(inner - left);
                let ([mut before, mut exact], mut rounded) =
                    ([[0.0; STRIP]; 2], [T::default(); STRIP]);
                for (row, start) in (left..terms.len()).step_by(inner).enumerate() {
                    if row % BLOCK == 0 {
                        before[..width].copy_from_slice(&exact[..width]);
                        rounded[..width].fill(T::default());
                    }
                    let (totals, terms) = (&mut totals[start..][..width], &terms[start..][..width]);
                    for n in 0..width {
                        (rounded[n], exact[n]) =
                            (add(rounded[n], terms[n]), exact[n] + terms[n].into());
                        totals[n] = narrow(before[n] + rounded[n].into());
                    }
                }
            }
        },
    );
}
