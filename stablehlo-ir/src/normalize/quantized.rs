//! Quantized tensors become their stored integers.
//!
//! As the specification says, an op that computes does so on the numbers that those stand for, and
//! its results are quantized again.

use std::collections::HashMap;
use std::sync::Arc;

use super::retype::{repeat, retype};
use crate::builder::Builder;
use crate::element_type::ElementType;
use crate::error::{Error, Result, require};
use crate::literal::Literal;
use crate::module::{Module, Operation, Value};
use crate::op::{self, BinaryOp, ComparisonType, Op, UnaryOp};
use crate::types::{QuantizedType, ShapedType, Type};

/// For a quantized tensor, the tensor of integers that holds it in a buffer. `None` for any other.
pub fn storage_type(ty: &Type) -> Option<Type> {
    let (Type::OtherTensor(shaped), Some(quantized)) = (ty, quantization(ty)) else { return None };
    let element = Type::Scalar(quantized.storage);
    Type::shaped(ShapedType { element, ..ShapedType::clone(shaped) }).ok()
}

fn quantization(ty: &Type) -> Option<&Arc<QuantizedType>> {
    let Type::OtherTensor(shaped) = ty else { return None };
    if let Type::Quantized(quantized) = &shaped.element { Some(quantized) } else { None }
}

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let quantized = module.values().filter_map(|x| Some((x, quantization(module.ty(x))?.clone())));
    let mut lowering = Lowering { meanings: quantized.collect() };
    retype(module, &storage_type);
    module.rewrite(|b, id| {
        let operation = &b.module()[id];
        let mut values = operation.operands().iter().chain(operation.results());
        if !values.any(|value| lowering.meanings.contains_key(value)) {
            return Ok(None);
        }
        let operation = operation.clone();
        let made = lowering.operation(b, &operation)?;
        for (result, &new) in operation.results().iter().zip(made.iter().flatten()) {
            let meaning = lowering.meanings.get(result).cloned();
            lowering.meanings.extend(meaning.map(|meaning| (new, meaning)));
        }
        Ok(made)
    })
}

struct Lowering {
    /// What the integers of each value that was quantized stand for.
    meanings: HashMap<Value, Arc<QuantizedType>>,
}

impl Lowering {
    fn operation(&self, b: &mut Builder, operation: &Operation) -> Result<Option<Vec<Value>>> {
        let (operands, results) = (operation.operands(), operation.results());
        Ok(Some(match operation.op() {
            Op::UniformDequantize | Op::UniformQuantize => {
                let real = self.dequantize(b, operands[0])?;
                vec![self.quantize_as(b, real, results[0])?]
            }
            // The literal's integers have no sign.
            Op::Constant(op::Constant { value }) => {
                let ty = b.module().tensor_type(results[0])?.clone();
                vec![b.constant(Literal::new(ty, value.bytes())?)]
            }
            // The body may work in a wider type than the inputs have.
            Op::Reduce(_) | Op::ReduceWindow(_) => {
                let params = b.module()[operation.regions()[0]].params().to_vec();
                let mut widened = operands.to_vec();
                for (operand, &param) in widened.iter_mut().zip(&params) {
                    if self.meanings.get(operand) != self.meanings.get(&param) {
                        let real = self.dequantize(b, *operand)?;
                        *operand = self.quantize_as(b, real, param)?;
                    }
                }
                let types = b.module().types(results);
                repeat(b, operation, &widened, types)
            }
            op if is_arithmetic(op) => self.in_floats(b, operation)?,
            op if combines_elements(op) => {
                let bodies = operation.regions().iter().flat_map(|&id| b.module()[id].params());
                let values = operands.iter().chain(results).chain(bodies);
                let mut meanings = values.filter_map(|value| self.meanings.get(value));
                let first = meanings.next();
                if meanings.any(|meaning| Some(meaning) != first) {
                    return Err(Error::unsupported("its values must have one quantized type"));
                }
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn in_floats(&self, b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
        let operands = operation.operands().iter().map(|&operand| self.dequantize(b, operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let mut types = b.module().types(operation.results());
        for (ty, result) in types.iter_mut().zip(operation.results()) {
            if let Some(meaning) = self.meanings.get(result) {
                *ty = ty.tensor()?.with_element(meaning.expressed)?.into();
            }
        }
        let mut model = operation.clone();
        if let Op::Compare(compare) = &mut model.op {
            compare.compare_type = ComparisonType::NoType;
        }
        let reals = repeat(b, &model, &operands, types).into_iter().zip(operation.results());
        reals.map(|(real, &result)| self.quantize_as(b, real, result)).collect()
    }

    fn dequantize(&self, b: &mut Builder, value: Value) -> Result<Value> {
        let Some(meaning) = self.meanings.get(&value) else { return Ok(value) };
        let stored = b.convert(value, working_type(meaning))?;
        let (scales, zero_points) = parameters(b, meaning, stored)?;
        let steps = b.binary(BinaryOp::Subtract, stored, zero_points)?;
        let real = b.binary(BinaryOp::Multiply, steps, scales)?;
        b.convert(real, meaning.expressed)
    }

    /// `real` as `model` is quantized, if it is.
    fn quantize_as(&self, b: &mut Builder, real: Value, model: Value) -> Result<Value> {
        let Some(meaning) = self.meanings.get(&model) else { return Ok(real) };
        let real = b.convert(real, working_type(meaning))?;
        let (scales, zero_points) = parameters(b, meaning, real)?;
        let steps = b.binary(BinaryOp::Divide, real, scales)?;
        let shifted = b.binary(BinaryOp::Add, steps, zero_points)?;
        let (least, most) = meaning.storage_range;
        let [least, most] = [least, most].map(|bound| floats(b, meaning, &[], &[bound as f64]));
        let clamped = b.op(Op::Clamp, &[least?, shifted, most?])?;
        let rounded = b.unary(UnaryOp::RoundNearestEven, clamped)?;
        b.convert(rounded, meaning.storage)
    }
}

/// Narrower floats could not hold the stored integers.
fn working_type(meaning: &QuantizedType) -> ElementType {
    if meaning.expressed == ElementType::F64 { ElementType::F64 } else { ElementType::F32 }
}

fn floats(
    b: &mut Builder,
    meaning: &QuantizedType,
    dims: &[usize],
    values: &[f64],
) -> Result<Value> {
    let narrow: Vec<_> = values.iter().map(|&value| value as f32).collect();
    Ok(b.constant(match working_type(meaning) {
        ElementType::F64 => Literal::from_slice(dims, values)?,
        _ => Literal::from_slice(dims, &narrow)?,
    }))
}

/// The scale and the zero point of each element of `like`.
fn parameters(b: &mut Builder, meaning: &QuantizedType, like: Value) -> Result<(Value, Value)> {
    let dims = b.module().tensor_type(like)?.dims().to_vec();
    let count = meaning.parameters.len();
    require!(
        meaning.dimension.map_or(Some(&1), |dim| dims.get(dim)) == Some(&count),
        "{count} scales do not fit a tensor of the shape {dims:?}"
    );
    let (scales, zero_points): (Vec<_>, Vec<_>) =
        meaning.parameters.iter().map(|&(scale, zero)| (scale, zero as f64)).unzip();
    let mut spread = |values: &[f64]| match meaning.dimension {
        None => floats(b, meaning, &dims, values),
        Some(dim) => {
            let list = floats(b, meaning, &[count], values)?;
            b.broadcast_in_dim(list, &dims, &[dim])
        }
    };
    Ok((spread(&scales)?, spread(&zero_points)?))
}

fn is_arithmetic(op: &Op) -> bool {
    use Op::*;
    (op.is_elementwise() && !matches!(op, Map(_)))
        || matches!(
            op,
            BatchNormGrad(_)
                | BatchNormInference(_)
                | BatchNormTraining(_)
                | Cholesky(_)
                | Convolution(_)
                | Dot(_)
                | DotGeneral(_)
                | Einsum(_)
                | Iota(_)
                | TriangularSolve(_)
                | UnaryEinsum(_)
        )
}

/// Whether integers of several values meet, so that they must stand for the same numbers.
fn combines_elements(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        AllReduce(_)
            | Concatenate(_)
            | DynamicUpdateSlice
            | Pad(_)
            | ReduceScatter(_)
            | Scatter(_)
            | SelectAndScatter(_)
    )
}
