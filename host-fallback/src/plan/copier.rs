//! Copies ops from one module into another.

use std::collections::HashMap;

use pjrt_plugin_sdk::ir::{Builder, Module, Op, OpId, Operation, RegionId, Result, Value};

pub(crate) struct Copier<'a> {
    source: &'a Module,
    /// Whether to replace a call or a composite by the ops of its function.
    expands: &'a dyn Fn(&Operation) -> bool,
    /// The latest copy of each value of the source.
    copies: HashMap<Value, Value>,
}

impl<'a> Copier<'a> {
    pub(crate) fn new(source: &'a Module) -> Self {
        Self::expanding(source, &|_| false)
    }

    pub(super) fn expanding(source: &'a Module, expands: &'a dyn Fn(&Operation) -> bool) -> Self {
        Self { source, expands, copies: HashMap::new() }
    }

    /// Adds a function that takes `params`, runs `ops` and returns `results`, all of the source,
    /// and then the functions that it calls.
    pub(crate) fn function(
        &mut self,
        output: &mut Module,
        name: &str,
        (params, ops, results): (&[Value], &[OpId], &[Value]),
    ) -> Result<()> {
        let source = self.source;
        let function = output.build_function(name, source.types(params), |b, arguments| {
            self.bind(params, arguments);
            ops.iter().try_for_each(|&id| self.operation(b, &source[id]))?;
            Ok(self.lookup(results))
        })?;
        let ops = output.walk_region(output[function].body());
        let callees: Vec<_> = ops.flat_map(|id| output[id].op().callees()).cloned().collect();
        for callee in callees {
            if output.function(&callee).is_err() {
                self.whole_function(output, &callee, source[source.function(&callee)?].body())?;
            }
        }
        Ok(())
    }

    pub(crate) fn whole_function(
        &mut self,
        output: &mut Module,
        name: &str,
        body: RegionId,
    ) -> Result<()> {
        let body = &self.source[body];
        self.function(output, name, (body.params(), body.ops(), body.results()))
    }

    fn region(&mut self, b: &mut Builder, id: RegionId, arguments: &[Value]) -> Result<Vec<Value>> {
        let (source, region) = (self.source, &self.source[id]);
        self.bind(region.params(), arguments);
        region.ops().iter().try_for_each(|&id| self.operation(b, &source[id]))?;
        Ok(self.lookup(region.results()))
    }

    fn operation(&mut self, b: &mut Builder, operation: &Operation) -> Result<()> {
        let (source, operands) = (self.source, self.lookup(operation.operands()));
        let results = match operation.op() {
            op @ (Op::Call(_) | Op::Composite(_)) if (self.expands)(operation) => {
                self.region(b, source[source.function(&op.callees()[0])?].body(), &operands)?
            }
            op => {
                let copy_region = |&region: &RegionId| {
                    let types = source.types(source[region].params());
                    b.region(types, |b, params| self.region(b, region, params))
                };
                let regions: Vec<_> =
                    operation.regions().iter().map(copy_region).collect::<Result<_>>()?;
                b.set_location(operation.location().clone());
                let id = b.push(op.clone(), &operands, &regions, source.types(operation.results()));
                b.module_mut()[id].attributes_mut().clone_from(operation.attributes());
                b.module()[id].results().to_vec()
            }
        };
        self.bind(operation.results(), &results);
        Ok(())
    }

    fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        self.copies.extend(originals.iter().copied().zip(copies.iter().copied()));
    }

    fn lookup(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.copies[value]).collect()
    }
}
