//! How the owner of a custom call takes part in partitioning it.

use crate::error::Result;
use crate::module::Module;
use crate::op::CustomCall;
use crate::sharding::Sharding;
use crate::types::TensorType;

/// The custom call by which JAX asks to be told a value's sharding. It returns its operand.
pub(super) const INSPECT: &str = "InspectSharding";

/// Knows how some custom calls run on shards. Any other gets whole operands on every partition.
pub trait CustomPartitioner: std::fmt::Debug + Send + Sync {
    /// Whether [`infer`](Self::infer) and [`partition`](Self::partition) answer for the target.
    fn handles(&self, target: &str) -> bool;

    /// Whether the target treats each index of its leading dimensions alone. The call gives their
    /// number as `num_batch_dims` among its `mhlo.frontend_attributes`.
    fn is_batched(&self, target: &str) -> bool;

    /// The shardings of the results that follow from those of the operands, if any do. It is not
    /// asked about a call that has an `sdy.sharding_rule`.
    fn infer(&self, call: &CustomCallSite) -> Result<Option<Vec<Sharding>>>;

    /// What each partition runs in place of the call.
    fn partition(&self, call: &CustomCallSite) -> Result<PerDeviceCall>;
}

/// A custom call, with the global type and the present sharding of each value.
#[derive(Debug)]
#[non_exhaustive]
pub struct CustomCallSite<'a> {
    /// The target and its configuration.
    pub op: &'a CustomCall,
    /// What it is given.
    pub operands: Vec<(TensorType, Sharding)>,
    /// What its users would like.
    pub results: Vec<(TensorType, Sharding)>,
}

/// The answer of [`CustomPartitioner::partition`].
#[derive(Debug)]
pub struct PerDeviceCall {
    /// A [loaded](crate::load) module whose `main` takes and returns shards.
    pub module: Module,
    /// How its parameters must be sharded.
    pub operand_shardings: Vec<Sharding>,
    /// How its results are sharded.
    pub result_shardings: Vec<Sharding>,
}
