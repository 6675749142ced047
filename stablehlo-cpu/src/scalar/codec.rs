//! How elements are stored. Each op is written once, for `u64`, `f64` or `Complex64`; a codec
//! widens an element to that and rounds the result back.
//!
//! A sum, product, quotient or square root rounded through `f64` is still correctly rounded.

use bytemuck::Pod;
use num_complex::{Complex, Complex64};
use stablehlo_ir::NarrowFloat;

pub(super) trait Codec: Copy + Send + Sync + 'static {
    type Stored: Pod;
    type Value;

    fn load(self, stored: Self::Stored) -> Self::Value;
    fn store(self, value: Self::Value) -> Self::Stored;
}

/// The unsigned integers that elements are stored in.
pub(super) trait Word: Pod + Into<u64> + Send + Sync {
    fn truncate(value: u64) -> Self;
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl Word for $word {
            fn truncate(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

words!(u8 u16 u32 u64);

/// An integer, a boolean or the raw bits of a float, zero-extended.
#[derive(Clone, Copy)]
pub(super) struct Integer<W> {
    mask: W,
}

pub(super) const BOOLEAN: Integer<u8> = Integer { mask: 1 };

impl<W: Word> Integer<W> {
    pub(super) fn new(bit_width: usize) -> Self {
        Self { mask: W::truncate(u64::MAX >> (64 - bit_width)) }
    }
}

impl<W: Word> Codec for Integer<W> {
    type Stored = W;
    type Value = u64;

    fn load(self, stored: W) -> u64 {
        stored.into() & self.mask.into()
    }

    fn store(self, value: u64) -> W {
        W::truncate(value & self.mask.into())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Single {
    pub(super) flush: bool,
}

impl Single {
    fn flushed(self, value: f32) -> f32 {
        if self.flush && value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
    }
}

impl Codec for Single {
    type Stored = f32;
    type Value = f64;

    fn load(self, stored: f32) -> f64 {
        self.flushed(stored).into()
    }

    fn store(self, value: f64) -> f32 {
        self.flushed(value as f32)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Double {
    pub(super) flush: bool,
}

impl Codec for Double {
    type Stored = f64;
    type Value = f64;

    fn load(self, stored: f64) -> f64 {
        if self.flush && stored.abs() < f64::MIN_POSITIVE { 0f64.copysign(stored) } else { stored }
    }

    fn store(self, value: f64) -> f64 {
        self.load(value)
    }
}

/// A float of at most 16 bits.
#[derive(Clone, Copy)]
pub(super) struct Narrow<W> {
    format: NarrowFloat,
    bits: Integer<W>,
    /// XLA computes these types in `f32`, so it flushes what is subnormal there.
    flush: bool,
}

impl<W: Word> Narrow<W> {
    pub(super) fn new(format: NarrowFloat, bit_width: usize, flush: bool) -> Self {
        Self { format, bits: Integer::new(bit_width), flush }
    }

    fn flushed(self, value: f64) -> f64 {
        let subnormal = value.abs() < f32::MIN_POSITIVE.into();
        if self.flush && subnormal { 0f64.copysign(value) } else { value }
    }
}

impl<W: Word> Codec for Narrow<W> {
    type Stored = W;
    type Value = f64;

    #[inline(never)]
    fn load(self, stored: W) -> f64 {
        self.flushed(self.format.decode(self.bits.load(stored) as u16))
    }

    #[inline(never)]
    fn store(self, value: f64) -> W {
        W::truncate(self.format.encode(self.flushed(value)).into())
    }
}

/// A complex number, given the codec of its parts.
#[derive(Clone, Copy)]
pub(super) struct Pair<C>(pub(super) C);

impl<C: Codec<Value = f64>> Codec for Pair<C> {
    type Stored = Complex<C::Stored>;
    type Value = Complex64;

    fn load(self, stored: Self::Stored) -> Complex64 {
        Complex::new(self.0.load(stored.re), self.0.load(stored.im))
    }

    fn store(self, value: Complex64) -> Self::Stored {
        Complex::new(self.0.store(value.re), self.0.store(value.im))
    }
}

/// Evaluates `$body` with `$codec` bound to the [`Integer`] codec of a type of at most 64 bits.
macro_rules! with_integer {
    ($element:expr, $codec:ident => $body:expr) => {{
        use $crate::scalar::codec::Integer;
        match $element.bit_width() {
            width @ ..=8 => {
                let $codec = Integer::<u8>::new(width);
                $body
            }
            16 => {
                let $codec = Integer::<u16>::new(16);
                $body
            }
            32 => {
                let $codec = Integer::<u32>::new(32);
                $body
            }
            _ => {
                let $codec = Integer::<u64>::new(64);
                $body
            }
        }
    }};
}

/// Evaluates `$body` with `$codec` bound to the codec of a real floating-point type.
macro_rules! with_float {
    ($element:expr, $flush:expr, $codec:ident => $body:expr) => {{
        use $crate::scalar::codec::{Double, Narrow, Single};
        match (stablehlo_ir::NarrowFloat::of($element), $element.bit_width()) {
            (Some(format), 16) => {
                let $codec = Narrow::<u16>::new(format, 16, $flush);
                $body
            }
            (Some(format), width) => {
                let $codec = Narrow::<u8>::new(format, width, false);
                $body
            }
            (None, 32) => {
                let $codec = Single { flush: $flush };
                $body
            }
            (None, _) => {
                let $codec = Double { flush: $flush };
                $body
            }
        }
    }};
}

/// Evaluates `$body` with `$codec` bound to the codec of a complex type.
macro_rules! with_complex {
    ($element:expr, $flush:expr, $codec:ident => $body:expr) => {{
        use $crate::scalar::codec::{Double, Pair, Single};
        if $element.bit_width() == 64 {
            let $codec = Pair(Single { flush: $flush });
            $body
        } else {
            let $codec = Pair(Double { flush: $flush });
            $body
        }
    }};
}

pub(super) use {with_complex, with_float, with_integer};
