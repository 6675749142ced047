//! Elementwise ops.

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{FloatMode, Function, elementwise};
use stablehlo_ir::op::{Compare, ComparisonDirection, ComparisonType};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, Op, UnaryOp};

use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::Inputs;
use crate::scalar::{Bits, kernel_for};
use crate::tensor::Dims;

/// The types that are computed in `f32`, which still rounds each basic op correctly.
pub(super) fn is_half(element: ElementType) -> bool {
    matches!(element, ElementType::BF16 | ElementType::F16)
}

/// A type that holds each `operand`, in which a function that has no loop on it gives the same.
fn wider(function: Function, operand: ElementType) -> Option<ElementType> {
    use ElementType::*;
    match (operand, function) {
        // It would round twice.
        (_, Function::Fma) => None,
        (BF16 | F16, _) => Some(F32),
        (Bool | I8 | I16 | U8 | U16, Function::Convert(BF16 | F16)) => Some(F32),
        // What `f32` would round is too large for `f16` anyway.
        (I32 | I64 | U32 | U64, Function::Convert(F16)) => Some(F32),
        (I32 | U32, Function::Convert(BF16)) => Some(F64),
        (Bool | I8 | I16 | U8 | U16, Function::Convert(to)) if to != I32 => Some(I32),
        (I8 | I16 | U8 | U16, Function::Binary(BinaryOp::Divide | BinaryOp::Remainder)) => {
            Some(I32)
        }
        (I64 | U64, Function::Convert(I8 | I16 | U8 | U16)) => Some(I32),
        (I32 | I64 | U32 | U64 | F64, Function::Convert(C64)) => Some(F32),
        (I32 | I64 | U32 | U64 | F32, Function::Convert(C128)) => Some(F64),
        _ => None,
    }
}

impl Graph {
    /// An operand of rank 0 stands for every element. `None` if the op does not take the type.
    pub(super) fn apply(&mut self, op: &Op, x: &[&Array], result: ElementType) -> Option<Array> {
        let operand = x[0].element;
        let function = match op {
            Op::BitcastConvert if operand.bit_width() != result.bit_width() => return None,
            Op::BitcastConvert | Op::Convert if operand == result => return Some(x[0].clone()),
            Op::Binary(BinaryOp::Or) if let Some(rotated) = self.rotation(x[0], x[1]) => {
                return Some(rotated);
            }
            Op::Binary(BinaryOp::Power) if let Some(power) = self.simple_power(x[0], x[1]) => {
                return Some(power);
            }
            Op::Binary(BinaryOp::Add) if let Some(sum) = self.sum_of_padded(x[0], x[1]) => {
                return Some(sum);
            }
            Op::Clamp => {
                let raised = self.binary(BinaryOp::Maximum, x[1], x[0])?;
                return self.binary(BinaryOp::Minimum, &raised, x[2]);
            }
            Op::Compare(compare) => return self.comparison(compare, x[0], x[1]),
            Op::Binary(op) => Some(Function::Binary(*op)),
            Op::BitcastConvert => Some(Function::Bitcast(result)),
            Op::Convert => Some(Function::Convert(result)),
            Op::Fma => Some(Function::Fma),
            Op::Select => Some(Function::Select),
            Op::Unary(op) => Some(Function::Unary(*op)),
            _ => None,
        };
        function
            .and_then(|function| self.vector(function, x, result))
            .or_else(|| if let [x] = x { self.without_loop(op, x, result) } else { None })
            .or_else(|| self.plain(op, x, result))
    }

    /// For an op whose result is real.
    pub(super) fn unary(&mut self, op: UnaryOp, x: &Array) -> Option<Array> {
        self.apply(&Op::Unary(op), &[x], x.element.real())
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: &Array, rhs: &Array) -> Option<Array> {
        self.apply(&Op::Binary(op), &[lhs, rhs], lhs.element)
    }

    /// The other operand is a constant with these bits.
    pub(super) fn binary_with(&mut self, op: BinaryOp, lhs: &Array, bits: Bits) -> Option<Array> {
        let constant = self.scalar(lhs.element, bits);
        self.binary(op, lhs, &constant)
    }

    pub(super) fn convert(&mut self, x: &Array, element: ElementType) -> Option<Array> {
        self.apply(&Op::Convert, &[x], element)
    }

    pub(super) fn compare(
        &mut self,
        direction: ComparisonDirection,
        lhs: &Array,
        rhs: &Array,
    ) -> Option<Array> {
        self.comparison(&Compare::default().comparison_direction(direction), lhs, rhs)
    }

    pub(super) fn select(
        &mut self,
        predicate: &Array,
        on_true: &Array,
        on_false: &Array,
    ) -> Option<Array> {
        self.apply(&Op::Select, &[predicate, on_true, on_false], on_true.element)
    }

    /// A complex result whose parts `compute` makes, given the op that takes that part of an array.
    pub(super) fn by_parts(
        &mut self,
        element: ElementType,
        mut compute: impl FnMut(&mut Self, UnaryOp) -> Option<Array>,
    ) -> Option<Array> {
        let parts = [compute(self, UnaryOp::Real)?, compute(self, UnaryOp::Imag)?];
        self.apply(&Op::Binary(BinaryOp::Complex), &parts.each_ref(), element)
    }

    fn comparison(&mut self, compare: &Compare, lhs: &Array, rhs: &Array) -> Option<Array> {
        use ComparisonDirection::*;
        let (direction, a, b) = match compare.comparison_direction {
            Gt => (Lt, rhs, lhs),
            Ge => (Le, rhs, lhs),
            direction => (direction, lhs, rhs),
        };
        let function = Function::Compare(direction);
        let quick = if compare.compare_type == ComparisonType::TotalOrder
            && a.element.kind() == ElementKind::Float
        {
            let keys = self.order_key(a).zip(self.order_key(b));
            keys.and_then(|(a, b)| self.vector(function, &[&a, &b], ElementType::Bool))
        } else {
            self.vector(function, &[a, b], ElementType::Bool)
        };
        quick.or_else(|| self.plain(&Op::Compare(compare.clone()), &[lhs, rhs], ElementType::Bool))
    }

    /// Signed integers that compare as these floats do in total order.
    pub(super) fn order_key(&mut self, x: &Array) -> Option<Array> {
        let (x, key) = match x.element {
            ElementType::F64 => (x.clone(), ElementType::I64),
            ElementType::F32 | ElementType::BF16 | ElementType::F16 => {
                (self.convert(x, ElementType::F32)?, ElementType::I32)
            }
            _ => return None,
        };
        let bits = self.apply(&Op::BitcastConvert, &[&x], key)?;
        let sign =
            self.binary_with(BinaryOp::ShiftRightArithmetic, &bits, key.bit_width() as Bits - 1)?;
        let below_sign = self.binary_with(BinaryOp::ShiftRightLogical, &sign, 1)?;
        self.binary(BinaryOp::Xor, &bits, &below_sign)
    }

    /// A power whose exponent is a constant that needs no logarithm.
    fn simple_power(&mut self, x: &Array, exponent: &Array) -> Option<Array> {
        matches!(x.element, ElementType::F32 | ElementType::F64).then_some(())?;
        let bits = self.uniform_array(exponent)?;
        let value = if x.element == ElementType::F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits as u64)
        };
        match value {
            1.0 if self.flush => self.binary(BinaryOp::Multiply, x, exponent),
            1.0 => Some(x.clone()),
            2.0 => self.binary(BinaryOp::Multiply, x, x),
            3.0 => self
                .binary(BinaryOp::Multiply, x, x)
                .and_then(|square| self.binary(BinaryOp::Multiply, &square, x)),
            0.5 => {
                // Unlike the root, the power is positive at -0 and at minus infinity.
                let lowest = self.scalar(ElementType::F32, f32::NEG_INFINITY.to_bits().into());
                let lowest = self.convert(&lowest, x.element)?;
                let (is_lowest, root) = (
                    self.compare(ComparisonDirection::Eq, x, &lowest)?,
                    self.unary(UnaryOp::Sqrt, x)?,
                );
                let signed = self.select(&is_lowest, x, &root)?;
                self.unary(UnaryOp::Abs, &signed)
            }
            _ => None,
        }
    }

    /// Recognises `x << n | x >> (width - n)`, of which random generators are made.
    fn rotation(&mut self, left: &Array, right: &Array) -> Option<Array> {
        let shift = |array: &Array, op| {
            let node = &self[array.node];
            let Kind::Map(mapper) = &node.kind else { return None };
            (mapper.function()? == Function::Binary(op))
                .then(|| Some((node.inputs[0], self.uniform(node.inputs[1])?)))?
        };
        let ((x, up), (y, down)) =
            (shift(left, BinaryOp::ShiftLeft)?, shift(right, BinaryOp::ShiftRightLogical)?);
        let is_alike = Array { node: left.node, ..right.clone() } == *left;
        if x != y || !is_alike || up + down != left.element.bit_width() as Bits {
            return None;
        }
        let mapper =
            Mapper::Vector(Function::RotateLeft, elementwise(Function::RotateLeft, left.element)?);
        let inputs = self[left.node].inputs.clone();
        Some(Array {
            node: self.add(Kind::Map(mapper), &inputs, left.element, self[x].count),
            ..left.clone()
        })
    }

    /// `None` if there is no vector loop for it.
    pub(super) fn vector(
        &mut self,
        function: Function,
        x: &[&Array],
        result: ElementType,
    ) -> Option<Array> {
        let operand = x[x.len() - 1].element;
        if let Some(map) = elementwise(function, operand) {
            let exact = |op| {
                Some(Mapper::Patched(
                    function,
                    map,
                    result,
                    kernel_for(&op, operand, result, self.flush)?,
                ))
            };
            let mapper = match function {
                Function::Unary(op) if function.has_gaps(operand) => exact(Op::Unary(op))?,
                Function::Binary(op) if function.has_gaps(operand) => exact(Op::Binary(op))?,
                _ => Mapper::Vector(function, map),
            };
            return Some(self.map(mapper, x, result));
        }
        let wide = wider(function, operand)?;
        if !matches!(function, Function::Convert(_)) {
            elementwise(function, wide)?;
        }
        let widened =
            x.iter().map(|x| self.convert(x, wide)).collect::<Option<SmallVec<[_; 2]>>>()?;
        let computed = match function {
            Function::Convert(_) => widened[0].clone(),
            _ => {
                let wide_result = if result == operand { wide } else { result };
                self.vector(function, &widened.iter().collect::<SmallVec<[_; 2]>>(), wide_result)?
            }
        };
        self.convert(&computed, result)
    }

    fn plain(&mut self, op: &Op, x: &[&Array], result: ElementType) -> Option<Array> {
        Some(self.map(Mapper::Plain(kernel_for(op, x[0].element, result, self.flush)?), x, result))
    }

    /// Along an axis on which no operand varies, it is computed once and then broadcast.
    fn map(&mut self, mapper: Mapper, x: &[&Array], result: ElementType) -> Array {
        let shape = &x.iter().find(|x| x.rank() > 0).unwrap_or(&x[0]).shape;
        let varies =
            |axis: usize| x.iter().any(|x| x.strides.get(axis).is_some_and(|&stride| stride != 0));
        let compact: Dims =
            (0..shape.len()).map(|axis| if varies(axis) { shape[axis] } else { 1 }).collect();
        let operands = x.iter().map(|x| Array { shape: compact.clone(), ..x.spread(shape) });
        let mut operands: SmallVec<[_; 3]> = operands.collect();
        let order = self.best_order(&operands);
        if let Some(order) = &order {
            operands.iter_mut().for_each(|x| *x = x.permuted(order));
        }
        let stored = operands[0].shape.clone();
        let inputs = operands.into_iter().map(|x| {
            let x = self.with_neighbours(x);
            self.flat(&x)
        });
        let inputs: Inputs = inputs.collect();
        let computed =
            match inputs.iter().map(|&id| self.uniform(id)).collect::<Option<SmallVec<[_; 3]>>>() {
                Some(bits) => {
                    let mut out: Bits = 0;
                    let operand = |n: usize| {
                        bits.get(n).map_or(&[][..], |bits| {
                            &bytemuck::bytes_of(bits)[..x[n].element.byte_width()]
                        })
                    };
                    let bytes = &mut bytemuck::bytes_of_mut(&mut out)[..result.byte_width()];
                    FloatMode::flushing(self.flush)
                        .run(|| mapper.run(bytes, &[0, 1, 2].map(operand)));
                    return self.scalar(result, out).spread(shape);
                }
                None => self.array(Kind::Map(mapper), &inputs, result, &stored),
            };
        let computed = order.iter().fold(computed, |computed, order| computed.unpermuted(order));
        computed.broadcast(&(0..shape.len()).collect::<Dims>(), shape)
    }
}
