//! Custom calls that a host has registered native handlers for.

use std::fmt;

use pjrt_plugin_sdk::ffi::{Call, Handler};
use pjrt_plugin_sdk::ir::{self, Builder, Module, Op, Operation, Value};
use pjrt_plugin_sdk::{Error, Result};
use stablehlo_cpu::ExternalCall;

use crate::{CustomCall, CustomCalls};

/// The attribute that tells the engine's callback which of the calls an op is.
const INDEX: &str = "ffi.call";

/// The ops of one program that are bound to handlers, each with its target.
#[derive(Default)]
pub(crate) struct BoundCalls(Vec<(String, Call)>);

impl BoundCalls {
    /// Binds the calls that `functions` leaves, and gives the module to run, if there are any.
    pub(crate) fn bind(module: &Module, functions: &CustomCalls) -> Result<(Self, Option<Module>)> {
        let handler = |operation: &Operation| match operation.op() {
            Op::CustomCall(call) if functions.find(&call.call_target_name).is_none() => {
                Some((call.call_target_name.clone(), Handler::for_host(&call.call_target_name)?))
            }
            _ => None,
        };
        let (mut calls, mut ops) = (Vec::new(), Vec::new());
        for id in module.walk() {
            let Some((target, handler)) = handler(&module[id]) else { continue };
            let place = module[id].location();
            let blame =
                |error: Error| error.context(format_args!("custom call @{target} at {place}"));
            let call = Call::new(handler, module, &module[id]).map_err(blame)?;
            calls.push((target, call));
            ops.push(id);
        }
        if calls.is_empty() {
            return Ok((Self::default(), None));
        }
        let mut module = module.clone();
        for (index, id) in ops.into_iter().enumerate() {
            module[id].attributes_mut().insert(INDEX.to_owned(), (index as i64).into());
        }
        module.rewrite(|b, id| {
            let bound = Some(&b.module()[id]).filter(|op| op.attributes().contains_key(INDEX));
            bound.cloned().map(|operation| in_stated_layouts(b, &operation)).transpose()
        })?;
        Ok((Self(calls), Some(module)))
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(target, _)| target.as_str())
    }

    pub(crate) fn run(&self, op: &ExternalCall, call: &mut CustomCall) -> Result<()> {
        let index = op.attributes().get(INDEX).and_then(ir::Attribute::as_i64);
        let bound = index.and_then(|index| self.0.get(index as usize));
        let (_, bound) = bound.ok_or_else(|| Error::internal("the op is bound to no handler"))?;
        let context = call.context;
        let operands: Vec<_> = call.operands.iter().map(|operand| operand.bytes()).collect();
        let results = call.results.iter_mut().map(|result| result.bytes_mut());
        bound.run_on_host(&operands, &mut results.collect::<Result<Vec<_>>>()?, context)
    }
}

/// The call on operands that are transposed into its layouts, with its results transposed back.
fn in_stated_layouts(b: &mut Builder, operation: &Operation) -> ir::Result<Vec<Value>> {
    let mut op = operation.op().clone();
    let Op::CustomCall(call) = &mut op else { unreachable!("only custom calls are bound") };
    let orders = |layouts: &mut Vec<Vec<usize>>| {
        let slowest_first =
            layouts.drain(..).map(|layout| layout.into_iter().rev().collect::<Vec<_>>());
        slowest_first.enumerate().filter(|(_, order)| !order.is_sorted()).collect::<Vec<_>>()
    };
    let (given, made) = (orders(&mut call.operand_layouts), orders(&mut call.result_layouts));
    // The handler's call has kept them, and they may not fit the transposed types.
    call.output_operand_aliases.clear();

    let mut operands = operation.operands().to_vec();
    for (position, order) in given {
        operands[position] = b.transpose(operands[position], &order)?;
    }
    let mut types = b.module().types(operation.results());
    for (position, order) in &made {
        let ty = types[*position].tensor()?;
        types[*position] =
            ty.with_dims(order.iter().map(|&dim| ty.dims()[dim]).collect::<Vec<_>>())?.into();
    }
    let id = b.push(op, &operands, &[], types);
    b.module_mut()[id].attributes_mut().clone_from(operation.attributes());
    let mut results = b.module()[id].results().to_vec();
    for (position, order) in made {
        let mut inverse: Vec<_> = (0..order.len()).collect();
        inverse.sort_by_key(|&at| order[at]);
        results[position] = b.transpose(results[position], &inverse)?;
    }
    Ok(results)
}

impl fmt::Debug for BoundCalls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.targets()).finish()
    }
}
