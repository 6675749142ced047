//! The short forms in which definitions are written.

/// `unary!(consumer, Operand => Result, |a, fma| body)`, where `fma` may be left out.
macro_rules! unary {
    ($c:ident, $a:ty => $r:ty, |$x:pat_param| $body:expr) => {
        unary!($c, $a => $r, |$x, _| $body)
    };
    ($c:ident, $a:ty => $r:ty, |$x:pat_param, $fma:pat_param| $body:expr) => {
        $c.unary::<$a, $r>(#[inline(always)] |$x, $fma| $body)
    };
}

macro_rules! binary {
    ($c:ident, $a:ty => $r:ty, |$x:pat_param, $y:pat_param| $body:expr) => {
        binary!($c, $a => $r, |$x, $y, _| $body)
    };
    ($c:ident, $a:ty => $r:ty, |$x:pat_param, $y:pat_param, $fma:pat_param| $body:expr) => {
        $c.binary::<$a, $r>(#[inline(always)] |$x, $y, $fma| $body)
    };
}

macro_rules! ternary {
    ($c:ident, $a:ty, |$x:pat_param, $y:pat_param, $z:pat_param| $body:expr) => {
        $c.ternary::<$a, $a>(
            #[inline(always)]
            |$x, $y, $z| $body,
        )
    };
}

pub(super) use {binary, ternary, unary};
