//! The ops that the evaluator runs, and the custom calls that it only checks.

use std::sync::Arc;

use stablehlo_cpu_kernels::{FloatMode, Function};
use stablehlo_ir::{Op, Operation, TensorType};

use super::{Arrays, Lowerer};
use crate::engine::array::Array;
use crate::engine::context::Task;
use crate::engine::graph::Action;
use crate::engine::packing;
use crate::error::Result;
use crate::plan::Prepared;

/// What the evaluator may take for each element that it reads or writes.
const ELEMENT_NANOSECONDS: usize = 100;

impl Lowerer<'_> {
    pub(super) fn evaluate(&mut self, operation: &Operation) -> Result<()> {
        let Prepared { action, inputs } = self.evaluator.prepare_alone(operation)?;
        let types = self.module.types(&inputs);
        let task: Task = Arc::new(move |values, context| {
            let operands = packing::pack(&types, &mut values.drain(..));
            // The evaluator does its own flushing, and the environment expects none.
            let results = FloatMode::Ieee.run(|| action(operands, context.environment))?;
            results.into_iter().for_each(|x| packing::unpack(x, values));
            Ok(())
        });

        let op = operation.op();
        let is_bounded = operation.regions().is_empty()
            && op.callees().is_empty()
            && !(op.is_collective() || op.has_side_effect() || self.is_external(op));
        let tensors = self.tensor_types(&[&inputs, operation.results()].concat())?;
        let costs = tensors.iter().map(|ty| ty.element_count().saturating_mul(ELEMENT_NANOSECONDS));
        let nanoseconds =
            if is_bounded { costs.fold(0, usize::saturating_add) } else { usize::MAX };
        let inputs = self.flat(&inputs);
        self.act(Action::Evaluated(task, nanoseconds), &inputs, operation.results())
    }

    fn is_external(&self, op: &Op) -> bool {
        matches!(op, Op::CustomCall(call) if self.options.external_targets.contains(&call.call_target_name))
    }

    pub(super) fn custom_call(
        &mut self,
        operation: &Operation,
        x: &[Array],
        result: &TensorType,
    ) -> Result<Option<Arrays>> {
        let Op::CustomCall(call) = operation.op() else { return Ok(None) };
        let target = call.call_target_name.as_str();
        if self.is_external(operation.op()) || !["Sharding", "mhlo.erf"].contains(&target) {
            return Ok(None);
        }
        self.evaluator.prepare_alone(operation)?;
        Ok(match target {
            "Sharding" => Some(x.into()),
            _ => self.graph.vector(Function::Erf, &[&x[0]], result.element()).map(|y| [y].into()),
        })
    }
}
