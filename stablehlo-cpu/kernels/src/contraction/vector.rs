//! The vector types that the matrix product is compiled for.

use bytemuck::Pod;

use crate::elementwise::Real;

/// `f32` or `f64`.
pub(super) trait Scalar: Real + Pod + Into<f64> + Send + Sync {}

impl Scalar for f32 {}
impl Scalar for f64 {}

/// Each method needs a CPU with the vector's instructions, and pointers to `LANES` elements.
pub(super) trait Vector: Copy {
    type Scalar: Scalar;
    const LANES: usize;

    unsafe fn splat(value: Self::Scalar) -> Self;
    unsafe fn load(from: *const Self::Scalar) -> Self;
    unsafe fn store(self, to: *mut Self::Scalar);
    unsafe fn plus(self, other: Self) -> Self;
    unsafe fn times_plus(self, factor: Self, addend: Self) -> Self;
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
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self>().read() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write(self) }
    }

    #[inline(always)]
    unsafe fn plus(self, other: Self) -> Self {
        std::array::from_fn(|n| self[n] + other[n])
    }

    #[inline(always)]
    unsafe fn times_plus(self, factor: Self, addend: Self) -> Self {
        std::array::from_fn(|n| {
            self[n].times_plus(factor[n], addend[n], cfg!(target_arch = "aarch64"))
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    macro_rules! vector {
        ($vector:ty, $scalar:ty, $splat:ident $load:ident $store:ident $add:ident $fma:ident) => {
            // Each intrinsic needs just what the trait asks of its callers.
            #[allow(unsafe_op_in_unsafe_fn)]
            impl super::Vector for $vector {
                type Scalar = $scalar;
                const LANES: usize = size_of::<$vector>() / size_of::<$scalar>();

                #[inline(always)]
                unsafe fn splat(value: $scalar) -> Self {
                    $splat(value)
                }

                #[inline(always)]
                unsafe fn load(from: *const $scalar) -> Self {
                    $load(from)
                }

                #[inline(always)]
                unsafe fn store(self, to: *mut $scalar) {
                    $store(to, self)
                }

                #[inline(always)]
                unsafe fn plus(self, other: Self) -> Self {
                    $add(self, other)
                }

                #[inline(always)]
                unsafe fn times_plus(self, factor: Self, addend: Self) -> Self {
                    $fma(self, factor, addend)
                }
            }
        };
    }

    vector!(__m256, f32, _mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_add_ps _mm256_fmadd_ps);
    vector!(__m256d, f64, _mm256_set1_pd _mm256_loadu_pd _mm256_storeu_pd _mm256_add_pd _mm256_fmadd_pd);
    vector!(__m512, f32, _mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps _mm512_add_ps _mm512_fmadd_ps);
    vector!(__m512d, f64, _mm512_set1_pd _mm512_loadu_pd _mm512_storeu_pd _mm512_add_pd _mm512_fmadd_pd);
}
