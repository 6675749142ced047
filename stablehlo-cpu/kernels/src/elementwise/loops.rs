//! Makes a [`Map`](super::Map) of an expression on single elements.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// A second parameter receives whether the CPU has fused multiply-add.
macro_rules! unary {
    (|$a:ident: $ty:ty| $body:expr) => {
        unary!(|$a: $ty, _fma| $body)
    };
    (|$a:ident: $ty:ty, $fma:ident| $body:expr) => {
        |out, operands| {
            $crate::simd::vectorised(
                #[inline(always)]
                |$fma| {
                    $crate::elementwise::loops::one(
                        out,
                        operands,
                        #[inline(always)]
                        |$a: $ty| $body,
                    )
                },
            )
        }
    };
}

macro_rules! binary {
    (|$a:ident: $ty:ty, $b:ident| $body:expr) => {
        |out, operands| {
            $crate::simd::vectorised(
                #[inline(always)]
                |_| {
                    $crate::elementwise::loops::two(
                        out,
                        operands,
                        #[inline(always)]
                        |$a: $ty, $b: $ty| $body,
                    )
                },
            )
        }
    };
}

macro_rules! ternary {
    (|$a:ident: $first:ty, $b:ident: $ty:ty, $c:ident| $body:expr) => {
        |out, operands| {
            $crate::simd::vectorised(
                #[inline(always)]
                |_| {
                    let function = $crate::elementwise::loops::three;
                    function(
                        out,
                        operands,
                        #[inline(always)]
                        |$a: $first, $b: $ty, $c: $ty| $body,
                    )
                },
            )
        }
    };
}

macro_rules! comparison {
    ($direction:expr, $ty:ty) => {{
        use stablehlo_ir::op::ComparisonDirection::*;
        match $direction {
            Eq => binary!(|a: $ty, b| u8::from(a == b)),
            Ne => binary!(|a: $ty, b| u8::from(a != b)),
            Lt => binary!(|a: $ty, b| u8::from(a < b)),
            Le => binary!(|a: $ty, b| u8::from(a <= b)),
            _ => return None,
        }
    }};
}

#[inline(always)]
pub(super) fn one<A: Pod, R: Pod>(out: &mut [u8], [a, ..]: &[&[u8]; 3], f: impl Fn(A) -> R) {
    let out = cast_slice_mut::<u8, R>(out);
    let a = &cast_slice::<u8, A>(a)[..out.len()];
    for n in 0..a.len() {
        out[n] = f(a[n]);
    }
}

/// Runs `$body` for each `$n`, with the named operands cut to the length of `$out`.
macro_rules! each {
    ($out:ident[$n:ident] = $body:expr; $($operand:ident),*) => {{
        $(let $operand = &$operand[..$out.len()];)*
        for $n in 0..$out.len() {
            $out[$n] = $body;
        }
    }};
}

#[inline(always)]
pub(super) fn two<A: Pod, R: Pod>(out: &mut [u8], [a, b, _]: &[&[u8]; 3], f: impl Fn(A, A) -> R) {
    let (out, a, b) =
        (cast_slice_mut::<u8, R>(out), cast_slice::<u8, A>(a), cast_slice::<u8, A>(b));
    match (a, b) {
        (_, &[b]) => each!(out[n] = f(a[n], b); a),
        (&[a], _) => each!(out[n] = f(a, b[n]); b),
        _ => each!(out[n] = f(a[n], b[n]); a, b),
    }
}

#[inline(always)]
pub(super) fn three<A: Pod, T: Pod>(
    out: &mut [u8],
    [a, b, c]: &[&[u8]; 3],
    f: impl Fn(A, T, T) -> T,
) {
    let (out, a) = (cast_slice_mut::<u8, T>(out), cast_slice::<u8, A>(a));
    let (b, c) = (cast_slice::<u8, T>(b), cast_slice::<u8, T>(c));
    match (b, c) {
        (&[b], &[c]) => each!(out[n] = f(a[n], b, c); a),
        (&[b], _) => each!(out[n] = f(a[n], b, c[n]); a, c),
        (_, &[c]) => each!(out[n] = f(a[n], b[n], c); a, b),
        _ => each!(out[n] = f(a[n], b[n], c[n]); a, b, c),
    }
}
