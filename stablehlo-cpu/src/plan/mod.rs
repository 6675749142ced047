//! Turns the functions of a module into [`Routine`]s, refusing whatever cannot run.

mod arrays;
mod collectives;
mod control;
mod custom_calls;
mod reductions;
mod region_body;
mod routine;
mod site;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use stablehlo_ir::{FunctionId, Module, Op, Operation, RegionId, Type, Value};

pub(crate) use self::routine::Routine;
use self::routine::{Action, Source, Step, Use};
use self::site::Site;
use crate::error::{Error, Result};
use crate::evaluator::Options;

/// The routine of `entry`, in a verified module: one with no recursion, and with calls and regions
/// nested no deeper than the stack allows. Functions that it never reaches are not looked at.
pub(crate) fn function(
    module: &Module,
    entry: FunctionId,
    options: &Options,
) -> Result<Arc<Routine>> {
    let mut planner = Planner { module, options, functions: HashMap::new() };
    for function in callees_first(module, entry)? {
        let routine = planner.routine(module[function].body(), &[])?;
        planner.functions.insert(function, Arc::new(routine));
    }
    Ok(planner.functions[&entry].clone())
}

fn callees_first(module: &Module, entry: FunctionId) -> Result<Vec<FunctionId>> {
    let calls = |function: FunctionId| {
        module.walk_region(module[function].body()).flat_map(|id| module[id].op().callees())
    };
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut stack = vec![(entry, calls(entry))];
    while let Some((function, remaining)) = stack.last_mut() {
        match remaining.next().map(|name| module.function(name)).transpose()? {
            Some(callee) if seen.insert(callee) => stack.push((callee, calls(callee))),
            Some(_) => {}
            None => {
                order.push(*function);
                stack.pop();
            }
        }
    }
    Ok(order)
}

fn source(operation: &Operation) -> Source {
    Source { name: operation.op().name().to_owned(), location: operation.location().clone() }
}

struct Planner<'a> {
    module: &'a Module,
    options: &'a Options,
    functions: HashMap<FunctionId, Arc<Routine>>,
}

/// An op that is ready to run, but for its slots.
struct Prepared {
    action: Action,
    /// Its operands, then the captures of each region.
    inputs: Vec<Value>,
}

impl Planner<'_> {
    fn callee(&self, name: &str) -> Result<&Arc<Routine>> {
        Ok(&self.functions[&self.module.function(name)?])
    }

    fn routine(&self, region: RegionId, captures: &[Value]) -> Result<Routine> {
        let region = &self.module[region];
        let mut prepared = Vec::with_capacity(region.ops().len());
        for operation in region.ops().iter().map(|&id| &self.module[id]) {
            let blame = |error: Error| error.in_op(|| source(operation).describe());
            prepared.push((operation, self.prepare(operation).map_err(blame)?));
        }

        // Going backwards, the first use of a value that is met is its last.
        let mut slots = Slots::default();
        let outputs = slots.read(region.results());
        let mut steps = Vec::with_capacity(prepared.len());
        for (operation, Prepared { action, inputs }) in prepared.into_iter().rev() {
            let results = slots.write(operation.results());
            steps.push(Step {
                action,
                results,
                operands: slots.read(&inputs),
                source: source(operation),
            });
        }
        steps.reverse();
        let inputs = slots.write(&[region.params(), captures].concat());
        let (slot_count, capture_count) = (slots.count, captures.len());
        Ok(Routine { slot_count, inputs, capture_count, steps, outputs })
    }

    fn prepare(&self, operation: &Operation) -> Result<Prepared> {
        let (mut inputs, mut regions) = (operation.operands().to_vec(), Vec::new());
        // A composite's regions only describe it; its decomposition is what runs.
        if !matches!(operation.op(), Op::Composite(_)) {
            for &region in operation.regions() {
                let captures = self.module.captures(region);
                regions.push(Arc::new(self.routine(region, &captures)?));
                inputs.extend(captures);
            }
        }
        Ok(Prepared { action: action(&Site { planner: self, operation, regions })?, inputs })
    }
}

fn action(site: &Site) -> Result<Action> {
    for &value in site.operation.operands().iter().chain(site.operation.results()) {
        match site.module().ty(value) {
            Type::Future(types) => types.iter().try_for_each(Type::check_supported)?,
            ty => ty.check_supported()?,
        }
    }
    let families = [
        control::action,
        custom_calls::action,
        collectives::action,
        reductions::action,
        arrays::action,
    ];
    let action = families.iter().find_map(|family| family(site).transpose());
    action.unwrap_or_else(|| Err(Error::unimplemented("this op is not supported")))
}

/// Gives slots to the values of a region, from its end to its start.
#[derive(Default)]
struct Slots {
    live: HashMap<Value, usize>,
    free: Vec<usize>,
    count: usize,
}

impl Slots {
    fn read(&mut self, values: &[Value]) -> Vec<Use> {
        let uses = values.iter().rev().map(|&value| {
            let is_last = !self.live.contains_key(&value);
            let slot = *self.live.entry(value).or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.count += 1;
                    self.count - 1
                })
            });
            Use { slot, is_last }
        });
        let mut uses: Vec<_> = uses.collect();
        uses.reverse();
        uses
    }

    fn write(&mut self, values: &[Value]) -> Vec<Option<usize>> {
        let slots: Vec<_> = values.iter().map(|value| self.live.remove(value)).collect();
        self.free.extend(slots.iter().flatten());
        slots
    }
}
