//! Moves lanes between vectors of words and vectors of longs, which take twice the registers.

use iced_x86::Code::*;

use super::codes::{DEMOTE, SET_UPPER_HALF, UPPER_HALF};
use super::instruction::{Body, Codes, Form, Value};
use crate::compound::turn::Registers;

pub(super) type Values = Registers<Value>;

impl Body {
    fn upper_half(&mut self, value: Value) -> Value {
        let bytes = self.vectors.bytes;
        self.sized(
            self.choose(UPPER_HALF),
            Form::Plain(None),
            bytes / 2,
            &[(value, bytes)],
            Some(1),
        )
    }

    /// An instruction that makes a whole register of half of one.
    pub(super) fn widening(&mut self, codes: Codes, half: Value) -> Value {
        let bytes = self.vectors.bytes;
        self.sized(self.choose(codes), Form::Plain(Some(0)), bytes, &[(half, bytes / 2)], None)
    }

    pub(super) fn widened(&mut self, codes: Codes, words: &[Value]) -> Values {
        let mut longs = Values::new();
        for &word in words {
            longs.push(self.widening(codes, word));
            if self.vectors.parts() == 2 {
                let upper = self.upper_half(word);
                longs.push(self.widening(codes, upper));
            }
        }
        longs
    }

    pub(super) fn demoted(&mut self, doubles: &[Value]) -> Values {
        let (bytes, half, parts) =
            (self.vectors.bytes, self.vectors.bytes / 2, self.vectors.parts());
        let vector = |parts: &[Value]| {
            let demote = |&part: &Value| {
                self.sized(self.choose(DEMOTE), Form::Plain(Some(0)), half, &[(part, bytes)], None)
            };
            let halves: Values = parts.iter().map(demote).collect();
            let [lower, upper] = halves[..] else { return halves[0] };
            let sources = [(lower, bytes), (upper, half)];
            self.sized(self.choose(SET_UPPER_HALF), Form::Plain(Some(1)), bytes, &sources, Some(1))
        };
        doubles.chunks(parts).map(vector).collect()
    }

    /// The low word of each long, or the high one.
    pub(super) fn halves(&mut self, longs: &[Value], is_high: bool) -> Values {
        let parts = self.vectors.parts();
        let vector = |parts: &[Value]| {
            let (a, b) = (parts[0], parts[parts.len() - 1]);
            if self.vectors.is_512() {
                return self.permuted(a, b, |lane| 2 * lane + u32::from(is_high));
            }
            let picks = Some(if is_high { 0b11_01_11_01 } else { 0b10_00_10_00 });
            let mixed =
                self.whole(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Form::Plain(Some(1)), &[a, b], picks);
            self.whole(
                VEX_Vpermq_ymm_ymmm256_imm8,
                Form::Plain(Some(0)),
                &[mixed],
                Some(0b11_01_10_00),
            )
        };
        longs.chunks(parts).map(vector).collect()
    }

    /// The longs that have these low and high words.
    pub(super) fn joined(&mut self, lows: &[Value], highs: &[Value]) -> Values {
        let mut longs = Values::new();
        for (&low, &high) in lows.iter().zip(highs) {
            if self.vectors.is_512() {
                longs.extend(
                    [0, 8].map(|first| self.permuted(low, high, |n| first + n / 2 + n % 2 * 16)),
                );
                continue;
            }
            let pairs = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256]
                .map(|code| self.whole(code, Form::Plain(Some(1)), &[low, high], None));
            for &picks in &[0x20, 0x31][..self.vectors.parts()] {
                let code = VEX_Vperm2f128_ymm_ymm_ymmm256_imm8;
                longs.push(self.whole(code, Form::Plain(Some(1)), &pairs, Some(picks)));
            }
        }
        longs
    }

    /// `pick` gives each word's position among those of `a` and then `b`.
    pub(super) fn permuted(&mut self, a: Value, b: Value, pick: impl Fn(u32) -> u32) -> Value {
        let picks = self.table(pick);
        self.whole(EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32, Form::InPlace, &[a, picks, b], None)
    }

    /// Half a register with the 16 bits of each word, which has no others.
    pub(super) fn halves_of_words(&mut self, words: Value) -> Value {
        if self.vectors.is_512() {
            return self.sized(
                EVEX_Vpmovdw_ymmm256_k1z_zmm,
                Form::Plain(None),
                32,
                &[(words, 64)],
                None,
            );
        }
        let sources = [(words, 16), (self.upper_half(words), 16)];
        self.sized(VEX_Vpackusdw_xmm_xmm_xmmm128, Form::Plain(Some(1)), 16, &sources, None)
    }
}
