//! The numbers and the vectors that the matrix product is compiled for.

use std::num::Wrapping;

use bytemuck::{Pod, Zeroable};

use crate::elementwise::Real;

pub(super) trait Scalar: Pod + Send + Sync {
    /// What partial sums are added in.
    type Total: Pod;

    fn plus(self, other: Self) -> Self;
    fn times_plus(self, factor: Self, addend: Self) -> Self;
    /// The new total, and the nearest scalar to it.
    fn added_to(self, total: Self::Total) -> (Self::Total, Self);
}

macro_rules! scalars {
    ($($ty:ty: |$a:ident, $b:ident, $c:ident| $sum:expr, $product:expr, in $total:ty, $totals:expr;)*) => {$(
        impl Scalar for $ty {
            type Total = $total;

            #[inline(always)]
            fn plus(self, $c: Self) -> Self {
                let $a = self;
                $sum
            }

            #[inline(always)]
            fn times_plus(self, $b: Self, $c: Self) -> Self {
                let $a = self;
                $product
            }

            #[inline(always)]
            fn added_to(self, $c: $total) -> ($total, Self) {
                let $a = self;
                $totals
            }
        }
    )*};
}

const HAS_FMA: bool = cfg!(target_arch = "aarch64");

scalars! {
    f32: |a, b, c| a + c, Real::times_plus(a, b, c, HAS_FMA), in f64, (c + a as f64, (c + a as f64) as f32);
    f64: |a, b, c| a + c, Real::times_plus(a, b, c, HAS_FMA), in Self, (a + c, a + c);
    Wrapping<u32>: |a, b, c| a + c, a * b + c, in Self, (a + c, a + c);
    Wrapping<u64>: |a, b, c| a + c, a * b + c, in Self, (a + c, a + c);
    Pair: |a, b, c| Pair(a.0 + c.0), {
        let halves = |x: Pair| [x.0 << 16 >> 16, x.0 >> 16];
        Pair(halves(a)[0] * halves(b)[0] + halves(a)[1] * halves(b)[1] + c.0)
    }, in Self, (a.plus(c), a.plus(c));
    Quad: |a, b, c| Quad(a.0 + c.0), {
        let terms = a.0.0.to_le_bytes().into_iter().zip(b.0.0.to_le_bytes());
        Quad(c.0 + Wrapping(terms.map(|(a, b)| i32::from(a as i8) * i32::from(b)).sum()))
    }, in Self, (a.plus(c), a.plus(c));
    Bf16Pair: |a, b, c| Bf16Pair(a.0 + c.0), {
        let halves = |x: Bf16Pair| [x.0.to_bits() << 16, x.0.to_bits() & !0xffff].map(f32::from_bits);
        Bf16Pair(halves(a)[0] * halves(b)[0] + (halves(a)[1] * halves(b)[1] + c.0))
    }, in Self, (a.plus(c), a.plus(c));
}

/// As a factor, two terms of 16 bits; as a sum, 32 bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pair(Wrapping<i32>);

/// As a factor, four terms of 8 bits, signed in the first and unsigned in the second.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Quad(Wrapping<i32>);

/// As a factor, two terms of `bf16`; as a sum, an `f32`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Bf16Pair(f32);

macro_rules! any_bits {
    ($($word:ty),*) => {$(
        // SAFETY: it is transparent over a number, which may be zero.
        unsafe impl Zeroable for $word {}
        // SAFETY: it is transparent over a number, for which any bits are a value.
        unsafe impl Pod for $word {}
    )*};
}

any_bits!(Pair, Quad, Bf16Pair);

/// The most lanes in any vector.
const MAX_LANES: usize = 16;

/// Each method needs a CPU with the vector's instructions, and pointers to `LANES` elements.
pub(super) trait Vector: Copy {
    type Scalar: Scalar;
    const LANES: usize;

    unsafe fn splat(value: Self::Scalar) -> Self;
    unsafe fn load(from: *const Self::Scalar) -> Self;
    unsafe fn store(self, to: *mut Self::Scalar);
    unsafe fn plus(self, other: Self) -> Self;
    unsafe fn times_plus(self, factor: Self, addend: Self) -> Self;

    /// The pointer need be to only `count` elements, which are at most `LANES`. The rest are zero.
    #[inline(always)]
    unsafe fn load_first(from: *const Self::Scalar, count: usize) -> Self {
        let mut lanes = [Self::Scalar::zeroed(); MAX_LANES];
        // SAFETY: the caller guarantees that `from` has `count` elements.
        unsafe {
            from.copy_to_nonoverlapping(lanes.as_mut_ptr(), count);
            Self::load(lanes.as_ptr())
        }
    }

    /// As [`load_first`](Self::load_first).
    #[inline(always)]
    unsafe fn store_first(self, to: *mut Self::Scalar, count: usize) {
        let mut lanes = [Self::Scalar::zeroed(); MAX_LANES];
        // SAFETY: the caller guarantees that `to` has room for `count` elements.
        unsafe {
            self.store(lanes.as_mut_ptr());
            crate::short_runs::copy_run(&lanes[..count], std::slice::from_raw_parts_mut(to, count));
        }
    }

    /// The sum of the lanes.
    #[inline(always)]
    unsafe fn sum(self) -> Self::Scalar {
        let mut lanes = [Self::Scalar::zeroed(); MAX_LANES];
        // SAFETY: there is room for any vector.
        unsafe { self.store(lanes.as_mut_ptr()) };
        let mut half = Self::LANES / 2;
        while half > 0 {
            (0..half).for_each(|lane| lanes[lane] = lanes[lane].plus(lanes[lane + half]));
            half /= 2;
        }
        lanes[0]
    }
}

/// For any CPU.
impl<T: Scalar, const N: usize> Vector for [T; N] {
    type Scalar = T;
    const LANES: usize = N;

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    unsafe fn load(from: *const T) -> Self {
        // SAFETY: the caller guarantees that `from` has one whole vector.
        unsafe { from.cast::<Self>().read() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller guarantees that `to` has room for one whole vector.
        unsafe { to.cast::<Self>().write(self) }
    }

    #[inline(always)]
    unsafe fn plus(self, other: Self) -> Self {
        std::array::from_fn(|n| self[n].plus(other[n]))
    }

    #[inline(always)]
    unsafe fn times_plus(self, factor: Self, addend: Self) -> Self {
        std::array::from_fn(|n| self[n].times_plus(factor[n], addend[n]))
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute_copy;
    use std::num::Wrapping;

    use super::{Bf16Pair, Pair, Quad};

    /// Eight words from the middle of this are a mask of the first few.
    static MASKS: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];

    #[inline(always)]
    fn first_words(count: usize) -> __m256i {
        // SAFETY: the eight words are as large as a vector, and any bits are one.
        unsafe { MASKS[8 - count..][..8].as_ptr().cast::<__m256i>().read_unaligned() }
    }

    #[inline(always)]
    fn low_bits(count: usize) -> __mmask16 {
        ((1_u32 << count) - 1) as u16
    }

    /// AVX's masked store takes AMD's CPUs far longer than these. `to` has room for `count` words.
    #[inline]
    #[target_feature(enable = "avx")]
    unsafe fn store_words(vector: __m256, mut to: *mut f32, mut count: usize) {
        let mut rest = _mm256_castps256_ps128(vector);
        // SAFETY: each store is of words that are among the first `count`.
        unsafe {
            while count >= 4 {
                _mm_storeu_ps(to, rest);
                (rest, to, count) = (_mm256_extractf128_ps::<1>(vector), to.add(4), count - 4);
            }
            if count >= 2 {
                _mm_storeu_si64(to.cast(), _mm_castps_si128(rest));
                (rest, to, count) = (_mm_movehl_ps(rest, rest), to.add(2), count - 2);
            }
            if count == 1 {
                _mm_store_ss(to, rest);
            }
        }
    }

    macro_rules! vectors {
        ($($name:ident($register:ty) of $scalar:ty: $splat:ident, $add:ident, |$a:ident, $b:ident, $c:ident| $product:expr;)*) => {$(
            #[derive(Clone, Copy)]
            pub(in crate::contraction) struct $name($register);

            // Each intrinsic needs just what the trait asks of its callers.
            #[allow(unsafe_op_in_unsafe_fn)]
            impl super::Vector for $name {
                type Scalar = $scalar;
                const LANES: usize = size_of::<$register>() / size_of::<$scalar>();

                #[inline(always)]
                unsafe fn splat(value: $scalar) -> Self {
                    Self($splat(bytemuck::cast(value)))
                }

                #[inline(always)]
                unsafe fn load(from: *const $scalar) -> Self {
                    from.cast::<Self>().read_unaligned()
                }

                #[inline(always)]
                unsafe fn store(self, to: *mut $scalar) {
                    to.cast::<Self>().write_unaligned(self)
                }

                #[inline(always)]
                unsafe fn plus(self, other: Self) -> Self {
                    Self($add(self.0, other.0))
                }

                #[inline(always)]
                unsafe fn times_plus(self, factor: Self, addend: Self) -> Self {
                    let ($a, $b, $c) = (self.0, factor.0, addend.0);
                    Self($product)
                }

                #[inline(always)]
                unsafe fn load_first(from: *const $scalar, count: usize) -> Self {
                    let words = count * size_of::<$scalar>() / 4;
                    match size_of::<Self>() == size_of::<__m512>() {
                        true => transmute_copy(&_mm512_maskz_loadu_ps(low_bits(words), from.cast())),
                        false => transmute_copy(&_mm256_maskload_ps(from.cast(), first_words(words))),
                    }
                }

                #[inline(always)]
                unsafe fn store_first(self, to: *mut $scalar, count: usize) {
                    let words = count * size_of::<$scalar>() / 4;
                    match size_of::<Self>() == size_of::<__m512>() {
                        true => _mm512_mask_storeu_ps(to.cast(), low_bits(words), transmute_copy(&self)),
                        false => store_words(transmute_copy(&self), to.cast(), words),
                    }
                }
            }
        )*};
    }

    vectors! {
        F32x8(__m256) of f32: _mm256_set1_ps, _mm256_add_ps, |a, b, c| _mm256_fmadd_ps(a, b, c);
        F64x4(__m256d) of f64: _mm256_set1_pd, _mm256_add_pd, |a, b, c| _mm256_fmadd_pd(a, b, c);
        I32x8(__m256i) of Wrapping<u32>: _mm256_set1_epi32, _mm256_add_epi32,
            |a, b, c| _mm256_add_epi32(_mm256_mullo_epi32(a, b), c);
        I64x4(__m256i) of Wrapping<u64>: _mm256_set1_epi64x, _mm256_add_epi64, |a, b, c| {
            let across = _mm256_mullo_epi32(a, _mm256_shuffle_epi32::<0b10_11_00_01>(b));
            let high = _mm256_slli_epi64::<32>(_mm256_add_epi32(across, _mm256_srli_epi64::<32>(across)));
            _mm256_add_epi64(_mm256_add_epi64(_mm256_mul_epu32(a, b), high), c)
        };
        Pairx8(__m256i) of Pair: _mm256_set1_epi32, _mm256_add_epi32,
            |a, b, c| _mm256_add_epi32(_mm256_madd_epi16(a, b), c);
        F32x16(__m512) of f32: _mm512_set1_ps, _mm512_add_ps, |a, b, c| _mm512_fmadd_ps(a, b, c);
        F64x8(__m512d) of f64: _mm512_set1_pd, _mm512_add_pd, |a, b, c| _mm512_fmadd_pd(a, b, c);
        I32x16(__m512i) of Wrapping<u32>: _mm512_set1_epi32, _mm512_add_epi32,
            |a, b, c| _mm512_add_epi32(_mm512_mullo_epi32(a, b), c);
        I64x8(__m512i) of Wrapping<u64>: _mm512_set1_epi64, _mm512_add_epi64,
            |a, b, c| _mm512_add_epi64(_mm512_mullo_epi64(a, b), c);
        Pairx16(__m512i) of Pair: _mm512_set1_epi32, _mm512_add_epi32,
            |a, b, c| _mm512_add_epi32(_mm512_madd_epi16(a, b), c);
        FusedPairx16(__m512i) of Pair: _mm512_set1_epi32, _mm512_add_epi32,
            |a, b, c| pairs_plus(a, b, c);
        Quadx16(__m512i) of Quad: _mm512_set1_epi32, _mm512_add_epi32,
            |a, b, c| _mm512_dpbusd_epi32(c, b, a);
        Bf16Pairx16(__m512) of Bf16Pair: _mm512_set1_ps, _mm512_add_ps,
            |a, b, c| _mm512_dpbf16_ps(c, transmute_copy(&a), transmute_copy(&b));
    }

    /// The compiler would split the intrinsic in two, which halves its throughput.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vnni")]
    fn pairs_plus(a: __m512i, b: __m512i, mut sum: __m512i) -> __m512i {
        // SAFETY: the function's features include the instruction, which touches only its registers.
        unsafe {
            std::arch::asm!(
                "vpdpwssd {}, {}, {}", inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    }
}
