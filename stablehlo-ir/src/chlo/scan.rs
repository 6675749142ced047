//! `chlo.scan`, as a loop over the slices of its inputs.

use super::attributes::{dims, index};
use crate::attribute::Attribute;
use crate::builder::Builder;
use crate::error::{Error, Result, require};
use crate::literal::Literal;
use crate::module::{Operation, RegionId, Value};
use crate::op::{BinaryOp, ComparisonDirection, Op};

struct Scan<'a> {
    inputs: &'a [Value],
    body: RegionId,
    dimension: usize,
    output_count: usize,
}

pub(super) fn expand(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let Operation { operands, results, regions, attributes, .. } = operation;
    let input_count = dims(attributes, "operandSegmentSizes")?.first().copied();
    let split = input_count.and_then(|count| operands.split_at_checked(count));
    let (Some((inputs, inits)), &[body]) =
        (split.filter(|(_, inits)| inits.len() <= results.len()), &regions[..])
    else {
        return Err(Error::invalid(
            "it needs inputs, initial values, a result for each of those, and a body",
        ));
    };
    let scan = Scan {
        inputs,
        body,
        dimension: index(attributes, "dimension")?,
        output_count: results.len() - inits.len(),
    };
    let outputs = &results[..scan.output_count];
    let mut lengths = Vec::new();
    for &value in inputs.iter().chain(outputs) {
        lengths.push(b.module().tensor_type(value)?.dims().get(scan.dimension).copied());
    }
    let length = lengths
        .first()
        .copied()
        .flatten()
        .filter(|&length| lengths.iter().all(|&other| other == Some(length)));
    let length = length.ok_or_else(|| {
        Error::invalid("the inputs and outputs must have one size along the dimension")
    })? as i64;

    let mut state = vec![b.constant(Literal::scalar(0i64))];
    for &output in outputs {
        state.push(b.constant(Literal::zeros(b.module().tensor_type(output)?.clone())));
    }
    state.extend(inits);
    if length == 0 {
        return Ok(state.split_off(1));
    }
    let types = b.module().types(&state);
    let cond = b.region(types.clone(), |b, state| {
        let length = b.constant(Literal::scalar(length));
        Ok(vec![b.compare(ComparisonDirection::Lt, state[0], length)?])
    })?;
    let step = b.region(types, |b, state| {
        let (one, last) =
            (b.constant(Literal::scalar(1i64)), b.constant(Literal::scalar(length - 1)));
        let is_reverse = attributes.get("is_reverse").and_then(Attribute::as_bool) == Some(true);
        let position =
            if is_reverse { b.binary(BinaryOp::Subtract, last, state[0])? } else { state[0] };
        Ok([vec![b.binary(BinaryOp::Add, state[0], one)?], scan.step(b, position, &state[1..])?]
            .concat())
    })?;
    Ok(b.inferred(Op::While, &state, &[cond, step])?.split_off(1))
}

impl Scan<'_> {
    /// The outputs and carries after the slice at `position`, given those before it.
    fn step(&self, b: &mut Builder, position: Value, state: &[Value]) -> Result<Vec<Value>> {
        let (outputs, carries) = state.split_at(self.output_count);
        let mut arguments = Vec::new();
        for &input in self.inputs {
            let (starts, mut sizes) = self.slice_of(b, input, position)?;
            let slice = b.dynamic_slice(input, &starts, &sizes)?;
            sizes.remove(self.dimension);
            arguments.push(b.reshape(slice, &sizes)?);
        }
        arguments.extend(carries);
        let (params, returned) = (&b.module()[self.body].params, &b.module()[self.body].results);
        require!(
            b.module().types(params) == b.module().types(&arguments)
                && returned.len() == state.len(),
            "the body must take a slice of each input and the carries, and return a slice of each output and the carries"
        );
        let mut next = b.inline(self.body, &arguments)?;
        for (value, &output) in next.iter_mut().zip(outputs) {
            let (starts, sizes) = self.slice_of(b, output, position)?;
            let update = b.reshape(*value, &sizes)?;
            *value = b.op(Op::DynamicUpdateSlice, &[&[output, update], &starts[..]].concat())?;
        }
        Ok(next)
    }

    /// The start indices and the shape of one slice of a tensor.
    fn slice_of(
        &self,
        b: &mut Builder,
        tensor: Value,
        position: Value,
    ) -> Result<(Vec<Value>, Vec<usize>)> {
        let mut sizes = b.module().tensor_type(tensor)?.dims().to_vec();
        let mut starts = vec![b.constant(Literal::scalar(0i64)); sizes.len()];
        (starts[self.dimension], sizes[self.dimension]) = (position, 1);
        Ok((starts, sizes))
    }
}
