//! A formula's primitives as scalar instructions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value, types};
use stablehlo_cpu_kernels::Primitive::{self, *};
use stablehlo_cpu_kernels::cranelift::lone_instruction;
use stablehlo_cpu_kernels::{Formula, Kind};

use super::data::Emitter;

/// An operation's value, in whichever type it was computed. A constant gets one where it is used.
#[derive(Clone, Copy)]
enum Scalar {
    Computed(Value),
    Known(u64, Type),
}

fn float_of(integer: Type) -> Type {
    if integer == types::I64 { types::F64 } else { types::F32 }
}

impl Emitter<'_> {
    /// The one result of a formula, as a `result`. `None` if it has a primitive with no instruction.
    pub(super) fn formula(
        &mut self,
        formula: &Formula,
        inputs: &[Value],
        result: Type,
    ) -> Option<Value> {
        let mut scalars = Vec::with_capacity(formula.operations.len());
        for operation in &formula.operations {
            let ty = match operation.kind {
                Kind::Mask => types::I8,
                Kind::Word => types::I32,
                Kind::Long => types::I64,
            };
            let x: Vec<Scalar> =
                operation.operands.iter().map(|&operand| scalars[operand]).collect();
            scalars.push(match operation.primitive {
                Constant(bits) => Scalar::Known(if ty == types::I8 { bits & 1 } else { bits }, ty),
                Input(n) if self.type_of(inputs[n]).bytes() < 4 => {
                    Scalar::Computed(self.builder.ins().uextend(ty, inputs[n]))
                }
                Input(n) => Scalar::Computed(inputs[n]),
                primitive => Scalar::Computed(self.primitive(primitive, &x, ty)?),
            });
        }
        let value = self.typed(scalars[formula.results[0]], result.is_float());
        Some(if result.bytes() < 4 { self.builder.ins().ireduce(result, value) } else { value })
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The same bits as a float, or as an integer.
    fn typed(&mut self, scalar: Scalar, as_float: bool) -> Value {
        let wanted = |ty: Type| if as_float { float_of(ty.as_int()) } else { ty.as_int() };
        match scalar {
            Scalar::Known(bits, ty) => self.constant(wanted(ty), bits),
            Scalar::Computed(value) if self.type_of(value).is_float() == as_float => value,
            Scalar::Computed(value) => {
                let ty = wanted(self.type_of(value));
                self.builder.ins().bitcast(ty, MemFlagsData::new(), value)
            }
        }
    }

    /// When flushing, adds minus zero. That flushes the value, and keeps Cranelift from taking it
    /// for a constant to fold.
    fn through_arithmetic(&mut self, value: Value) -> Value {
        if !self.flush {
            return value;
        }
        let ty = self.type_of(value);
        let minus_zero = self.constant(ty, 1 << (ty.bits() - 1));
        self.builder.ins().fadd(value, minus_zero)
    }

    /// `ty` is the integer type of the result's size.
    fn primitive(&mut self, primitive: Primitive, x: &[Scalar], ty: Type) -> Option<Value> {
        // Choosing among floats, or changing their signs, need not move them to other registers.
        let has_float = x
            .iter()
            .any(|x| matches!(*x, Scalar::Computed(value) if self.type_of(value).is_float()));
        // As a negation, it can become a part of a fused multiply-add.
        if let (Xor, true, &[value, Scalar::Known(bits, _)]) = (primitive, has_float, x)
            && bits == 1 << (ty.bits() - 1)
        {
            let value = self.typed(value, true);
            return Some(self.builder.ins().fneg(value));
        }
        let takes_floats =
            primitive.takes_floats() || has_float && matches!(primitive, Select | And | Or | Xor);
        let is_mask = |position: usize| position == 0 && primitive == Select;
        let x: Vec<_> = x
            .iter()
            .enumerate()
            .map(|(n, &x)| self.typed(x, takes_floats && !is_mask(n)))
            .collect();
        let (a, b, ins) = (x[0], x[x.len() - 1], self.builder.ins());
        Some(match primitive {
            Select => ins.select(a, x[1], b),
            Divide(true) => ins.sdiv(a, b),
            Divide(false) => ins.udiv(a, b),
            ShiftLeft | ShiftRight(_) => self.shift(primitive, a, b),
            RotateLeft => ins.rotl(a, b),
            IfLess | IfGreater => {
                let order = if primitive == IfLess { [a, b] } else { [b, a] };
                let holds = ins.fcmp(FloatCC::LessThan, order[0], order[1]);
                self.builder.ins().select(holds, a, b)
            }
            FloatMinimum | FloatMaximum => {
                let extreme =
                    if primitive == FloatMaximum { ins.fmax(a, b) } else { ins.fmin(a, b) };
                // Of operands that compare equal, the instruction combines the bits.
                self.through_arithmetic(extreme)
            }

            Extend(true) => ins.sextend(ty, a),
            Extend(false) => ins.uextend(ty, a),
            LowHalf => ins.ireduce(ty, a),
            Promote => ins.fpromote(types::F64, a),
            Demote => ins.fdemote(types::F32, a),
            FloatOfSigned | SingleOfLong(_) => {
                let is_signed = primitive != SingleOfLong(false);
                let converted = if is_signed {
                    ins.fcvt_from_sint(float_of(ty), a)
                } else {
                    ins.fcvt_from_uint(float_of(ty), a)
                };
                self.through_arithmetic(converted)
            }
            SignedOfSingle | LongOfDouble(true) => ins.fcvt_to_sint_sat(ty, a),
            LongOfDouble(false) => ins.fcvt_to_uint_sat(ty, a),
            _ => lone_instruction(ins, primitive, &x)?,
        })
    }

    /// The instructions use only the low bits of the amount.
    fn shift(&mut self, primitive: Primitive, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let [zero, most] = [0, u64::from(ty.bits()) - 1].map(|bits| self.constant(ty, bits));
        let builder = &mut self.builder;
        let shifted = match primitive {
            ShiftLeft => builder.ins().ishl(a, b),
            ShiftRight(false) => builder.ins().ushr(a, b),
            _ => {
                let amount = builder.ins().umin(b, most);
                return builder.ins().sshr(a, amount);
            }
        };
        let is_in_range = builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, b, most);
        builder.ins().select(is_in_range, shifted, zero)
    }
}
