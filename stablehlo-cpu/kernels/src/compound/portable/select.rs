//! Chooses Cranelift's instructions for each primitive.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{Block, Endianness, InstBuilder, MemFlagsData, Type, Value};
use rustc_hash::FxHashMap;

use crate::compound::turn::{Access, InstructionSet, Registers, Vectors};
use crate::cranelift::lone_instruction;
use crate::elementwise::Primitive::{self, *};

/// A value keeps the type that it was computed in, and is cast where it is used.
pub(super) struct Body<'a> {
    pub(super) code: FuncCursor<'a>,
    vectors: Vectors,
    /// The blocks that run once, and once for each row.
    entry: Block,
    row: Block,
    /// The address of each array's row.
    starts: &'a [Value],
    position: Value,
    constants: FxHashMap<u64, Value>,
    /// For each array, its address at the position, or its element if it is uniform.
    arrays: FxHashMap<usize, Value>,
}

/// The vector of integers, or of floats, whose lanes have this many bytes.
fn vector(width: usize, is_float: bool) -> Type {
    match (width, is_float) {
        (1, _) => I8X16,
        (2, _) => I16X8,
        (4, false) => I32X4,
        (4, true) => F32X4,
        (_, false) => I64X2,
        (_, true) => F64X2,
    }
}

impl<'a> Body<'a> {
    pub(super) fn new(
        code: FuncCursor<'a>,
        vectors: Vectors,
        [entry, row]: [Block; 2],
        starts: &'a [Value],
        position: Value,
    ) -> Self {
        let (constants, arrays) = Default::default();
        Self { code, vectors, entry, row, starts, position, constants, arrays }
    }

    /// Builds at the end of a block that comes before the loop.
    fn hoisted(&mut self, block: Block, build: impl FnOnce(&mut Self) -> Value) -> Value {
        let position = self.code.position();
        self.code.goto_last_inst(block);
        let value = build(self);
        self.code.set_position(position);
        value
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.code.func.dfg.value_type(value) == ty {
            return value;
        }
        self.code.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn address(&mut self, Access { array, scale, stride, first }: Access) -> (Value, i32) {
        assert_eq!(stride, 1, "this generator picks no elements");
        let address = *self.arrays.entry(array).or_insert_with(|| {
            let shift = self.code.ins().iconst(I32, i64::from(scale.ilog2()));
            let offset = self.code.ins().ishl(self.position, shift);
            self.code.ins().iadd(self.starts[array], offset)
        });
        (address, (first * scale) as i32)
    }

    /// `pick` gives the position of each lane among those of `a` and then `b`.
    fn shuffled(&mut self, x: [Value; 2], width: usize, pick: impl Fn(usize) -> usize) -> Value {
        let bytes = (0..16).map(|byte| (pick(byte / width) * width + byte % width) as u8);
        let picks = self.code.func.dfg.immediates.push(bytes.collect());
        let [a, b] = x.map(|value| self.cast(value, I8X16));
        self.code.ins().shuffle(a, b, picks)
    }

    /// The longs of the first or the second half of a vector of words.
    fn widened(&mut self, primitive: Primitive, x: [Value; 2], part: usize) -> Value {
        if primitive == Join {
            return self.shuffled(x, 4, |n| 2 * part + n / 2 + n % 2 * 4);
        }
        if primitive == Promote {
            let half = if part == 0 { x[0] } else { self.shuffled(x, 8, |_| 1) };
            let half = self.cast(half, F32X4);
            return self.code.ins().fvpromote_low(half);
        }
        let (words, ins) = (self.cast(x[0], I32X4), self.code.ins());
        let longs = match (primitive, part) {
            (Extend(false), 0) => ins.uwiden_low(words),
            (Extend(false), _) => ins.uwiden_high(words),
            (_, 0) => ins.swiden_low(words),
            _ => ins.swiden_high(words),
        };
        match primitive {
            FloatOfSigned => self.code.ins().fcvt_from_sint(F64X2, longs),
            _ => longs,
        }
    }

    fn narrowed(&mut self, primitive: Primitive, longs: [Value; 2]) -> Value {
        if primitive != Demote {
            return self.shuffled(longs, 4, |n| 2 * n + usize::from(primitive == HighHalf));
        }
        let halves = longs.map(|half| {
            let doubles = self.cast(half, F64X2);
            self.code.ins().fvdemote(doubles)
        });
        self.shuffled(halves, 8, |n| 2 * n)
    }

    fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        let ty = self.code.func.dfg.value_type(yes);
        let [mask, no] = [mask, no].map(|value| self.cast(value, ty));
        self.code.ins().bitselect(mask, yes, no)
    }

    /// The instructions use only the low bits of the amount.
    fn shift(&mut self, primitive: Primitive, width: usize, x: Value, amount: u64) -> Value {
        let bits = 8 * width as u64;
        let in_range = self.code.ins().iconst(I32, amount.min(bits - 1) as i64);
        match primitive {
            ShiftRight(true) => self.code.ins().sshr(x, in_range),
            RotateLeft => {
                let left = self.shift(ShiftLeft, width, x, amount);
                let right = self.shift(ShiftRight(false), width, x, bits - amount);
                self.compute(Or, width, &[left, right], &[])
            }
            _ if amount >= bits => self.constant(0, width),
            ShiftLeft => self.code.ins().ishl(x, in_range),
            _ => self.code.ins().ushr(x, in_range),
        }
    }

    /// The instructions flush, and give the NaN of an operand, where the loops give the usual one.
    fn extreme(&mut self, is_maximum: bool, width: usize, a: Value, b: Value) -> Value {
        let ins = self.code.ins();
        let extreme = if is_maximum { ins.fmax(a, b) } else { ins.fmin(a, b) };
        let is_number = self.code.ins().fcmp(FloatCC::Equal, extreme, extreme);
        let nan = if width == 4 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() };
        let nan = self.constant(nan, width);
        self.select(is_number, extreme, nan)
    }
}

impl InstructionSet for Body<'_> {
    type Register = Value;

    fn constant(&mut self, bits: u64, width: usize) -> Value {
        let bits = if width == 4 { u64::from(bits as u32) * (1 << 32 | 1) } else { bits };
        if let Some(&known) = self.constants.get(&bits) {
            return known;
        }
        let bytes = self.code.func.dfg.constants.insert(bits.to_le_bytes().repeat(2).into());
        let value = self.hoisted(self.entry, |body| body.code.ins().vconst(I32X4, bytes));
        *self.constants.entry(bits).or_insert(value)
    }

    fn uniform(&mut self, array: usize, width: usize) -> Value {
        if let Some(&known) = self.arrays.get(&array) {
            return known;
        }
        let value = self.hoisted(self.row, |Self { code, starts, .. }| {
            let (ty, flags) = (vector(width, false).lane_type(), MemFlagsData::new().with_notrap());
            let element = code.ins().load(ty, flags, starts[array], 0);
            let lane = if width < 4 { code.ins().uextend(I32, element) } else { element };
            code.ins().splat(vector(width.max(4), false), lane)
        });
        *self.arrays.entry(array).or_insert(value)
    }

    fn read(&mut self, access: Access, count: usize) -> Value {
        let ((address, offset), bytes) = (self.address(access), count * access.scale);
        let (whole, flags) = (vector(bytes, true), MemFlagsData::new().with_notrap());
        if bytes == 16 {
            return self.code.ins().load(whole, flags, address, offset);
        }
        let part = self.code.ins().load(whole.lane_type(), flags, address, offset);
        let packed = self.code.ins().splat(whole, part);
        [1, 2].into_iter().filter(|&width| width >= access.scale).fold(packed, |value, width| {
            let narrow = self.cast(value, vector(width, false));
            self.code.ins().uwiden_low(narrow)
        })
    }

    fn write(&mut self, access: Access, count: usize, mut value: Value) {
        for width in [2, 1].into_iter().filter(|&width| width >= access.scale) {
            value = self.shuffled([value; 2], width, |n| 2 * n);
        }
        let ((address, offset), bytes) = (self.address(access), count * access.scale);
        if bytes < 16 {
            let whole = self.cast(value, vector(bytes, true));
            value = self.code.ins().extractlane(whole, 0);
        }
        self.code.ins().store(MemFlagsData::new().with_notrap(), value, address, offset);
    }

    fn resize(&mut self, primitive: Primitive, x: &[Registers<Value>]) -> Registers<Value> {
        let parts = self.vectors.parts();
        if matches!(primitive, LowHalf | HighHalf | Demote) {
            let pairs = x[0].chunks(parts).map(|longs| [longs[0], longs[parts - 1]]);
            return pairs.map(|longs| self.narrowed(primitive, longs)).collect();
        }
        let longs = (0..x[0].len() * parts).map(|n| {
            self.widened(primitive, [x[0][n / parts], x[x.len() - 1][n / parts]], n % parts)
        });
        longs.collect()
    }

    fn compute(
        &mut self,
        primitive: Primitive,
        width: usize,
        x: &[Value],
        constants: &[Option<u64>],
    ) -> Value {
        let ty = vector(width, primitive.takes_floats());
        let x: Registers<_> = x.iter().map(|&value| self.cast(value, ty)).collect();
        let (a, b) = (x[0], x[x.len() - 1]);
        match primitive {
            Select => self.select(a, x[1], b),
            ShiftLeft | ShiftRight(_) | RotateLeft => {
                self.shift(primitive, width, a, constants[1].expect("the formula was checked"))
            }
            IfLess | IfGreater => {
                let order = if primitive == IfLess { [a, b] } else { [b, a] };
                let holds = self.code.ins().fcmp(FloatCC::LessThan, order[0], order[1]);
                self.select(holds, a, b)
            }
            FloatMinimum | FloatMaximum => self.extreme(primitive == FloatMaximum, width, a, b),
            FloatOfSigned => self.code.ins().fcvt_from_sint(F32X4, a),
            SignedOfSingle => self.code.ins().fcvt_to_sint_sat(I32X4, a),
            _ => lone_instruction(self.code.ins(), primitive, &x).expect("the formula was checked"),
        }
    }
}
