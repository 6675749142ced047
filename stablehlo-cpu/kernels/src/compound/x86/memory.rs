//! Loads and stores of exactly the elements of a vector, and never of a byte beyond them.

use iced_x86::Code::*;

use super::codes::{AND, LOAD, STORE, WORD_OF_BYTE, WORD_OF_HALF};
use super::instruction::{Body, Form, Value};
use crate::compound::turn::Access;

impl Body {
    /// One element in every lane.
    pub(super) fn broadcast(&mut self, array: usize, width: usize) -> Value {
        let code = self.choose(match width {
            1 => [VEX_Vpbroadcastb_ymm_xmmm8, EVEX_Vpbroadcastb_zmm_k1z_xmmm8],
            2 => [VEX_Vpbroadcastw_ymm_xmmm16, EVEX_Vpbroadcastw_zmm_k1z_xmmm16],
            4 => [VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32],
            _ => [VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64],
        });
        let repeated = self.whole(
            code,
            Form::Load(Access { array, scale: 0, stride: 0, first: 0 }),
            &[],
            None,
        );
        if width >= 4 {
            return repeated;
        }
        let kept = self.splat((1 << (8 * width)) - 1, 4);
        self.op(AND, &[repeated, kept])
    }

    /// A whole vector of elements that are apart, from as many vectors as span them.
    pub(super) fn pick(&mut self, access: Access, count: usize) -> Value {
        let (words, span) = (access.scale / 4, (count - 1) * access.stride + 1);
        // The last vector ends at the last element.
        let starts = (0..span).step_by(count).map(|start| start.min(span - count));
        let mut vectors =
            starts.map(|start| (start * words, Access { first: access.first + start, ..access }));
        let source = |word: usize| word / words * access.stride * words + word % words;
        let mut picked = self.load(vectors.next().expect("there is an element").1, count);
        for (n, (start, access)) in vectors.enumerate() {
            let next = self.load(access, count);
            picked = self.permuted(picked, next, |word| match source(word as usize) {
                from if from >= start => (16 + from - start) as u32 % 32,
                from if n == 0 => from as u32,
                _ => word,
            });
        }
        picked
    }

    /// `count` elements. Those that are narrower than a word are extended with zeros.
    pub(super) fn load(&mut self, access: Access, count: usize) -> Value {
        let (form, bytes, whole) = (Form::Load(access), count * access.scale, self.vectors.bytes);
        let extension = match access.scale {
            1 => Some(self.choose(WORD_OF_BYTE)),
            2 => Some(self.choose(WORD_OF_HALF)),
            _ => None,
        };
        if count * access.scale.max(4) == whole {
            return self.whole(extension.unwrap_or(self.choose(LOAD)), form, &[], None);
        }
        let code = match bytes {
            1 => VEX_Vpbroadcastb_xmm_xmmm8,
            2 => VEX_Vpbroadcastw_xmm_xmmm16,
            4 => VEX_Vmovd_xmm_rm32,
            8 => VEX_Vmovq_xmm_xmmm64,
            _ => VEX_Vmovups_xmm_xmmm128,
        };
        let packed = self.sized(code, form, 16, &[], None);
        extension.map_or(packed, |code| {
            self.sized(code, Form::Plain(Some(0)), whole, &[(packed, 16)], None)
        })
    }

    /// `count` elements, which fit their width.
    pub(super) fn store(&mut self, access: Access, count: usize, mut value: Value) {
        let (form, bytes, whole) = (Form::Store(access), count * access.scale, self.vectors.bytes);
        if bytes == whole || self.vectors.is_512() {
            let code = match access.scale {
                1 => EVEX_Vpmovdb_xmmm128_k1z_zmm,
                2 => EVEX_Vpmovdw_ymmm256_k1z_zmm,
                _ => self.choose(STORE),
            };
            self.whole(code, form, &[value], None);
            return;
        }
        if access.scale < 4 {
            value = self.halves_of_words(value);
        }
        if access.scale < 2 {
            value = self.sized(
                VEX_Vpackuswb_xmm_xmm_xmmm128,
                Form::Plain(None),
                16,
                &[(value, 16); 2],
                None,
            );
        }
        let (code, immediate) = match bytes {
            1 => (VEX_Vpextrb_r32m8_xmm_imm8, Some(0)),
            2 => (VEX_Vpextrw_r32m16_xmm_imm8, Some(0)),
            4 => (VEX_Vmovd_rm32_xmm, None),
            8 => (VEX_Vmovq_xmmm64_xmm, None),
            _ => (VEX_Vmovups_xmmm128_xmm, None),
        };
        self.sized(code, form, 0, &[(value, 16)], immediate);
    }
}
