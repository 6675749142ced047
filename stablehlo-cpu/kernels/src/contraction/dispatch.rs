//! The innermost loops of each kind of product, compiled for this CPU.

use std::num::Wrapping;

use super::direct::{self, Product};
use super::dots::{self, Rows};
use super::tile::{self, Strip};
#[cfg(target_arch = "x86_64")]
use super::vector::x86;
use super::vector::{Bf16Pair, Pair, Quad, Scalar};

/// The CPU has their vectors, so each is safe if the pointers that it is given are valid.
#[derive(Clone, Copy)]
pub(super) struct Loops<T> {
    /// The lanes in a vector of `strip`.
    pub(super) lanes: usize,
    pub(super) strip: unsafe fn(&Strip<T>),
    pub(super) dots: unsafe fn(&Rows<T>),
    /// For any number of columns, and for those that fill two vectors of `strip`.
    pub(super) direct: [unsafe fn(&Product<T>); 2],
}

impl<T: Scalar> Loops<T> {
    pub(super) fn portable<const LANES: usize>() -> Self {
        Self {
            lanes: LANES,
            strip: tile::strip::<[T; LANES]>,
            dots: dots::products::<[T; LANES]>,
            direct: [direct::product::<[T; LANES]>; 2],
        }
    }
}

pub(super) trait Dispatched: Scalar {
    fn loops() -> Loops<Self>;
}

macro_rules! dispatched {
    ($($scalar:ty: $lanes:expr, $avx2:ident, $avx512:ident $(, $vnni:ident)?;)*) => {$(
        impl Dispatched for $scalar {
            #[inline]
            fn loops() -> Loops<Self> {
                #[cfg(target_arch = "x86_64")]
                if crate::has_fma() {
                    let (dots, narrow) = (dots_with_avx2::<x86::$avx2>, direct_with_avx2::<x86::$avx2>);
                    if !crate::simd::has_avx512() {
                        return Loops { lanes: 2 * $lanes, strip: strip_with_avx2::<x86::$avx2>, dots, direct: [narrow; 2] };
                    }
                    let direct = [narrow, direct_with_avx512::<x86::$avx512>];
                    $(if crate::simd::has_vnni() {
                        return Loops { lanes: 4 * $lanes, strip: strip_with_vnni::<x86::$vnni>, dots, direct };
                    })?
                    return Loops { lanes: 4 * $lanes, strip: strip_with_avx512::<x86::$avx512>, dots, direct };
                }
                Loops::portable::<$lanes>()
            }
        }
    )*};
}

dispatched! {
    f32: 4, F32x8, F32x16;
    f64: 2, F64x4, F64x8;
    Wrapping<u32>: 4, I32x8, I32x16;
    Wrapping<u64>: 2, I64x4, I64x8;
    Pair: 4, Pairx8, Pairx16, FusedPairx16;
}

/// For the types that are used only on a CPU with an instruction for them.
macro_rules! dispatched_if {
    ($($scalar:ty: $has:ident, $vector:ident, $strip:ident, $direct:ident;)*) => {$(
        impl Dispatched for $scalar {
            fn loops() -> Loops<Self> {
                let portable = Loops::portable::<1>();
                #[cfg(target_arch = "x86_64")]
                if crate::simd::$has() {
                    let (strip, direct) = ($strip::<x86::$vector>, $direct::<x86::$vector>);
                    return Loops { lanes: 16, strip, direct: [direct; 2], ..portable };
                }
                portable
            }
        }
    )*};
}

dispatched_if! {
    Quad: has_vnni, Quadx16, strip_with_vnni, direct_with_vnni;
    Bf16Pair: has_fast_bf16, Bf16Pairx16, strip_with_bf16, direct_with_bf16;
}

macro_rules! compiled_for {
    ($($features:literal: $name:ident = $module:ident::$function:ident($work:ident);)*) => {$(
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = $features)]
        unsafe fn $name<V: super::vector::Vector>(work: &$work<V::Scalar>) {
            // SAFETY: the caller guarantees that the CPU has `V`, and the offsets are in bounds.
            unsafe { $module::$function::<V>(work) }
        }
    )*};
}

compiled_for! {
    "avx2,fma": strip_with_avx2 = tile::strip(Strip);
    "avx512f,avx512bw,avx512dq": strip_with_avx512 = tile::strip(Strip);
    "avx512f,avx512bw,avx512dq,avx512vnni": strip_with_vnni = tile::strip(Strip);
    "avx512f,avx512bw,avx512dq,avx512bf16": strip_with_bf16 = tile::strip(Strip);
    "avx2,fma": dots_with_avx2 = dots::products(Rows);
    "avx2,fma": direct_with_avx2 = direct::product(Product);
    "avx512f,avx512bw,avx512dq": direct_with_avx512 = direct::product(Product);
    "avx512f,avx512bw,avx512dq,avx512vnni": direct_with_vnni = direct::product(Product);
    "avx512f,avx512bw,avx512dq,avx512bf16": direct_with_bf16 = direct::product(Product);
}
