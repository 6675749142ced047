//! Ops on complex numbers, as pairs of `f32`.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops;

use stablehlo_ir::{BinaryOp, UnaryOp};

use super::element::Element;
use super::float::{self, guarded, math};
use crate::kernel::MathFunction::{Atan2, Cbrt, Cos, Exp, Expm1, Log, Log1p, Sin};
use crate::kernel::{Bit, Float};

#[derive(Clone, Copy)]
pub(super) struct Complex<'k> {
    pub(super) re: Float<'k>,
    pub(super) im: Float<'k>,
}

impl<'k> From<Element<'k>> for Complex<'k> {
    fn from(element: Element<'k>) -> Self {
        Self { re: guarded(element.bits.low.as_float()), im: guarded(element.bits.high.as_float()) }
    }
}

impl<'k> From<Complex<'k>> for Element<'k> {
    fn from(z: Complex<'k>) -> Self {
        Self::from_parts(z.re, z.im)
    }
}

pub(super) fn unary(op: UnaryOp, z: Complex<'_>) -> Complex<'_> {
    let one = z.real(1.0);
    match op {
        UnaryOp::Negate => -z,
        UnaryOp::Sign => Complex::select(z.is_zero(), z, z.map(|part| part / z.abs())),
        UnaryOp::Exponential => z.exp(),
        UnaryOp::Exp2 => z.map(|part| part * LN_2).exp(),
        UnaryOp::ExponentialMinusOne => z.expm1(),
        UnaryOp::Log => z.log(),
        UnaryOp::Log2 => z.log().map(|part| part * LOG2_E),
        UnaryOp::LogPlusOne => z.log1p(),
        UnaryOp::Logistic => {
            let small = Complex::select(z.re.has_sign(), z, -z).exp();
            Complex::select(z.re.has_sign(), small, one) / (one + small)
        }
        UnaryOp::Sqrt => z.sqrt(),
        UnaryOp::Rsqrt => one / z.sqrt(),
        UnaryOp::Cbrt => Complex::polar(math(Cbrt, &[z.abs()]), z.arg() / 3.0),
        UnaryOp::Sine => z.sin_cos().0,
        UnaryOp::Cosine => z.sin_cos().1,
        UnaryOp::Tanh => z.tanh(),
        UnaryOp::Tan => -z.times_i().tanh().times_i(),
        _ => unreachable!("the verifier allows no {op:?} of complex numbers"),
    }
}

pub(super) fn binary<'k>(op: BinaryOp, a: Complex<'k>, b: Complex<'k>) -> Complex<'k> {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a + -b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Maximum => Complex::select(a.re.is_nan() | order(b, a).0 | order(b, a).1, a, b),
        BinaryOp::Minimum => -binary(BinaryOp::Maximum, -a, -b),
        BinaryOp::Power => {
            let of_zero = Complex::select(
                float::order(a.re.builder.float(0.0), b.re).0,
                a.real(0.0),
                a.real(f32::NAN),
            );
            Complex::select(
                b.is_zero(),
                a.real(1.0),
                Complex::select(a.is_zero(), of_zero, (b * a.log()).exp()),
            )
        }
        BinaryOp::Atan2 => -((b + a.times_i()) / (a * a + b * b).sqrt()).log().times_i(),
        _ => unreachable!("the verifier allows no {op:?} of complex numbers"),
    }
}

/// As [`float::order`], by the real parts and then by the imaginary ones.
pub(super) fn order<'k>(a: Complex<'k>, b: Complex<'k>) -> (Bit<'k>, Bit<'k>) {
    let (real, imaginary) = (float::order(a.re, b.re), float::order(a.im, b.im));
    (real.0 | (real.1 & imaginary.0), real.1 & imaginary.1)
}

impl<'k> Complex<'k> {
    fn real(self, re: f32) -> Self {
        Self { re: self.re.builder.float(re), im: self.re.builder.float(0.0) }
    }

    /// An angle of zero leaves even an infinite length real.
    fn polar(length: Float<'k>, angle: Float<'k>) -> Self {
        Self {
            re: length * math(Cos, &[angle]),
            im: angle.is_zero().float(angle, length * math(Sin, &[angle])),
        }
    }

    fn select(condition: Bit<'k>, yes: Self, no: Self) -> Self {
        Self { re: condition.float(yes.re, no.re), im: condition.float(yes.im, no.im) }
    }

    fn map(self, function: impl Fn(Float<'k>) -> Float<'k>) -> Self {
        Self { re: function(self.re), im: function(self.im) }
    }

    fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    fn is_zero(self) -> Bit<'k> {
        self.re.is_zero() & self.im.is_zero()
    }

    /// The magnitudes of the parts, the larger first.
    fn sorted(self) -> (Float<'k>, Float<'k>) {
        let (a, b) = (self.re.magnitude(), self.im.magnitude());
        (a.max(b).as_float(), a.min(b).as_float())
    }

    pub(super) fn abs(self) -> Float<'k> {
        let (larger, smaller) = self.sorted();
        let ratio = smaller / larger;
        let finite =
            larger.is_zero().float(0.0, larger * float::sqrt(ratio.multiply_add(ratio, 1.0)));
        (self.re.is_infinite() | self.im.is_infinite()).float(f32::INFINITY, finite)
    }

    fn arg(self) -> Float<'k> {
        math(Atan2, &[self.im, self.re])
    }

    fn exp(self) -> Self {
        // In two halves, since the length may overflow where a part does not.
        let half = math(Exp, &[self.re * 0.5]);
        Self::polar(half, self.im).map(|part| part.is_zero().float(part, part.hidden() * half))
    }

    fn expm1(self) -> Self {
        let half_sine = math(Sin, &[self.im * 0.5]);
        let near = math(Expm1, &[self.re]) * math(Cos, &[self.im]) - half_sine * half_sine * 2.0;
        Self { re: self.re.below(1.0).float(near, self.exp().re - 1.0), im: self.exp().im }
    }

    fn log(self) -> Self {
        let (larger, smaller) = self.sorted();
        let ratio = (larger.is_zero() | smaller.is_infinite()).float(0.0, smaller / larger);
        Self {
            re: math(Log1p, &[ratio * ratio]).multiply_add(0.5, math(Log, &[larger])),
            im: self.arg(),
        }
    }

    fn log1p(self) -> Self {
        let general = Self { re: (self.re + 1.0).hidden(), ..self }.log();
        let near = math(Log1p, &[self.re * (self.re + 2.0) + self.im * self.im]) * 0.5;
        Self { re: self.sorted().0.below(0.5).float(near, general.re), ..general }
    }

    fn sqrt(self) -> Self {
        let is_huge = !self.sorted().0.below(1e37);
        let scaled = self.map(|part| part * is_huge.float(0.25, 1.0));
        let larger = float::sqrt((scaled.abs() + scaled.re.abs()) * 0.5) * is_huge.float(2.0, 1.0);
        let smaller = self.is_zero().float(0.0, self.im.abs() / (larger * 2.0));
        let is_left = self.re.has_sign() & !self.im.is_infinite();
        let smaller = self.im.is_infinite().float(f32::INFINITY, smaller);
        Self {
            re: is_left.float(smaller, larger),
            im: is_left.float(larger, smaller).with_sign_of(self.im),
        }
    }

    fn sin_cos(self) -> (Self, Self) {
        let (sinh, cosh) = sinh_cosh(self.im);
        let (sin, cos) = (math(Sin, &[self.re]), math(Cos, &[self.re]));
        (Self { re: sin * cosh, im: cos * sinh }, Self { re: cos * cosh, im: -(sin * sinh) })
    }

    fn tanh(self) -> Self {
        let (sinh, cosh) = sinh_cosh(self.re.is_nan().float(self.re, self.re.clamp(-40.0, 40.0)));
        let (sin, cos) = (math(Sin, &[self.im]), math(Cos, &[self.im]));
        Self { re: sinh * cosh, im: sin * cos }.map(|part| part / (sinh * sinh + cos * cos))
    }
}

fn sinh_cosh(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let less_one = math(Expm1, &[x.abs()]);
    let grown = (less_one + 1.0).hidden();
    let sinh = (less_one + grown.is_infinite().float(1.0, less_one / grown)) * 0.5;
    (sinh.with_sign_of(x), (grown + x.builder.float(1.0) / grown) * 0.5)
}

impl ops::Neg for Complex<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|part| -part)
    }
}

impl ops::Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }.map(Float::hidden)
    }
}

impl ops::Mul for Complex<'_> {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "a complex product is a sum")]
    fn mul(self, other: Self) -> Self {
        let (by_real, by_imaginary) =
            (self.map(|part| part * other.re), self.map(|part| part * other.im));
        by_real.map(Float::hidden) + by_imaginary.map(Float::hidden).times_i()
    }
}

/// Smith's method, which divides by the larger part first and so does not overflow.
impl ops::Div for Complex<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let turns = other.re.magnitude().below(other.im.magnitude());
        let [a, b] = [self, other].map(|z| Self::select(turns, z.times_i(), z));
        let ratio = b.im.is_zero().float(0.0, b.im / b.re);
        let divisor = b.im.multiply_add(ratio, b.re);
        Self { re: a.re + a.im * ratio, im: a.im - a.re * ratio }.map(|part| part / divisor)
    }
}
