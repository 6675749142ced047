//! Chooses vector instructions at run time, so that one binary suits every x86-64.

/// Whether kernels fuse a multiplication with an addition where their definition allows it.
#[inline]
pub fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
}

/// Whether AVX-512 has its sums of products of narrow integers.
#[inline]
pub(crate) fn has_vnni() -> bool {
    #[cfg(target_arch = "x86_64")]
    return has_avx512() && is_x86_feature_detected!("avx512vnni");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether AVX-512 has sums of products of `bf16` that are quicker than those of `f32`, as AMD's are.
#[inline]
pub(crate) fn has_fast_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    // Only AMD's CPUs have SSE4a.
    return has_avx512()
        && is_x86_feature_detected!("avx512bf16")
        && is_x86_feature_detected!("sse4a");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Runs `work` as compiled for this CPU, giving it [`has_fma`] as a constant.
///
/// `work`, and all that it calls in its loops, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce(bool) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_fma() {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce(bool) -> R) -> R {
            work(true)
        }
        // SAFETY: the CPU has both features.
        return unsafe { with_avx2(work) };
    }
    work(cfg!(target_arch = "aarch64"))
}

/// Asks for the cache line at an address, which need not be valid, without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch accesses nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The columns of a square of elements.
#[inline(always)]
pub(crate) fn transposed<const WIDTH: usize>(
    rows: [&[[u8; WIDTH]; 8]; 8],
) -> [[[u8; WIDTH]; 8]; 8] {
    #[cfg(target_arch = "x86_64")]
    if WIDTH == 4 && has_fma() {
        // SAFETY: the CPU has AVX, each row is as large as a vector, and any bits are a vector.
        return unsafe {
            let mut vectors = [std::mem::zeroed(); 8];
            for (vector, row) in vectors.iter_mut().zip(rows) {
                *vector = std::mem::transmute_copy(row);
            }
            std::mem::transmute_copy(&transposed_vectors(vectors))
        };
    }
    #[cfg(target_arch = "x86_64")]
    if WIDTH == 8 && has_fma() {
        // SAFETY: the CPU has AVX, each row is as large as two vectors, and any bits are a vector.
        return unsafe {
            let mut halves = [std::mem::zeroed(); 8];
            for (halves, row) in halves.iter_mut().zip(rows) {
                *halves = std::mem::transmute_copy(row);
            }
            std::mem::transmute_copy(&transposed_doubles(halves))
        };
    }
    #[cfg(target_arch = "x86_64")]
    if WIDTH <= 2 {
        let square = rows.map(|row| *row);
        // SAFETY: every x86-64 has SSE2, the square is as large as the vectors, and any bits are both.
        return unsafe {
            match WIDTH {
                1 => std::mem::transmute_copy(&transposed_narrow::<4>(std::mem::transmute_copy(
                    &square,
                ))),
                _ => std::mem::transmute_copy(&transposed_narrow::<8>(std::mem::transmute_copy(
                    &square,
                ))),
            }
        };
    }
    std::array::from_fn(|column| std::array::from_fn(|row| rows[row][column]))
}

/// Interleaving the halves of 64 elements rotates each position by a bit, and three bits transpose.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "sse2")]
fn transposed_narrow<const N: usize>(
    mut square: [std::arch::x86_64::__m128i; N],
) -> [std::arch::x86_64::__m128i; N] {
    use std::arch::x86_64::*;
    for _ in 0..3 {
        let before = square;
        for n in 0..N / 2 {
            let (a, b) = (before[n], before[n + N / 2]);
            [square[2 * n], square[2 * n + 1]] = match N {
                4 => [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)],
                _ => [_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)],
            };
        }
    }
    square
}

#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx")]
fn transposed_doubles(
    rows: [[std::arch::x86_64::__m256d; 2]; 8],
) -> [[std::arch::x86_64::__m256d; 2]; 8] {
    use std::arch::x86_64::*;
    let mut columns = rows;
    for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let row = |n: usize| rows[4 * down + n][across];
        let evens = [_mm256_unpacklo_pd(row(0), row(1)), _mm256_unpacklo_pd(row(2), row(3))];
        let odds = [_mm256_unpackhi_pd(row(0), row(1)), _mm256_unpackhi_pd(row(2), row(3))];
        for (n, [top, bottom]) in [(0, evens), (1, odds)] {
            columns[4 * across + n][down] = _mm256_permute2f128_pd::<0x20>(top, bottom);
            columns[4 * across + n + 2][down] = _mm256_permute2f128_pd::<0x31>(top, bottom);
        }
    }
    columns
}

#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx")]
fn transposed_vectors(rows: [std::arch::x86_64::__m256; 8]) -> [std::arch::x86_64::__m256; 8] {
    use std::arch::x86_64::*;
    // Transposes the two squares of four that lie side by side.
    let squares = |a, b, c, d| {
        let (ac_low, ac_high) = (_mm256_unpacklo_ps(a, c), _mm256_unpackhi_ps(a, c));
        let (bd_low, bd_high) = (_mm256_unpacklo_ps(b, d), _mm256_unpackhi_ps(b, d));
        [
            _mm256_unpacklo_ps(ac_low, bd_low),
            _mm256_unpackhi_ps(ac_low, bd_low),
            _mm256_unpacklo_ps(ac_high, bd_high),
            _mm256_unpackhi_ps(ac_high, bd_high),
        ]
    };
    let top = squares(rows[0], rows[1], rows[2], rows[3]);
    let bottom = squares(rows[4], rows[5], rows[6], rows[7]);
    let mut columns = rows;
    for n in 0..4 {
        columns[n] = _mm256_permute2f128_ps::<0x20>(top[n], bottom[n]);
        columns[n + 4] = _mm256_permute2f128_ps::<0x31>(top[n], bottom[n]);
    }
    columns
}
