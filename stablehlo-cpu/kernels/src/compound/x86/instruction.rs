//! Vector instructions whose values have no registers yet.

use iced_x86::Code;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::compound::turn::{Access, Vectors};

impl Vectors {
    pub(super) fn is_512(self) -> bool {
        self.bytes == 64
    }
}

pub(super) type Value = usize;

/// The same instruction for AVX2 and for AVX-512.
pub(super) type Codes = [Code; 2];

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The source at this position may be in memory.
    Plain(Option<usize>),
    /// It overwrites its first source, and its last may be in memory.
    InPlace,
    /// It compares into a mask register, from which this second instruction makes a vector.
    ThroughMask(Code),
    Load(Access),
    Store(Access),
}

pub(super) struct Instruction {
    pub(super) code: Code,
    pub(super) form: Form,
    /// Each with the bytes of its register that the instruction names.
    pub(super) target: Option<(Value, usize)>,
    pub(super) sources: SmallVec<[(Value, usize); 3]>,
    pub(super) immediate: Option<u8>,
}

/// One turn of the loop.
pub(super) struct Body {
    pub(super) vectors: Vectors,
    pub(super) instructions: Vec<Instruction>,
    /// For each value, its offset in `constants` if it is one.
    pub(super) values: Vec<Option<usize>>,
    pub(super) constants: Vec<u8>,
    tables: FxHashMap<SmallVec<[u32; 16]>, Value>,
}

impl Body {
    pub(super) fn new(vectors: Vectors) -> Self {
        let (instructions, values, constants, tables) = Default::default();
        Self { vectors, instructions, values, constants, tables }
    }

    /// A vector whose words are given by their positions.
    pub(super) fn table(&mut self, word: impl Fn(u32) -> u32) -> Value {
        let words = (0..self.vectors.bytes as u32 / 4).map(word).collect();
        *self.tables.entry(words).or_insert_with_key(|words| {
            self.values.push(Some(self.constants.len()));
            self.constants.extend_from_slice(bytemuck::cast_slice(words));
            self.values.len() - 1
        })
    }

    /// A vector with these bits in each lane of `width` bytes.
    pub(super) fn splat(&mut self, bits: u64, width: usize) -> Value {
        let bits = if width == 4 { u64::from(bits as u32) * (1 << 32 | 1) } else { bits };
        self.table(|position| (bits >> (position % 2 * 32)) as u32)
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        self.values[value].is_some()
    }

    /// Adds an instruction whose target and sources have these sizes, and gives the target.
    pub(super) fn sized(
        &mut self,
        code: Code,
        form: Form,
        target: usize,
        sources: &[(Value, usize)],
        immediate: Option<u8>,
    ) -> Value {
        self.values.push(None);
        let value = self.values.len() - 1;
        let target = (!matches!(form, Form::Store(_))).then_some((value, target));
        self.instructions.push(Instruction {
            code,
            form,
            target,
            sources: sources.into(),
            immediate,
        });
        value
    }

    pub(super) fn choose(&self, codes: Codes) -> Code {
        codes[usize::from(self.vectors.is_512())]
    }

    /// As [`sized`](Self::sized), on whole registers.
    pub(super) fn whole(
        &mut self,
        code: Code,
        form: Form,
        sources: &[Value],
        immediate: Option<u8>,
    ) -> Value {
        let bytes = self.vectors.bytes;
        let sources: SmallVec<[_; 3]> = sources.iter().map(|&value| (value, bytes)).collect();
        self.sized(code, form, bytes, &sources, immediate)
    }

    /// The usual form, whose last source may be in memory.
    pub(super) fn op(&mut self, codes: Codes, sources: &[Value]) -> Value {
        self.whole(self.choose(codes), Form::Plain(Some(sources.len() - 1)), sources, None)
    }

    /// As [`op`](Self::op), for an instruction whose two sources may change places.
    pub(super) fn commuting(&mut self, codes: Codes, a: Value, b: Value) -> Value {
        self.op(codes, &if self.is_constant(a) { [b, a] } else { [a, b] })
    }
}
