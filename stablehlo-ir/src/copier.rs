//! Copying ops from one module into another.

use std::collections::HashMap;

use crate::builder::Builder;
use crate::error::Result;
use crate::module::{Module, OpId, Operation, RegionId, Value};

/// Copies ops out of one module, and remembers what each of its values has become.
pub struct Copier<'a> {
    source: &'a Module,
    /// The latest copy of each value of the source.
    copies: HashMap<Value, Value>,
}

impl<'a> Copier<'a> {
    /// A copier from `source`.
    pub fn new(source: &'a Module) -> Self {
        Self { source, copies: HashMap::new() }
    }

    /// Adds a function that takes `params`, runs `ops` and returns `results`, all of the source,
    /// and then the functions that it calls.
    pub fn function(
        &mut self,
        output: &mut Module,
        name: &str,
        (params, ops, results): (&[Value], &[OpId], &[Value]),
    ) -> Result<()> {
        let source = self.source;
        let function = output.build_function(name, source.types(params), |b, arguments| {
            self.ops(b, (params, ops, results), arguments)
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

    /// As [`function`](Self::function), for all of a region.
    pub fn whole_function(
        &mut self,
        output: &mut Module,
        name: &str,
        body: RegionId,
    ) -> Result<()> {
        let body = &self.source[body];
        self.function(output, name, (body.params(), body.ops(), body.results()))
    }

    /// Appends a copy of an op, and gives its results.
    ///
    /// # Panics
    ///
    /// If a value that the op uses has been neither copied nor [bound](Self::bind).
    pub fn operation(&mut self, b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
        let (source, operands) = (self.source, self.lookup(operation.operands()));
        let copy_region = |&region: &RegionId| {
            let region = &source[region];
            b.region(source.types(region.params()), |b, params| {
                self.ops(b, (region.params(), region.ops(), region.results()), params)
            })
        };
        let regions: Vec<_> = operation.regions().iter().map(copy_region).collect::<Result<_>>()?;
        b.set_location(operation.location().clone());
        let id =
            b.push(operation.op().clone(), &operands, &regions, source.types(operation.results()));
        b.module_mut()[id].attributes_mut().clone_from(operation.attributes());
        let results = b.module()[id].results().to_vec();
        self.bind(operation.results(), &results);
        Ok(results)
    }

    /// Says which values of the output stand for these of the source.
    pub fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        self.copies.extend(originals.iter().copied().zip(copies.iter().copied()));
    }

    fn ops(
        &mut self,
        b: &mut Builder,
        (params, ops, results): (&[Value], &[OpId], &[Value]),
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let source = self.source;
        self.bind(params, arguments);
        ops.iter().try_for_each(|&id| self.operation(b, &source[id]).map(drop))?;
        Ok(self.lookup(results))
    }

    fn lookup(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.copies[value]).collect()
    }
}
