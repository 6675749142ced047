//! Turns the functions of a module into [`RegionPlan`]s, refusing whatever cannot run.

mod arrays;
mod call;
mod collectives;
mod control;
mod custom_calls;
mod linear_algebra;
mod reductions;
mod region_body;
mod region_plan;
mod site;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use stablehlo_ir::{FunctionId, Module, Op, Operation, RegionId, Type, Value};

use self::region_plan::{Action, Step};
pub(crate) use self::region_plan::{RegionPlan, Source};
use self::site::Site;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::slots::Slots;

/// The plan of `entry`, in a verified module: one with no recursion, and with calls and regions
/// nested no deeper than the stack allows. Functions that it never reaches are not looked at.
pub(crate) fn function(
    module: &Module,
    entry: FunctionId,
    options: &Options,
) -> Result<Arc<RegionPlan>> {
    let mut planner = Planner::new(module, options);
    planner.include([entry].into_iter())?;
    Ok(planner.functions[&entry].clone())
}

/// The functions that `roots` reach, but for those that are known, each after those that it calls.
pub(crate) fn callees_first(
    module: &Module,
    roots: impl Iterator<Item = FunctionId>,
    is_known: impl Fn(FunctionId) -> bool,
) -> Result<Vec<FunctionId>> {
    let calls = |function: FunctionId| {
        module.walk_region(module[function].body()).flat_map(|id| module[id].op().callees())
    };
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut is_new = |function| !is_known(function) && seen.insert(function);
    for root in roots {
        let mut stack = Vec::from_iter(is_new(root).then(|| (root, calls(root))));
        while let Some((function, remaining)) = stack.last_mut() {
            match remaining.next().map(|name| module.function(name)).transpose()? {
                Some(callee) if is_new(callee) => stack.push((callee, calls(callee))),
                Some(_) => {}
                None => {
                    order.push(*function);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

pub(crate) struct Planner<'a> {
    module: &'a Module,
    options: &'a Options,
    functions: HashMap<FunctionId, Arc<RegionPlan>>,
}

/// An op that is ready to run, but for its slots.
pub(crate) struct Prepared {
    pub(crate) action: Action,
    /// Its operands, then the captures of each region.
    pub(crate) inputs: Vec<Value>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(module: &'a Module, options: &'a Options) -> Self {
        Self { module, options, functions: HashMap::new() }
    }

    fn include(&mut self, roots: impl Iterator<Item = FunctionId>) -> Result<()> {
        for function in callees_first(self.module, roots, |id| self.functions.contains_key(&id))? {
            let region_plan = self.region_plan(self.module[function].body(), &[])?;
            self.functions.insert(function, Arc::new(region_plan));
        }
        Ok(())
    }

    /// Prepares one op, with the functions that it reaches.
    pub(crate) fn prepare_alone(&mut self, operation: &Operation) -> Result<Prepared> {
        let module = self.module;
        let nested = operation.regions().iter().flat_map(|&region| module.walk_region(region));
        let names = nested.flat_map(|id| module[id].op().callees()).chain(operation.op().callees());
        let callees = names.map(|name| module.function(name)).collect::<Result<Vec<_>, _>>()?;
        self.include(callees.into_iter())?;
        self.prepare(operation)
    }

    fn region_plan(&self, region: RegionId, captures: &[Value]) -> Result<RegionPlan> {
        let region = &self.module[region];
        let mut prepared = Vec::with_capacity(region.ops().len());
        for operation in region.ops().iter().map(|&id| &self.module[id]) {
            let blame = |error: Error| error.in_op(|| Source::of(operation).describe());
            prepared.push((operation, self.prepare(operation).map_err(blame)?));
        }

        let mut slots = Slots::new();
        let outputs = slots.read(region.results());
        let mut steps = Vec::with_capacity(prepared.len());
        for (operation, Prepared { action, inputs }) in prepared.into_iter().rev() {
            let results = slots.write(operation.results());
            steps.push(Step {
                action,
                results,
                operands: slots.read(&inputs),
                source: Source::of(operation),
            });
        }
        steps.reverse();
        let inputs = slots.write(&[region.params(), captures].concat());
        let (slot_count, capture_count) = (slots.count(), captures.len());
        Ok(RegionPlan { slot_count, inputs, capture_count, steps, outputs })
    }

    fn prepare(&self, operation: &Operation) -> Result<Prepared> {
        let (mut inputs, mut regions) = (operation.operands().to_vec(), Vec::new());
        // A composite's regions only describe it; its decomposition is what runs.
        if !matches!(operation.op(), Op::Composite(_)) {
            for &region in operation.regions() {
                let captures = self.module.captures(region);
                regions.push(Arc::new(self.region_plan(region, &captures)?));
                inputs.extend(captures);
            }
        }
        let Self { module, options, functions } = self;
        Ok(Prepared {
            action: action(&Site { module, options, functions, operation, regions })?,
            inputs,
        })
    }
}

fn action(site: &Site) -> Result<Action> {
    for &value in site.operation.operands().iter().chain(site.operation.results()) {
        match site.module.ty(value) {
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
    action.unwrap_or_else(|| Err(Error::unsupported("this op is not supported")))
}
