//! A dimension with a bound takes the size of that bound, and its true size becomes a value.
//!
//! What lies past the true size is padding. Most ops may compute on it freely; those that combine
//! elements have it masked first.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::retype::{repeat, retype};
use crate::builder::Builder;
use crate::element_type::ElementType::I32;
use crate::error::{Error, Result, require};
use crate::literal::Literal;
use crate::module::{Module, Operation, Value};
use crate::op::{self, ComparisonDirection, Op};
use crate::types::{ShapedType, TensorType, Type};

/// The true size, an `i32` scalar, of each dimension that is padded.
type Sizes = BTreeMap<usize, Value>;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    if !module.walk().any(|id| matches!(module[id].op(), Op::SetDimensionSize(_))) {
        return Ok(());
    }
    for function in module.functions().map(|id| &module[id]) {
        let body = &module[function.body];
        let mut ports = body.params().iter().chain(body.results());
        let checked = ports.try_for_each(|&value| module.ty(value).check_supported());
        checked.map_err(|error| error.in_op("func.func").at(&function.location))?;
    }
    let bounded: HashSet<_> =
        module.values().filter(|&x| at_bounds(module.ty(x)).is_some()).collect();
    retype(module, &at_bounds);
    let mut padding = Padding::default();
    module.rewrite(|b, id| {
        let operation = &b.module()[id];
        let mut returned = operation.regions().iter().flat_map(|&body| b.module()[body].results());
        if returned.any(|value| padding.0.contains_key(value)) {
            return Err(unsupported());
        }
        let is_padded = operation.operands().iter().any(|value| padding.0.contains_key(value));
        if !is_padded && !matches!(operation.op(), Op::SetDimensionSize(_)) {
            // Nothing would tell the true size of such a result, unless it is the bound.
            let is_external = matches!(operation.op(), Op::CustomCall(_) | Op::Recv(_));
            if is_external && operation.results().iter().any(|result| bounded.contains(result)) {
                return Err(unsupported());
            }
            return Ok(None);
        }
        let operation = operation.clone();
        let (results, sizes) = padding.operation(b, &operation)?;
        if !sizes.is_empty() {
            padding.0.extend(results.iter().map(|&result| (result, sizes.clone())));
        }
        Ok(Some(results))
    })
}

fn at_bounds(ty: &Type) -> Option<Type> {
    let Type::OtherTensor(shaped) = ty else { return None };
    let dims = shaped.dims.as_ref()?.iter().zip(&shaped.bounds);
    let dims: Vec<_> = dims.map(|(size, bound)| size.or(*bound)).collect();
    let padded = Type::shaped(ShapedType::new(Some(dims), shaped.element.clone())).ok();
    padded.filter(|_| !shaped.bounds.is_empty())
}

fn unsupported() -> Error {
    Error::unsupported("dynamic shapes are not supported along this dimension of this op")
}

#[derive(Default)]
struct Padding(HashMap<Value, Sizes>);

impl Padding {
    fn sizes(&self, value: Value) -> Sizes {
        self.0.get(&value).cloned().unwrap_or_default()
    }

    /// The sizes of `value` under other dimension numbers, each of which must have one.
    fn moved(&self, value: Value, to: impl Fn(usize) -> Option<usize>) -> Result<Sizes> {
        let sizes = self.sizes(value).into_iter();
        sizes.map(|(dim, size)| Ok((to(dim).ok_or_else(unsupported)?, size))).collect()
    }

    /// The op's results, and the sizes that they all have.
    fn operation(&self, b: &mut Builder, operation: &Operation) -> Result<(Vec<Value>, Sizes)> {
        let mut operands = operation.operands().to_vec();
        let (first, types) = (operands[0], b.module().types(operation.results()));
        let dims = b.module().tensor_type(first)?.dims().to_vec();
        let result_dims = types.first().ok_or_else(unsupported)?.tensor()?.dims();
        let of_all = || operation.operands().iter().flat_map(|&operand| self.sizes(operand));
        let sizes = match operation.op() {
            Op::SetDimensionSize(op::DimensionSize { dimension }) => {
                require!(*dimension < dims.len(), "the operand has no dimension {dimension}");
                let mut sizes = self.sizes(first);
                sizes.remove(dimension);
                // Setting a dimension to its bound makes it static again.
                if !is_constant(b.module(), operands[1], dims[*dimension]) {
                    sizes.insert(*dimension, operands[1]);
                }
                return Ok((vec![b.reshape(first, &dims)?], sizes));
            }
            Op::GetDimensionSize(op::DimensionSize { dimension }) => {
                if let Some(&size) = self.sizes(first).get(dimension) {
                    return Ok((vec![size], Sizes::new()));
                }
                Sizes::new()
            }
            op if op.is_elementwise() => of_all().collect(),
            Op::BroadcastInDim(op) => {
                self.moved(first, |dim| op.broadcast_dimensions.get(dim).copied())?
            }
            Op::Transpose(op) => {
                self.moved(first, |dim| op.permutation.iter().position(|&from| from == dim))?
            }
            Op::Reshape => self.moved(first, |dim| same_dimension(&dims, dim, result_dims))?,
            Op::Slice(slice) => self.moved(first, |dim| {
                let is_whole = slice.start_indices.get(dim) == Some(&0)
                    && slice.strides.get(dim) == Some(&1)
                    && result_dims.get(dim) == dims.get(dim);
                is_whole.then_some(dim)
            })?,
            Op::Concatenate(op) if of_all().all(|(dim, _)| dim != op.dimension) => {
                of_all().collect()
            }
            Op::Reduce(reduce) => {
                let (inputs, inits) = operands.split_at_mut(operation.operands().len() / 2);
                for (input, &init) in inputs.iter_mut().zip(&*inits) {
                    *input = self.masked(b, *input, &reduce.dimensions, init)?;
                }
                let kept = of_all().filter(|(dim, _)| !reduce.dimensions.contains(dim));
                kept.map(|(dim, size)| (rank_among_kept(dim, &reduce.dimensions), size)).collect()
            }
            Op::DotGeneral(dot) => self.dot(b, dot, &mut operands)?,
            Op::Gather(gather) if self.sizes(first).is_empty() => {
                let batch = (0..result_dims.len()).filter(|dim| !gather.offset_dims.contains(dim));
                let batch: Vec<_> = batch.collect();
                self.moved(operands[1], |dim| {
                    let position = rank_among_kept(dim, &[gather.index_vector_dim]);
                    batch.get(position).copied().filter(|_| dim != gather.index_vector_dim)
                })?
            }
            Op::Scatter(scatter) => self.scatter(b, scatter, &mut operands)?,
            _ => return Err(unsupported()),
        };
        Ok((repeat(b, operation, &operands, types), sizes))
    }

    /// `value` with `filler`, a scalar, in place of the padding along these dimensions.
    fn masked(
        &self,
        b: &mut Builder,
        value: Value,
        along: &[usize],
        filler: Value,
    ) -> Result<Value> {
        let sizes = self.sizes(value).into_iter().filter(|(dim, _)| along.contains(dim));
        mask(b, value, sizes, filler)
    }

    fn dot(&self, b: &mut Builder, dot: &op::DotGeneral, operands: &mut [Value]) -> Result<Sizes> {
        let sides = [
            (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions),
            (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions),
        ];
        let mut summed = Vec::new();
        for (&operand, (_, contracted)) in operands.iter().zip(sides) {
            let sizes = self.sizes(operand);
            summed.extend(
                contracted.iter().enumerate().filter_map(|(at, dim)| Some((at, *sizes.get(dim)?))),
            );
        }
        let (mut sizes, mut first_free) = (Sizes::new(), dot.lhs_batching_dimensions.len());
        for (operand, (batch, contracted)) in operands.iter_mut().zip(sides) {
            let (ty, used) =
                (b.module().tensor_type(*operand)?.clone(), [&batch[..], contracted].concat());
            for (dim, size) in
                self.sizes(*operand).into_iter().filter(|(dim, _)| !contracted.contains(dim))
            {
                let in_batch = batch.iter().position(|&own| own == dim);
                sizes.insert(
                    in_batch.unwrap_or_else(|| first_free + rank_among_kept(dim, &used)),
                    size,
                );
            }
            first_free += ty.rank().saturating_sub(used.len());
            // Both sides, since zero times a NaN in the other's padding would be NaN.
            let zero = b.constant(Literal::zeros(TensorType::scalar(ty.element())));
            let along = summed.iter().filter_map(|&(at, size)| Some((*contracted.get(at)?, size)));
            *operand = mask(b, *operand, along, zero)?;
        }
        Ok(sizes)
    }

    /// Sends the updates that are padding out of bounds, where they are dropped.
    fn scatter(
        &self,
        b: &mut Builder,
        scatter: &op::Scatter,
        operands: &mut [Value],
    ) -> Result<Sizes> {
        let count = operands.len() / 2;
        if operands[..count].iter().any(|input| self.0.contains_key(input)) {
            return Err(unsupported());
        }
        let mut sizes = self.sizes(operands[count]);
        for &updates in &operands[count + 1..] {
            sizes.extend(self.moved(updates, |dim| {
                let position = rank_among_kept(dim, &scatter.update_window_dims);
                let in_indices = position + usize::from(position >= scatter.index_vector_dim);
                (!scatter.update_window_dims.contains(&dim)).then_some(in_indices)
            })?);
        }
        let element = b.module().tensor_type(operands[count])?.element();
        let indices = if element.bit_width() < 32 {
            b.convert(operands[count], I32)?
        } else {
            operands[count]
        };
        let (far, element) =
            (b.constant(Literal::scalar(i32::MAX)), b.module().tensor_type(indices)?.element());
        let far = b.convert(far, element)?;
        operands[count] = mask(b, indices, sizes, far)?;
        Ok(Sizes::new())
    }
}

fn mask(
    b: &mut Builder,
    mut value: Value,
    sizes: impl IntoIterator<Item = (usize, Value)>,
    filler: Value,
) -> Result<Value> {
    let ty = b.module().tensor_type(value)?.clone();
    for (dim, size) in sizes {
        let (index, size) =
            (b.iota(ty.with_element(I32)?, dim), b.broadcast_in_dim(size, ty.dims(), &[])?);
        let is_real = b.compare(ComparisonDirection::Lt, index, size)?;
        let fillers = b.broadcast_in_dim(filler, ty.dims(), &[])?;
        value = b.select(is_real, value, fillers)?;
    }
    Ok(value)
}

fn is_constant(module: &Module, value: Value, number: usize) -> bool {
    let Some(Op::Constant(constant)) = module.producer(value).map(Operation::op) else {
        return false;
    };
    constant.value.integers().is_some_and(|integers| integers.eq([number as i64]))
}

/// The position of a dimension once those in `removed` are gone.
fn rank_among_kept(dim: usize, removed: &[usize]) -> usize {
    (0..dim).filter(|before| !removed.contains(before)).count()
}

/// The dimension that a reshape makes of `dim`, if it neither splits it nor joins it to another.
fn same_dimension(from: &[usize], dim: usize, to: &[usize]) -> Option<usize> {
    let before = |dims: &[usize], dim: usize| dims[..dim].iter().product::<usize>();
    (0..to.len()).find(|&new| to[new] == from[dim] && before(to, new) == before(from, dim))
}
