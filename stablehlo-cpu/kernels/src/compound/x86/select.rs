//! Chooses the instructions of each primitive.

use iced_x86::Code::{
    EVEX_Vpmovm2d_zmm_kr, EVEX_Vpmovm2q_zmm_kr, EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32,
    EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64, EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
    VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
};

use super::codes::*;
use super::instruction::{Body, Codes, Form, Value};
use super::widths::Values;
use crate::compound::turn::{Access, InstructionSet};
use crate::elementwise::Primitive::{self, *};
use crate::elementwise::Rounding;

/// The predicates of a comparison of floats.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const AT_MOST: u8 = 2;
const UNORDERED: u8 = 3;

impl InstructionSet for Body {
    type Register = Value;

    fn constant(&mut self, bits: u64, width: usize) -> Value {
        self.splat(bits, width)
    }

    fn uniform(&mut self, array: usize, width: usize) -> Value {
        self.broadcast(array, width)
    }

    fn read(&mut self, access: Access, count: usize) -> Value {
        if access.stride > 1 { self.pick(access, count) } else { self.load(access, count) }
    }

    fn write(&mut self, access: Access, count: usize, value: Value) {
        self.store(access, count, value);
    }

    fn resize(&mut self, primitive: Primitive, x: &[Values]) -> Values {
        match primitive {
            Extend(true) => self.widened(SIGN_EXTEND, &x[0]),
            Extend(false) => self.widened(ZERO_EXTEND, &x[0]),
            Promote => self.widened(PROMOTE, &x[0]),
            FloatOfSigned => self.widened(DOUBLE_OF_SIGNED, &x[0]),
            Join => self.joined(&x[0], &x[1]),
            Demote => self.demoted(&x[0]),
            _ => self.halves(&x[0], primitive == HighHalf),
        }
    }

    fn compute(
        &mut self,
        primitive: Primitive,
        width: usize,
        x: &[Value],
        constants: &[Option<u64>],
    ) -> Value {
        Lanes { body: self, width }.compute(primitive, x, constants)
    }
}

/// Instructions on one register of lanes that are `width` bytes.
struct Lanes<'a> {
    body: &'a mut Body,
    width: usize,
}

impl Lanes<'_> {
    /// `constants` has the bits of each source that is one.
    fn compute(&mut self, primitive: Primitive, x: &[Value], constants: &[Option<u64>]) -> Value {
        let (a, b, last, wide) = (x[0], x[x.len() - 1], constants[x.len() - 1], self.width / 8);
        match primitive {
            And => self.body.commuting(AND, a, b),
            Or => self.body.commuting(OR, a, b),
            Xor => self.body.commuting(XOR, a, b),
            Select if last == Some(0) => self.body.op(AND, &[a, x[1]]),
            Select if constants[1] == Some(0) => self.body.op(AND_NOT, &[a, b]),
            Select => self.select(a, x[1], b),

            Add => self.body.commuting(ADD[wide], a, b),
            Subtract => self.body.op(SUBTRACT[wide], x),
            Multiply if wide == 0 => self.body.commuting(MULTIPLY, a, b),
            Multiply => self.multiply_longs(a, b),
            ShiftLeft => self.shift([SHIFT_LEFT[wide], SHIFT_LEFT_BY[wide]], a, b, last),
            ShiftRight(false) => self.shift([SHIFT_RIGHT[wide], SHIFT_RIGHT_BY[wide]], a, b, last),
            ShiftRight(true) if wide == 0 => self.shift([SHIFT_SIGN, SHIFT_SIGN_BY], a, b, last),
            ShiftRight(true) => self.shift_signed_longs(a, b, last),
            RotateLeft => self.rotate(a, b, last),
            Equals => self.compare(EQUALS, a, b, None),
            Less(is_signed) => self.less(a, b, is_signed),
            Minimum(is_signed) if wide == 0 => {
                self.body.commuting(if is_signed { MINIMUM } else { UNSIGNED_MINIMUM }, a, b)
            }
            Maximum(is_signed) if wide == 0 => {
                self.body.commuting(if is_signed { MAXIMUM } else { UNSIGNED_MAXIMUM }, a, b)
            }
            Minimum(is_signed) | Maximum(is_signed) => {
                let is_less = self.less(a, b, is_signed);
                if matches!(primitive, Minimum(_)) {
                    self.select(is_less, a, b)
                } else {
                    self.select(is_less, b, a)
                }
            }

            FloatAdd => self.body.commuting(FLOAT_ADD[wide], a, b),
            FloatSubtract => self.body.op(FLOAT_SUBTRACT[wide], x),
            FloatMultiply => self.body.commuting(FLOAT_MULTIPLY[wide], a, b),
            FloatDivide => self.body.op(FLOAT_DIVIDE[wide], x),
            Fused => self.fused(a, x[1], b),
            Root => self.body.op(ROOT[wide], x),
            Rounded(rounding) => {
                /// It raises no exception.
                const QUIET: u8 = 8;
                let modes =
                    [Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero];
                let mode =
                    (0..).zip(modes).find(|&(_, mode)| mode == rounding).map(|(n, _)| n | QUIET);
                self.body.whole(self.body.choose(ROUND[wide]), Form::Plain(Some(0)), x, mode)
            }
            FloatEquals => self.compare(COMPARE, a, b, Some(EQUAL)),
            FloatLess => self.compare(COMPARE, a, b, Some(LESS)),
            FloatAtMost => self.compare(COMPARE, a, b, Some(AT_MOST)),
            IfLess => self.body.op(IF_LESS[wide], x),
            IfGreater => self.body.op(IF_GREATER[wide], x),
            FloatMinimum | FloatMaximum => self.extreme(primitive == FloatMaximum, x, constants),

            FloatOfSigned => self.body.op(SINGLE_OF_SIGNED, x),
            SignedOfSingle => self.saturate(a),
            SingleOfHalf => {
                let halves = self.body.halves_of_words(a);
                self.body.widening(SINGLE_OF_HALF, halves)
            }
            HalfOfSingle => {
                let (code, bytes) = (self.body.choose(HALF_OF_SINGLE), self.body.vectors.bytes);
                let halves =
                    self.body.sized(code, Form::Plain(None), bytes / 2, &[(a, bytes)], Some(0));
                self.body.widening(WORD_OF_HALF, halves)
            }
            _ => unreachable!("{primitive:?} changes the width, or is for no vector"),
        }
    }

    fn splat(&mut self, bits: u64) -> Value {
        self.body.splat(bits, self.width)
    }

    fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        /// The truth table of `if second { third } else { first }`.
        const CHOICE: u8 = 0b1011_1000;
        match self.body.vectors.is_512() {
            true => self.body.whole(
                EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
                Form::InPlace,
                &[no, mask, yes],
                Some(CHOICE),
            ),
            false => self.body.whole(
                VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
                Form::Plain(Some(1)),
                &[no, yes, mask],
                None,
            ),
        }
    }

    fn compare(&mut self, codes: ByWidth, a: Value, b: Value, predicate: Option<u8>) -> Value {
        let form = match self.body.vectors.is_512() {
            true => Form::ThroughMask([EVEX_Vpmovm2d_zmm_kr, EVEX_Vpmovm2q_zmm_kr][self.width / 8]),
            false => Form::Plain(Some(1)),
        };
        self.body.whole(self.body.choose(codes[self.width / 8]), form, &[a, b], predicate)
    }

    fn less(&mut self, a: Value, b: Value, is_signed: bool) -> Value {
        let sign = self.splat(1 << (8 * self.width - 1));
        let [a, b] = [a, b].map(|x| if is_signed { x } else { self.body.op(XOR, &[x, sign]) });
        self.compare(GREATER, b, a, None)
    }

    fn shift(
        &mut self,
        [by_vector, by_constant]: [Codes; 2],
        x: Value,
        amount: Value,
        known: Option<u64>,
    ) -> Value {
        let Some(known) = known else { return self.body.op(by_vector, &[x, amount]) };
        self.body.whole(
            self.body.choose(by_constant),
            Form::Plain(None),
            &[x],
            Some(u8::try_from(known).unwrap_or(u8::MAX)),
        )
    }

    fn shift_signed_longs(&mut self, x: Value, amount: Value, known: Option<u64>) -> Value {
        let zero = self.splat(0);
        let sign = self.less(x, zero, true);
        let positive = self.body.op(XOR, &[x, sign]);
        let shifted = self.compute(ShiftRight(false), &[positive, amount], &[None, known]);
        self.body.op(XOR, &[shifted, sign])
    }

    fn rotate(&mut self, x: Value, amount: Value, known: Option<u64>) -> Value {
        if self.body.vectors.is_512() {
            let codes = [EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32, EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64];
            return self.body.whole(
                codes[self.width / 8],
                Form::Plain(Some(1)),
                &[x, amount],
                None,
            );
        }
        let bits = 8 * self.width as u64;
        let mut rest = self.splat(bits);
        if known.is_none() {
            rest = self.body.op(SUBTRACT[self.width / 8], &[rest, amount]);
        }
        let left = self.compute(ShiftLeft, &[x, amount], &[None, known]);
        let right = self.compute(ShiftRight(false), &[x, rest], &[None, known.map(|n| bits - n)]);
        self.body.op(OR, &[left, right])
    }

    fn multiply_longs(&mut self, a: Value, b: Value) -> Value {
        let mut across = |x, y| {
            let high = self.compute(ShiftRight(false), &[x, x], &[None, Some(32)]);
            self.body.op(MULTIPLY_HALVES, &[high, y])
        };
        let terms = [across(a, b), across(b, a)];
        let sum = self.body.op(ADD[1], &terms);
        let high = self.compute(ShiftLeft, &[sum, sum], &[None, Some(32)]);
        let low = self.body.commuting(MULTIPLY_HALVES, a, b);
        self.body.op(ADD[1], &[low, high])
    }

    /// It overwrites what is likely to be dead, or else needs loading anyway.
    fn fused(&mut self, a: Value, b: Value, addend: Value) -> Value {
        let (a, b) = if self.body.is_constant(a) { (b, a) } else { (a, b) };
        let (codes, sources) = match self.body.is_constant(addend) {
            true => (FUSED_INTO_FACTOR, [b, a, addend]),
            false => (FUSED_INTO_ADDEND, [addend, a, b]),
        };
        self.body.whole(self.body.choose(codes[self.width / 8]), Form::InPlace, &sources, None)
    }

    /// The instructions give their second source for NaN, and for two zeros. They flush.
    fn extreme(&mut self, is_maximum: bool, x: &[Value], constants: &[Option<u64>]) -> Value {
        let wide = self.width / 8;
        let (codes, join) = if is_maximum { (IF_GREATER[wide], AND) } else { (IF_LESS[wide], OR) };
        let number = |bits: u64| {
            if wide == 0 {
                f32::from_bits(bits as u32).is_normal()
            } else {
                f64::from_bits(bits).is_normal()
            }
        };
        for (side, bits) in constants.iter().enumerate().filter_map(|(n, bits)| Some((n, (*bits)?)))
        {
            if number(bits) || bits == 0 && is_maximum {
                let extreme = self.body.op(codes, &[x[side], x[1 - side]]);
                return if bits == 0 {
                    self.body.op(FLOAT_ADD[wide], &[extreme, x[side]])
                } else {
                    extreme
                };
            }
        }
        let either = [self.body.op(codes, x), self.body.op(codes, &[x[1], x[0]])];
        let ordered = self.body.op(join, &either);
        let nan =
            self.splat(if wide == 0 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() });
        let is_nan = self.compare(COMPARE, x[0], x[1], Some(UNORDERED));
        self.select(is_nan, nan, ordered)
    }

    /// The instruction gives the lowest integer for all that does not fit.
    fn saturate(&mut self, x: Value) -> Value {
        let (raw, limit) = (
            self.body.op(SIGNED_OF_SINGLE, &[x]),
            self.splat((-(i32::MIN as f32)).to_bits().into()),
        );
        let is_large = self.compare(COMPARE, limit, x, Some(AT_MOST));
        let saturated = self.body.op(XOR, &[raw, is_large]);
        let is_number = self.compare(COMPARE, x, x, Some(EQUAL));
        self.body.op(AND, &[saturated, is_number])
    }
}
