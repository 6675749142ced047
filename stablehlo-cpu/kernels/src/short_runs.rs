//! Runs of a few elements, which a call or a loop would take longer to start than to finish.
//!
//! A run of `N` to `2 * N` elements is covered by its first `N` and its last `N`, which may overlap.

/// Calls a function whose last const parameter is the `N` for runs of this length, or 0 if they are
/// too long. A loop over many runs then decides just once.
macro_rules! by_length {
    ($length:expr, $function:ident::<$($ty:ty),*>($($argument:expr),*)) => {
        match $length {
            1 => $function::<$($ty,)* 1>($($argument),*),
            2..4 => $function::<$($ty,)* 2>($($argument),*),
            4..8 => $function::<$($ty,)* 4>($($argument),*),
            8..16 => $function::<$($ty,)* 8>($($argument),*),
            16..=32 => $function::<$($ty,)* 16>($($argument),*),
            _ => $function::<$($ty,)* 0>($($argument),*),
        }
    };
}
pub(crate) use by_length;

/// As `copy_from_slice`, with the `N` that [`by_length`] gives.
#[inline(always)]
pub(crate) fn copy_ends<T: Copy, const N: usize>(source: &[T], out: &mut [T]) {
    if N == 0 {
        return out.copy_from_slice(source);
    }
    out[..N].copy_from_slice(&source[..N]);
    if let last @ 1.. = out.len() - N {
        out[last..][..N].copy_from_slice(&source[last..][..N]);
    }
}

/// As `copy_from_slice`.
#[inline(always)]
pub(crate) fn copy_run<T: Copy>(source: &[T], out: &mut [T]) {
    by_length!(out.len(), copy_ends::<T>(source, out));
}

/// Combines each term into its total, with the `N` that [`by_length`] gives.
#[inline(always)]
pub(crate) fn combine_ends<T: Copy, const N: usize>(
    totals: &mut [T],
    terms: &[T],
    combine: impl Fn(T, T) -> T + Copy,
) {
    #[inline(always)]
    fn combined<T: Copy, const N: usize>(
        totals: &[T],
        terms: &[T],
        combine: impl Fn(T, T) -> T,
    ) -> [T; N] {
        let [mut group, terms] = [totals, terms].map(|x| *x.first_chunk().expect("a run has N"));
        for n in 0..N {
            group[n] = combine(group[n], terms[n]);
        }
        group
    }
    if N == 0 {
        return totals.iter_mut().zip(terms).for_each(|(total, &x)| *total = combine(*total, x));
    }
    // Both ends start from the old totals, so they agree where they overlap.
    let first = combined::<T, N>(totals, terms, combine);
    if let last @ 1.. = totals.len() - N {
        let group = combined::<T, N>(&totals[last..], &terms[last..], combine);
        totals[last..][..N].copy_from_slice(&group);
    }
    totals[..N].copy_from_slice(&first);
}
