//! Unsigned 64-bit integers as pairs of words.

use std::ops;

use crate::kernel::{Bit, Builder, Word};

#[derive(Clone, Copy)]
pub(crate) struct Wide<'k> {
    pub(crate) low: Word<'k>,
    pub(crate) high: Word<'k>,
}

impl<'k> From<Word<'k>> for Wide<'k> {
    fn from(low: Word<'k>) -> Self {
        Self { low, high: low.builder.word(0) }
    }
}

impl<'k> Wide<'k> {
    pub(crate) fn constant(builder: &'k Builder<'k>, bits: u64) -> Self {
        Self { low: builder.word(bits as u32), high: builder.word((bits >> 32) as u32) }
    }

    /// A constant in the same kernel.
    pub(super) fn of(self, bits: u64) -> Self {
        Self::constant(self.low.builder, bits)
    }

    pub(crate) fn select(condition: Bit<'k>, yes: Self, no: Self) -> Self {
        Self { low: condition.word(yes.low, no.low), high: condition.word(yes.high, no.high) }
    }

    /// The whole product of two words.
    pub(super) fn product(a: Word<'k>, b: Word<'k>) -> Self {
        let ([a0, a1], [b0, b1]) = ([a & 0xffff, a >> 16], [b & 0xffff, b >> 16]);
        let middle = a1 * b0 + ((a0 * b0) >> 16);
        let carried = a0 * b1 + (middle & 0xffff);
        Self { low: a * b, high: a1 * b1 + (middle >> 16) + (carried >> 16) }
    }

    /// Only the lowest `bits`.
    pub(crate) fn truncated(self, bits: usize) -> Self {
        self & self.of(u64::MAX >> (64 - bits))
    }

    pub(super) fn has_bit(self, position: usize) -> Bit<'k> {
        [self.low, self.high][position / 32].has(1 << (position % 32))
    }

    pub(crate) fn equals(self, other: Self) -> Bit<'k> {
        self.low.equals(other.low) & self.high.equals(other.high)
    }

    pub(super) fn is_zero(self) -> Bit<'k> {
        self.equals(self.of(0))
    }

    pub(crate) fn below(self, other: Self) -> Bit<'k> {
        self.high.below(other.high) | (self.high.equals(other.high) & self.low.below(other.low))
    }

    pub(super) fn negated_if(self, condition: Bit<'k>) -> Self {
        Self::select(condition, self.of(0) - self, self)
    }

    pub(super) fn leading_zeros(self) -> Word<'k> {
        self.high.equals(0).word(self.low.leading_zeros() + 32, self.high.leading_zeros())
    }

    /// The quotient and the remainder by a divisor that is not zero.
    pub(super) fn divide(self, divisor: Self) -> (Self, Self) {
        let short = || {
            (Self::from(self.low / divisor.low.max(1)), Self::from(self.low % divisor.low.max(1)))
        };
        let are_short = self.high | divisor.high;
        if are_short.known() == Some(0) {
            return short();
        }
        // The quotient's bits take the places that the dividend's leave.
        let zero = self.low.builder.word(0);
        let state = are_short.equals(0).word(0, 64).fold(
            64,
            &[self.low, self.high, zero, zero],
            |_, state| {
                let (quotient, remainder) =
                    (Self::from_words(state), Self::from_words(&state[2..]));
                let doubled = (remainder << (zero + 1)) | Self::from(quotient.high >> 31);
                let fits = remainder.has_bit(63) | !doubled.below(divisor);
                let quotient = (quotient << (zero + 1)) | Self::from(fits.word(1, 0));
                let remainder = Self::select(fits, doubled - divisor, doubled);
                vec![quotient.low, quotient.high, remainder.low, remainder.high]
            },
        );
        let choose =
            |short, words| Self::select(are_short.equals(0), short, Self::from_words(words));
        (choose(short().0, &state), choose(short().1, &state[2..]))
    }

    pub(super) fn from_words(words: &[Word<'k>]) -> Self {
        Self { low: words[0], high: words[1] }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl ops::$trait for Wide<'_> {
            type Output = Self;

            #[allow(clippy::suspicious_arithmetic_impl, reason = "a pair's parts are combined")]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                let (low, high) = $body;
                Self { low, high }
            }
        }
    )*};
}

operators! {
    BitAnd bitand |a, b| (a.low & b.low, a.high & b.high);
    BitOr bitor |a, b| (a.low | b.low, a.high | b.high);
    BitXor bitxor |a, b| (a.low ^ b.low, a.high ^ b.high);
    Add add |a, b| (a.low + b.low, a.high + b.high + (a.low + b.low).below(a.low).word(1, 0));
    Sub sub |a, b| (a.low - b.low, a.high - b.high - a.low.below(b.low).word(1, 0));
    Mul mul |a, b| (a.low * b.low, Wide::product(a.low, b.low).high + a.low * b.high + a.high * b.low);
}

/// The amount is below 64. What crosses between the words is shifted in two steps, since one of 32
/// would do nothing.
impl<'k> ops::Shl<Word<'k>> for Wide<'k> {
    type Output = Self;

    fn shl(self, amount: Word<'k>) -> Self {
        let (is_far, low) = (amount.has(32), self.low << amount);
        let high = (self.high << amount) | ((self.low >> 1) >> (amount ^ 31));
        Self { low: is_far.word(0, low), high: is_far.word(low, high) }
    }
}

impl<'k> ops::Shr<Word<'k>> for Wide<'k> {
    type Output = Self;

    fn shr(self, amount: Word<'k>) -> Self {
        let (is_far, high) = (amount.has(32), self.high >> amount);
        let low = (self.low >> amount) | ((self.high << 1) << (amount ^ 31));
        Self { low: is_far.word(high, low), high: is_far.word(0, high) }
    }
}
