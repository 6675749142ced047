//! Structural comparison of modules.

use std::collections::HashMap;
use std::fmt::Debug;

use crate::module::{Function, Module, Operation, RegionId, Value};

impl Module {
    /// Describes the first way in which `other` is a different program, or gives `None`.
    ///
    /// Ids and source locations are not compared; everything else is, in order.
    pub fn difference(&self, other: &Self) -> Option<String> {
        Comparison { left: self, right: other, partners: HashMap::new() }.modules().err()
    }
}

struct Comparison<'a> {
    left: &'a Module,
    right: &'a Module,
    /// The value on the right that stands where each value on the left does.
    partners: HashMap<Value, Value>,
}

type Outcome = Result<(), String>;

fn same<T: PartialEq + Debug>(what: &str, left: T, right: T) -> Outcome {
    if left == right { Ok(()) } else { Err(format!("{what}: {left:?} against {right:?}")) }
}

impl Comparison<'_> {
    fn modules(&mut self) -> Outcome {
        let Self { left, right, .. } = *self;
        same("name", left.name(), right.name())?;
        same("attributes", left.attributes(), right.attributes())?;
        same("meshes", left.meshes(), right.meshes())?;
        same("number of functions", left.functions().len(), right.functions().len())?;
        left.functions().try_for_each(|id| {
            self.functions(&left[id], &right[id])
                .map_err(|difference| format!("@{}: {difference}", left[id].name()))
        })
    }

    fn functions(&mut self, left: &Function, right: &Function) -> Outcome {
        same("name", left.name(), right.name())?;
        same("being public", left.is_public, right.is_public)?;
        same("being a declaration", left.is_declaration, right.is_declaration)?;
        same("result types", &left.result_types, &right.result_types)?;
        same("attributes of parameters", &left.param_attributes, &right.param_attributes)?;
        same("attributes of results", &left.result_attributes, &right.result_attributes)?;
        same("attributes", &left.attributes, &right.attributes)?;
        self.regions(left.body(), right.body())
    }

    fn regions(&mut self, left: RegionId, right: RegionId) -> Outcome {
        let (left_module, right_module) = (self.left, self.right);
        let (left, right) = (&left_module[left], &right_module[right]);
        self.definitions(left.params(), right.params())?;
        for (&left, &right) in left.ops().iter().zip(right.ops()) {
            let (left, right) = (&left_module[left], &right_module[right]);
            self.operations(left, right)
                .map_err(|difference| format!("{}: {difference}", left.op().name()))?;
        }
        same("number of ops", left.ops().len(), right.ops().len())?;
        self.uses("returned values", left.results(), right.results())
    }

    fn operations(&mut self, left: &Operation, right: &Operation) -> Outcome {
        same("op", left.op(), right.op())?;
        same("attributes", left.attributes(), right.attributes())?;
        self.uses("operands", left.operands(), right.operands())?;
        same("number of regions", left.regions().len(), right.regions().len())?;
        left.regions()
            .iter()
            .zip(right.regions())
            .try_for_each(|(&left, &right)| self.regions(left, right))?;
        self.definitions(left.results(), right.results())
    }

    fn definitions(&mut self, left: &[Value], right: &[Value]) -> Outcome {
        self.partners.extend(left.iter().copied().zip(right.iter().copied()));
        same("types", self.left.types(left), self.right.types(right))
    }

    fn uses(&self, what: &str, left: &[Value], right: &[Value]) -> Outcome {
        let expected: Vec<_> = left.iter().map(|value| self.partners.get(value)).collect();
        same(what, expected, right.iter().map(Some).collect())
    }
}
