//! What each function is on each type of element, in terms of lanes.

mod bits;
mod complex;
mod convert;
mod float;
mod integer;
mod macros;
mod math;
mod moves;
mod trigonometry;

use stablehlo_ir::ElementType::{self, *};

pub(super) use self::bits::{bfloat_of_single, half_of_single, low_bits, single_of_half};
use super::element::Consumer;
use super::function::Function;

/// `element` is the type of the last operand. `None` if the function has no definition on it.
pub(super) fn define<C: Consumer>(
    c: C,
    function: Function,
    element: ElementType,
) -> Option<C::Output> {
    match (function, element) {
        (Function::Convert(result), _) => convert::define(c, element, result),
        (Function::Bitcast(_) | Function::Select, _) => moves::define(c, function, element),
        (_, F32) => float::single(c, function),
        (_, F64) => float::double(c, function),
        (_, C64) => complex::single(c, function),
        (_, C128) => complex::double(c, function),
        _ => integer::define(c, function, element),
    }
}
