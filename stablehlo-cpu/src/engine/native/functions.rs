//! Elementwise functions as instructions. Each must give the bits that its vector loop gives.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value, types};
use stablehlo_cpu_kernels::Function;
use stablehlo_ir::op::ComparisonDirection::{Eq, Le, Lt, Ne};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, UnaryOp};

use super::data::{Emitter, register_type};

impl Emitter<'_> {
    /// The types are those of the last operand and of the result. `None` if it takes a call.
    pub(super) fn inline(
        &mut self,
        function: Function,
        x: &[Value],
        [operand, result]: [ElementType; 2],
    ) -> Option<Value> {
        match (function, operand.kind()) {
            (Function::Select, _) => {
                let predicate = self.truth(x[0]);
                Some(self.builder.ins().select(predicate, x[1], x[2]))
            }
            (Function::Bitcast(_), _) => Some(self.reinterpret(x[0], register_type(result)?)),
            (Function::Convert(_), _) => self.convert(x[0], operand, result),
            (_, ElementKind::Complex) => None,
            (_, ElementKind::Float) => self.float(function, x, register_type(operand)?),
            (_, ElementKind::Bool) => {
                self.integer(function, x, false).map(|value| self.truth(value))
            }
            (_, kind) => self.integer(function, x, kind == ElementKind::Signed),
        }
    }

    pub(super) fn truth(&mut self, boolean: Value) -> Value {
        let one = self.constant(types::I8, 1);
        self.builder.ins().band(boolean, one)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            self.builder.ins().bitcast(ty, MemFlagsData::new(), value)
        }
    }

    fn resize(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        let (bits, ins) = (self.type_of(value).bits(), self.builder.ins());
        match bits.cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => ins.ireduce(ty, value),
            std::cmp::Ordering::Less if is_signed => ins.sextend(ty, value),
            std::cmp::Ordering::Less => ins.uextend(ty, value),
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

    fn float(&mut self, function: Function, x: &[Value], ty: Type) -> Option<Value> {
        let (ins, a, b) = (self.builder.ins(), x[0], x[x.len() - 1]);
        Some(match function {
            Function::Unary(UnaryOp::Abs) => ins.fabs(a),
            Function::Unary(UnaryOp::Floor) => ins.floor(a),
            Function::Unary(UnaryOp::Negate) => ins.fneg(a),
            Function::Unary(UnaryOp::Sqrt) => ins.sqrt(a),
            Function::Binary(BinaryOp::Add) => ins.fadd(a, b),
            Function::Binary(BinaryOp::Divide) => ins.fdiv(a, b),
            Function::Binary(BinaryOp::Multiply) => ins.fmul(a, b),
            Function::Binary(BinaryOp::Subtract) => ins.fsub(a, b),
            Function::Binary(op @ (BinaryOp::Maximum | BinaryOp::Minimum)) => {
                let extreme = if op == BinaryOp::Maximum { ins.fmax(a, b) } else { ins.fmin(a, b) };
                // Of operands that compare equal, the instruction combines the bits.
                let extreme = self.through_arithmetic(extreme);
                let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, a, b);
                let nan = self.constant(
                    ty,
                    if ty == types::F32 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() },
                );
                self.builder.ins().select(is_nan, nan, extreme)
            }
            Function::Compare(Eq) => ins.fcmp(FloatCC::Equal, a, b),
            Function::Compare(Le) => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Function::Compare(Lt) => ins.fcmp(FloatCC::LessThan, a, b),
            Function::Compare(Ne) => ins.fcmp(FloatCC::NotEqual, a, b),
            _ => return None,
        })
    }

    fn integer(&mut self, function: Function, x: &[Value], is_signed: bool) -> Option<Value> {
        let (a, b, is_boolean) = (x[0], x[x.len() - 1], self.type_of(x[0]) == types::I8);
        let ins = self.builder.ins();
        let order = |signed: IntCC| if is_signed { signed } else { signed.unsigned() };
        Some(match function {
            Function::Unary(UnaryOp::Negate) => ins.ineg(a),
            Function::Unary(UnaryOp::Not) => ins.bnot(a),
            Function::Unary(UnaryOp::Abs) => ins.iabs(a),
            Function::Unary(UnaryOp::Sign) => {
                let ty = self.type_of(a);
                let [low, high] = [u64::MAX, 1].map(|bits| self.constant(ty, bits));
                let raised = self.builder.ins().smax(a, low);
                self.builder.ins().smin(raised, high)
            }
            Function::Binary(op) => match op {
                BinaryOp::Add => ins.iadd(a, b),
                BinaryOp::And => ins.band(a, b),
                BinaryOp::Divide | BinaryOp::Remainder => self.divide(op, a, b, is_signed),
                BinaryOp::Maximum if is_signed => ins.smax(a, b),
                BinaryOp::Maximum => ins.umax(a, b),
                BinaryOp::Minimum if is_signed => ins.smin(a, b),
                BinaryOp::Minimum => ins.umin(a, b),
                BinaryOp::Multiply => ins.imul(a, b),
                BinaryOp::Or => ins.bor(a, b),
                BinaryOp::ShiftLeft
                | BinaryOp::ShiftRightArithmetic
                | BinaryOp::ShiftRightLogical => self.shift(op, a, b),
                BinaryOp::Subtract => ins.isub(a, b),
                BinaryOp::Xor => ins.bxor(a, b),
                _ => return None,
            },
            Function::RotateLeft => ins.rotl(a, b),
            Function::Compare(Ne) if is_boolean => ins.bxor(a, b),
            Function::Compare(_) if is_boolean => return None,
            Function::Compare(Eq) => ins.icmp(IntCC::Equal, a, b),
            Function::Compare(Le) => ins.icmp(order(IntCC::SignedLessThanOrEqual), a, b),
            Function::Compare(Lt) => ins.icmp(order(IntCC::SignedLessThan), a, b),
            Function::Compare(Ne) => ins.icmp(IntCC::NotEqual, a, b),
            _ => return None,
        })
    }

    /// The instructions trap on a divisor of 0, and can on -1, so those are replaced by 1.
    fn divide(&mut self, op: BinaryOp, a: Value, b: Value, is_signed: bool) -> Value {
        let ty = self.type_of(a);
        let [zero, one, all_ones] = [0, 1, u64::MAX].map(|bits| self.constant(ty, bits));
        let builder = &mut self.builder;
        let is_zero = builder.ins().icmp(IntCC::Equal, b, zero);
        let mut divisor = builder.ins().select(is_zero, one, b);
        let mut dividend = a;
        if is_signed {
            let (is_minus_one, negated) =
                (builder.ins().icmp(IntCC::Equal, b, all_ones), builder.ins().ineg(a));
            divisor = builder.ins().select(is_minus_one, one, divisor);
            dividend = builder.ins().select(is_minus_one, negated, a);
        }
        let (usual, by_zero) = match (op, is_signed) {
            (BinaryOp::Divide, true) => (builder.ins().sdiv(dividend, divisor), all_ones),
            (BinaryOp::Divide, false) => (builder.ins().udiv(dividend, divisor), all_ones),
            (_, true) => (builder.ins().srem(dividend, divisor), a),
            (_, false) => (builder.ins().urem(dividend, divisor), a),
        };
        builder.ins().select(is_zero, by_zero, usual)
    }

    /// The instructions use only the low bits of the amount.
    fn shift(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let [zero, most] = [0, u64::from(ty.bits()) - 1].map(|bits| self.constant(ty, bits));
        let builder = &mut self.builder;
        let shifted = match op {
            BinaryOp::ShiftLeft => builder.ins().ishl(a, b),
            BinaryOp::ShiftRightLogical => builder.ins().ushr(a, b),
            _ => {
                let amount = builder.ins().umin(b, most);
                return builder.ins().sshr(a, amount);
            }
        };
        let is_in_range = builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, b, most);
        builder.ins().select(is_in_range, shifted, zero)
    }

    fn convert(&mut self, value: Value, from: ElementType, to: ElementType) -> Option<Value> {
        use ElementType::*;
        let (ty, is_signed) = (register_type(to)?, from.kind() == ElementKind::Signed);
        let value = if from == Bool { self.truth(value) } else { value };
        Some(match (from, to) {
            (F32, F64) => self.builder.ins().fpromote(ty, value),
            (F64, F32) => self.builder.ins().fdemote(ty, value),
            (F32 | F64, I32 | I64) => self.builder.ins().fcvt_to_sint_sat(ty, value),
            (Bool | I32 | I64 | U32, F32 | F64) => {
                let wide = self.resize(value, types::I64, is_signed);
                let converted = self.builder.ins().fcvt_from_sint(ty, wide);
                self.through_arithmetic(converted)
            }
            (Bool | I32 | I64 | U32 | U64, I32 | I64 | U32 | U64) => {
                self.resize(value, ty, is_signed)
            }
            _ => return None,
        })
    }
}
