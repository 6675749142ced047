//! Functions that are computed in the operands' own type.

use super::formula::Term;
use crate::element_type::{ElementKind, ElementType};

fn integer_type(kind: ElementKind, bit_width: usize) -> Option<ElementType> {
    ElementType::ALL.iter().copied().find(|ty| ty.kind() == kind && ty.bit_width() == bit_width)
}

pub(super) fn conj(z: Term) -> Term {
    if z.is_complex() { z.parts().0.with_imag(-z.parts().1) } else { z }
}

pub(super) fn square(z: Term) -> Term {
    if !z.is_complex() {
        return z * z;
    }
    let (x, y) = z.parts();
    // A sum that overflows must not turn the other factor's zero into NaN.
    let real = ((x - y) * (x + y)).unless(x.abs().eq(y.abs()) & !x.is_infinite(), 0.0);
    real.with_imag(2.0 * (x * y))
}

/// Works on the bits, so a backend that flushes subnormals gives the same answer.
pub(super) fn next_after<'f>(from: Term<'f>, to: Term<'f>) -> Option<Term<'f>> {
    let width = from.element.bit_width();
    let ty = integer_type(ElementKind::Unsigned, width)
        .filter(|_| from.element != ElementType::F8E8M0FNU)?;
    let (start, goal) = (from.bitcast(ty), to.bitcast(ty));
    let sign = start.bits(1 << (width - 1));
    let (size, goal_size) = (start & !sign, goal & !sign);
    let shrinks = size.gt(goal_size) | (start & sign).ne(goal & sign);
    let next = (start + 1.0)
        .unless(shrinks, start - 1.0)
        .unless(size.eq(0.0), (goal & sign) | 1.0)
        .unless(start.eq(goal) | (size | goal_size).eq(0.0), goal);
    // A type without a negative zero has NaN in its place, so zero is computed instead.
    let next = next.bitcast(from.element).unless(shrinks & size.eq(1.0), from * 0.0);
    Some(next.unless(from.ne(from) | to.ne(to), from + to))
}

/// The high half of the product of two integers.
pub(super) fn mulhi<'f>(x: Term<'f>, y: Term<'f>) -> Term<'f> {
    let (element, width) = (x.element, x.element.bit_width());
    if let Some(wide) = integer_type(element.kind(), 2 * width) {
        return (x.convert(wide) * y.convert(wide)).shift_right(width as f64).convert(element);
    }
    let low = |term: Term<'f>| term & f64::from(u32::MAX);
    let high = |term: Term<'f>| match element.kind() {
        ElementKind::Signed => term.shift_right_signed(32.0),
        _ => term.shift_right(32.0),
    };
    let first = high(x) * low(y) + (low(x) * low(y)).shift_right(32.0);
    let second = low(x) * high(y) + low(first);
    high(x) * high(y) + high(first) + high(second)
}
