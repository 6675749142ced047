//! The loops on complex numbers, which are pairs of floats.

use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::ElementType::{self, C64, C128};
use stablehlo_ir::UnaryOp::*;

use super::function::Function::{self, Binary, Unary};
use super::function::Map;

macro_rules! functions {
    ($function:expr, $ty:ty) => {
        match $function {
            Unary(Imag) => unary!(|z: [$ty; 2]| z[1]),
            Unary(Negate) => unary!(|z: [$ty; 2]| [-z[0], -z[1]]),
            Unary(Real) => unary!(|z: [$ty; 2]| z[0]),
            Binary(Add) => binary!(|z: [$ty; 2], w| [z[0] + w[0], z[1] + w[1]]),
            Binary(Multiply) => binary!(|z: [$ty; 2], w| {
                let (a, b, c, d) = (z[0] as f64, z[1] as f64, w[0] as f64, w[1] as f64);
                [(a * c - b * d) as $ty, (a * d + b * c) as $ty]
            }),
            Binary(Subtract) => binary!(|z: [$ty; 2], w| [z[0] - w[0], z[1] - w[1]]),
            _ => return None,
        }
    };
}

#[allow(clippy::unnecessary_cast)]
pub(super) fn function(function: Function, element: ElementType) -> Option<Map> {
    Some(match (element, function) {
        (C64, Unary(Abs)) => unary!(|z: [f32; 2]| {
            let (a, b) = (f64::from(z[0]), f64::from(z[1]));
            let is_infinite = z[0].is_infinite() | z[1].is_infinite();
            if is_infinite { f32::INFINITY } else { (a * a + b * b).sqrt() as f32 }
        }),
        (C64, _) => functions!(function, f32),
        (C128, _) => functions!(function, f64),
        _ => return None,
    })
}
