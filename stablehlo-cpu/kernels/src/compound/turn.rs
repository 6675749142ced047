//! One turn of a compound's loop, for any set of vector instructions.
//!
//! A mask is a lane of all ones or all zeros, as wide as what was compared.

use smallvec::SmallVec;

use super::signature::{Shape, Signature, Source};
use crate::elementwise::Primitive::{self, *};
use crate::elementwise::{Formula, Kind, Operation};

/// What one turn works on.
#[derive(Clone, Copy)]
pub(super) struct Vectors {
    /// The size of a register.
    pub(super) bytes: usize,
    /// The elements in a vector of words. With fewer than fit, the other lanes are ignored.
    pub(super) lanes: usize,
    /// How many such vectors.
    pub(super) count: usize,
}

impl Vectors {
    /// For registers of this size, with up to `most` vectors side by side.
    pub(super) fn new(bytes: usize, most: usize, shape: Shape) -> Self {
        let lanes = (bytes / 4).min(1 << shape.row.ilog2());
        let suits = |&count: &usize| count <= most && shape.suits(count * lanes);
        let count = match shape.row / lanes {
            // One turn then does the whole row.
            3 if most > 1 && shape.row.is_multiple_of(lanes) => 3,
            _ => [4, 2].into_iter().find(suits).unwrap_or(1),
        };
        Self { bytes, lanes, count }
    }

    /// The elements that a turn does.
    pub(super) fn step(self) -> usize {
        self.lanes * self.count
    }

    /// The registers that the lanes of one vector of words take as longs.
    pub(super) fn parts(self) -> usize {
        (8 * self.lanes).div_ceil(self.bytes)
    }
}

/// Elements of one of the arrays, `first` after the loop's position.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) array: usize,
    /// The bytes in an element, or 0 if the position is always the first.
    pub(super) scale: usize,
    /// How many elements the array has for each position. `first` counts those.
    pub(super) stride: usize,
    pub(super) first: usize,
}

/// All that one value has in a turn.
pub(super) type Registers<R> = SmallVec<[R; 4]>;

/// Each `width` is the bytes in a lane or an element. In a register, a narrow element is a word with
/// zeros above.
pub(super) trait InstructionSet {
    type Register: Copy;

    fn constant(&mut self, bits: u64, width: usize) -> Self::Register;
    /// The first element of an array's row, in every lane.
    fn uniform(&mut self, array: usize, width: usize) -> Self::Register;
    /// Accesses `count` elements, and no byte beyond them.
    fn read(&mut self, access: Access, count: usize) -> Self::Register;
    fn write(&mut self, access: Access, count: usize, value: Self::Register);
    /// A primitive from words to longs, or back.
    fn resize(
        &mut self,
        primitive: Primitive,
        x: &[Registers<Self::Register>],
    ) -> Registers<Self::Register>;
    /// Any other primitive. `constants` has the bits of each operand that is one.
    fn compute(
        &mut self,
        primitive: Primitive,
        width: usize,
        x: &[Self::Register],
        constants: &[Option<u64>],
    ) -> Self::Register;
}

/// Whether a formula has none of the primitives that only scalar code has.
pub(super) fn is_for_vectors(formula: &Formula) -> bool {
    let mut primitives = formula.operations.iter().map(|operation| operation.primitive);
    !primitives.any(|primitive| matches!(primitive, Divide(_) | LongOfDouble(_) | SingleOfLong(_)))
}

struct Turn<'a, I: InstructionSet> {
    code: &'a mut I,
    formula: &'a Formula,
    signature: &'a Signature,
    vectors: Vectors,
    /// The registers of each operation, as words and as longs. Only a mask can have both.
    values: Vec<[Registers<I::Register>; 2]>,
}

pub(super) fn emit(
    formula: &Formula,
    signature: &Signature,
    vectors: Vectors,
    code: &mut impl InstructionSet,
) {
    let values = vec![Default::default(); formula.operations.len()];
    let mut turn = Turn { code, formula, signature, vectors, values };
    for (position, _) in formula.live().into_iter().enumerate().filter(|&(_, is_live)| is_live) {
        // Constants and inputs are made where they are first used.
        if !formula.operations[position].operands.is_empty() {
            let (width, values) = turn.operation(&formula.operations[position]);
            turn.values[position][width / 8] = values;
        }
        for (result, _) in formula.results.iter().enumerate().filter(|&(_, &of)| of == position) {
            let (array, scale) =
                (signature.sources.len() + result, signature.result_widths[result]);
            let values = turn.value(position, scale.max(4));
            let count = vectors.step() / values.len();
            for (n, value) in values.into_iter().enumerate() {
                turn.code.write(Access { array, scale, stride: 1, first: n * count }, count, value);
            }
        }
    }
}

impl<I: InstructionSet> Turn<'_, I> {
    /// The bytes in a lane.
    fn width(&self, position: usize) -> usize {
        match self.formula.operations[position].kind {
            Kind::Mask if !self.values[position][0].is_empty() => 4,
            Kind::Mask if !self.values[position][1].is_empty() => 8,
            Kind::Mask | Kind::Word => 4,
            Kind::Long => 8,
        }
    }

    fn value(&mut self, position: usize, width: usize) -> Registers<I::Register> {
        let (vectors, code, sources) = (self.vectors, &mut *self.code, &self.signature.sources);
        let known = &self.values[position];
        let registers = vectors.count * if width == 8 { vectors.parts() } else { 1 };
        let values = match self.formula.operations[position].primitive {
            _ if !known[width / 8].is_empty() => return known[width / 8].clone(),
            Constant(bits) => Registers::from_elem(code.constant(bits, width), registers),
            // Loading it again takes less than keeping it.
            Input(array) if sources[array].stride == 0 => {
                return Registers::from_elem(code.uniform(array, sources[array].width), registers);
            }
            Input(array) => {
                let (Source { width, stride }, count) =
                    (sources[array], vectors.step() / registers);
                let access = |n| Access { array, scale: width, stride, first: n * count * stride };
                (0..registers).map(|n| code.read(access(n), count)).collect()
            }
            _ if width == 8 => code.resize(Extend(true), &known[..1]),
            _ => code.resize(LowHalf, &known[1..]),
        };
        self.values[position][width / 8] = values.clone();
        values
    }

    /// The width of the result's lanes, and its registers.
    fn operation(
        &mut self,
        &Operation { primitive, kind, ref operands }: &Operation,
    ) -> (usize, Registers<I::Register>) {
        let widths = operands.iter().skip(usize::from(primitive == Select)).map(|&x| self.width(x));
        let width = widths.max().unwrap_or(4);
        let x: SmallVec<[_; 3]> = operands.iter().map(|&x| self.value(x, width)).collect();
        let constants: SmallVec<[_; 3]> =
            operands.iter().map(|&x| self.formula.constant(x)).collect();
        match (primitive, kind) {
            (Extend(_) | Promote | Join, _) | (FloatOfSigned, Kind::Long) => {
                (8, self.code.resize(primitive, &x))
            }
            (LowHalf | HighHalf | Demote, _) => (4, self.code.resize(primitive, &x)),
            _ => {
                let each = (0..x[0].len()).map(|n| {
                    let sources: Registers<_> = x.iter().map(|values| values[n]).collect();
                    self.code.compute(primitive, width, &sources, &constants)
                });
                (width, each.collect())
            }
        }
    }
}
