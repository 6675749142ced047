//! Fourier transforms, as products with small matrices (Cooley and Tukey) or, for a length with a
//! large prime factor, as a convolution (Bluestein).

use std::f64::consts::TAU;

use stablehlo_ir::op::{DotGeneral, Fft, FftType, Reverse};
use stablehlo_ir::{ElementType, Op, TensorType};

use super::arrays::{Array, element_bytes};

const USUAL_RADIX: usize = 16;
const LARGEST_RADIX: usize = 64;

pub(super) fn transform<'w>(fft: &Fft, x: Array<'w>) -> Array<'w> {
    let (last, length) = (x.dims().len() - 1, fft.fft_length[fft.fft_length.len() - 1]);
    let complex = x.convert(if x.element().real() == ElementType::F64 {
        ElementType::C128
    } else {
        ElementType::C64
    });
    let others = |x, inverse| {
        (last + 1 - fft.fft_length.len()..last).fold(x, |x, axis| along(x, axis, inverse))
    };
    match fft.fft_type {
        FftType::Rfft => others(along(complex, last, false).slice(last, 0..length / 2 + 1), false),
        FftType::Irfft => {
            let half = others(complex, true);
            let mirrored = half
                .slice(last, 1..length - length / 2)
                .apply(Op::Reverse(Reverse::default().dimensions(vec![last])), &[]);
            along(half.concatenate(&[mirrored.conjugate()], last), last, true).real()
        }
        kind => others(along(complex, last, kind == FftType::Ifft), kind == FftType::Ifft),
    }
}

fn along(x: Array<'_>, axis: usize, inverse: bool) -> Array<'_> {
    let (last, length) = (x.dims().len() - 1, x.dims()[axis]);
    let moved = x.move_axis(axis, last);
    let rows = of_rows(
        moved.reshape(&[x.ty().element_count() / length, length]),
        if inverse { 1.0 } else { -1.0 },
    );
    (if inverse { rows * (1.0 / length as f64) } else { rows })
        .reshape(&moved.dims())
        .move_axis(last, axis)
}

/// Of the same type as `x`: `exp(2πi * sign * steps(row, column) / period)`.
fn roots<'w>(
    x: Array<'w>,
    dims: [usize; 2],
    sign: f64,
    period: usize,
    steps: impl Fn(usize, usize) -> usize,
) -> Array<'w> {
    let element = x.element();
    let bytes = (0..dims[0] * dims[1]).flat_map(|position| {
        let step = steps(position / dims[1], position % dims[1]) % period;
        let (sin, cos) = (sign * TAU * step as f64 / period as f64).sin_cos();
        // A quarter turn is exact.
        element_bytes(
            element,
            if (4 * step).is_multiple_of(period) { (cos.round(), sin.round()) } else { (cos, sin) },
        )
    });
    x.sink.constant(TensorType::new(element, dims), bytes.collect())
}

/// The transform of each row of a matrix, not scaled.
fn of_rows(x: Array<'_>, sign: f64) -> Array<'_> {
    let (rows, length) = (x.dims()[0], x.dims()[1]);
    if length == 1 {
        return x;
    }
    let mut radices = (2..=USUAL_RADIX).rev().chain(USUAL_RADIX..=LARGEST_RADIX);
    let Some(radix) = radices.find(|radix| length.is_multiple_of(*radix)) else {
        return by_convolution(x, sign);
    };
    let rest = length / radix;
    let dot = DotGeneral::default()
        .lhs_contracting_dimensions(vec![1])
        .rhs_contracting_dimensions(vec![0]);
    let short = x
        .reshape(&[rows, radix, rest])
        .apply(Op::DotGeneral(dot), &[roots(x, [radix, radix], sign, radix, |a, k| a * k)]);
    if rest == 1 {
        return short.reshape(&[rows, length]);
    }
    let twisted =
        (short * roots(x, [rest, radix], sign, length, |b, k| b * k)).transpose(&[0, 2, 1]);
    of_rows(twisted.reshape(&[rows * radix, rest]), sign)
        .reshape(&[rows, radix, rest])
        .transpose(&[0, 2, 1])
        .reshape(&[rows, length])
}

fn by_convolution(x: Array<'_>, sign: f64) -> Array<'_> {
    let length = x.dims()[1];
    let padded = (2 * length - 1).next_power_of_two();
    let chirp = roots(x, [1, length], sign, 2 * length, |_, k| k * k);
    // Its middle is never reached by the results that are kept.
    let filter = roots(x, [1, padded], -sign, 2 * length, |_, k| k.min(padded - k).pow(2));
    let spectrum =
        of_rows((x * chirp).pad_axis(x.like(0.0), 1, (0, (padded - length) as i64)), -1.0)
            * of_rows(filter, -1.0);
    of_rows(spectrum, 1.0).slice(1, 0..length) * chirp * (1.0 / padded as f64)
}
