//! Custom calls whose owners say what each partition runs.

use super::Lowering;
use crate::builder::Builder;
use crate::error::{Error, Result, require};
use crate::module::{Operation, Value};
use crate::op::CustomCall;
use crate::partition::custom::{CustomPartitioner, INSPECT, PerDeviceCall};
use crate::partition::layout::{Axis, Layout};
use crate::partition::plain::Copier;
use crate::partition::plan::custom_call_site;
use crate::sharding::Sharding;

impl Lowering<'_> {
    pub(super) fn custom(
        &mut self,
        b: &mut Builder,
        (operation, call): (&Operation, &CustomCall),
        owner: &dyn CustomPartitioner,
        manual: &[Axis],
    ) -> Result<()> {
        let (operands, results) = (operation.operands(), operation.results());
        let held =
            |value| self.shard(value).map_or_else(|_| self.planned(value), |x| x.layout.clone());
        let site =
            custom_call_site((self.source, &self.collectives.axes), (operation, call), held)?;
        if call.call_target_name == INSPECT {
            owner.infer(&site)?;
            let shards = operands.iter().map(|&operand| self.shard(operand).cloned());
            let shards = shards.collect::<Result<Vec<_>>>()?;
            self.shards.extend(results.iter().copied().zip(shards));
            return Ok(());
        }
        if !manual.is_empty() {
            return Err(Error::unsupported(
                "it cannot be partitioned where only some axes are manual",
            ));
        }
        let PerDeviceCall { module, operand_shardings, result_shardings } =
            owner.partition(&site)?;
        let wanted = self.even_layouts(operands, &operand_shardings)?;
        let given = self.even_layouts(results, &result_shardings)?;
        let shards = self.operands(b, operation, &wanted, manual)?;
        let made = Copier::inlining(&module).inline(b, module[module.main()?].body(), &shards)?;
        let types =
            results.iter().zip(&given).map(|(&result, layout)| self.local_type(result, layout));
        let (expected, found) = (types.collect::<Result<Vec<_>>>()?, b.module().types(&made));
        require!(found == expected, "its per-device code gives {found:?} in place of {expected:?}");
        self.define_each(b, results, &made, &given, manual)
    }

    fn even_layouts(&mut self, values: &[Value], shardings: &[Sharding]) -> Result<Vec<Layout>> {
        let (given, count) = (shardings.len(), values.len());
        require!(given == count, "its partitioner gives {given} shardings for {count} values");
        let axes = &mut self.collectives.axes;
        let layout = |(&value, sharding): (&Value, &Sharding)| {
            let ty = self.source.tensor_type(value)?;
            let layout = axes.layout(sharding, ty.rank())?;
            let is_even = layout
                .dims
                .iter()
                .zip(ty.dims())
                .all(|(dim, size)| size.is_multiple_of(axes.size(dim)));
            if !is_even || matches!(sharding, Sharding::Maximal(_)) {
                return Err(Error::unsupported(format!("{sharding} does not split {ty} evenly")));
            }
            Ok(layout)
        };
        values.iter().zip(shardings).map(layout).collect()
    }
}
