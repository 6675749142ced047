//! The custom call by which a program learns how one of its values was split.

use super::Lowering;
use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::literal::Literal;
use crate::module::{Operation, Value};
use crate::partition::plain::SHARD_BOUNDS;

impl Lowering<'_> {
    /// A constant that holds, for each partition, where its part of the operand starts and ends.
    pub(super) fn shard_bounds(&self, b: &mut Builder, operation: &Operation) -> Result<Value> {
        let (&[operand], &[result]) = (operation.operands(), operation.results()) else {
            return Err(Error::invalid(format!("@{SHARD_BOUNDS} has one operand and one result")));
        };
        let (axes, global) = (&self.collectives.axes, self.source.tensor_type(operand)?);
        let sharding = axes.sharding(&self.shard(operand)?.layout)?;
        let part = sharding.shard_type(global)?;
        let mut bounds = Vec::new();
        for partition in 0..axes.partitions() {
            let start = sharding.shard_origin(global, partition)?;
            let end = start.iter().zip(part.dims()).map(|(start, size)| start + size);
            bounds.extend(start.iter().copied().chain(end).map(|index| index as i64));
        }
        let table = Literal::from_slice([axes.partitions(), 2, global.rank()], &bounds)?;
        if self.source.tensor_type(result)? != table.ty() {
            return Err(Error::invalid(format!("@{SHARD_BOUNDS} gives a {}", table.ty())));
        }
        Ok(b.constant(table))
    }
}
