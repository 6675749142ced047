//! The attributes of Shardy's ops.

use super::codec::{Form, Int32, Plain};
use super::schema::{Field, FieldValue, Fields, attribute_structs, field_value, first, take_field};
use crate::attribute::{Attribute, Attributes};
use crate::error::Result;
use crate::sdy::{AxisMove, AxisRef, TensorSharding};

attribute_structs! {
    /// The attributes of `sdy.all_gather`.
    SdyAllGather {
        /// The axes that stop splitting each dimension.
        gathering_axes: Vec<Vec<AxisRef>>,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.all_reduce`.
    SdyAllReduce {
        /// The axes that are reduced over.
        reduction_axes: Vec<AxisRef>,
        /// How values combine, if not by adding.
        reduction_op: Option<Attribute> = None,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.all_slice`.
    SdyAllSlice {
        /// The axes that start to split each dimension.
        slicing_axes: Vec<Vec<AxisRef>>,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.all_to_all`.
    SdyAllToAll {
        /// The axes that move between dimensions.
        params: Vec<AxisMove>,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.collective_permute`.
    SdyCollectivePermute {
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.sharding_constraint` and `sdy.reshard`.
    SdyConstraint {
        /// The sharding of the result.
        sharding: TensorSharding,
    }
    /// The attributes of `sdy.data_flow_edge`.
    SdyDataFlowEdge {
        /// The sharding of the values on the edge.
        sharding: Option<TensorSharding> = None,
    }
    /// The attributes of `sdy.manual_computation`.
    SdyManualComputation {
        /// How each operand is split on entry.
        in_shardings: Vec<TensorSharding>,
        /// How each result is joined on exit.
        out_shardings: Vec<TensorSharding>,
        /// The axes along which the body sees one shard.
        manual_axes: Vec<String>,
    }
    /// The attributes of `sdy.named_computation`.
    SdyNamedComputation {
        /// The name of the function that was inlined.
        name: String,
        /// The sharding of each parameter.
        in_shardings: Option<Vec<TensorSharding>> = None,
        /// The sharding of each result.
        out_shardings: Option<Vec<TensorSharding>> = None,
    }
    /// The attributes of `sdy.propagation_barrier`.
    SdyPropagationBarrier {
        /// Where shardings may pass: 0 nowhere, 1 forwards, 2 backwards.
        allowed_direction: usize as Int32,
    }
    /// The attributes of `sdy.reduce_scatter`.
    SdyReduceScatter {
        /// The axes that are reduced over and then split each dimension.
        reduce_scatter_axes: Vec<Vec<AxisRef>>,
        /// How values combine, if not by adding.
        reduction_op: Option<Attribute> = None,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.replicated_to_unreduced`.
    SdyReplicatedToUnreduced {
        /// The axes that become unreduced.
        axes: Vec<AxisRef>,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.sharded_to_unreduced`.
    SdyShardedToUnreduced {
        /// The axes of each dimension that become unreduced.
        axes: Vec<Vec<AxisRef>>,
        /// The sharding of the result.
        out_sharding: TensorSharding,
    }
    /// The attributes of `sdy.sharding_group`.
    SdyShardingGroup {
        /// Values with the same id are to be sharded alike.
        group_id: i64,
    }
}
