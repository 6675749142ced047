//! The attributes of StableHLO's ops: their names, types, defaults and spellings.

use super::codec::{Flag, Form, Int32, Plain, Symbol};
use super::compound_fields::{OutputOperandAlias, ReplicaGroups};
use super::enums::{
    ApiVersion, ComparisonDirection, ComparisonType, FftType, Precision, RngAlgorithm,
    RngDistribution, TransposeKind,
};
use super::schema::{
    Field, FieldValue, Fields, Record, attribute_structs, field_value, first, take_field,
};
use crate::attribute::{Attribute, Attributes};
use crate::error::Result;
use crate::literal::Literal;
use crate::types::Type;

const fn record(attribute: &'static str, name: &'static str, is_optional: bool) -> Record {
    Record { attribute, name, is_optional }
}

pub(super) const CHANNEL: Record = record("channel_handle", "stablehlo.channel_handle", true);
const ALGORITHM: Record = record("algorithm", "stablehlo.dot_algorithm", true);
const CONVOLUTION: Record = record("dimension_numbers", "stablehlo.conv", false);
const DOT: Record = record("dot_dimension_numbers", "stablehlo.dot", false);
const GATHER: Record = record("dimension_numbers", "stablehlo.gather", false);
const SCATTER: Record = record("scatter_dimension_numbers", "stablehlo.scatter", false);

attribute_structs! {
    /// The attributes of `all_gather`.
    AllGather {
        /// The dimension along which the operands are concatenated.
        all_gather_dim: usize,
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
        /// Whether an id is `replica * partition_count + partition`.
        use_global_device_ids: bool as Flag = false,
    }
    /// The attributes of `all_reduce`.
    AllReduce {
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
        /// Whether an id is `replica * partition_count + partition`.
        use_global_device_ids: bool as Flag = false,
    }
    /// The attributes of `all_to_all`.
    AllToAll {
        /// The dimension along which each operand is split.
        split_dimension: usize,
        /// The dimension along which the received parts are concatenated.
        concat_dimension: usize,
        /// The number of parts, which is the size of a group.
        split_count: usize,
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
    }
    /// The attributes of the three batch normalization ops.
    BatchNorm {
        /// Added to the variance.
        epsilon: f32,
        /// The dimension of the features.
        feature_index: usize,
    }
    /// The attributes of `broadcast`.
    Broadcast {
        /// The sizes of the new leading dimensions.
        broadcast_sizes: Vec<usize>,
    }
    /// The attributes of `broadcast_in_dim`.
    BroadcastInDim {
        /// The result dimension for each dimension of the operand.
        broadcast_dimensions: Vec<usize>,
    }
    /// The attributes of `func.call`.
    Call {
        /// The name of the function.
        callee: String as Symbol,
    }
    /// The attributes of `cholesky`.
    Cholesky {
        /// Whether the lower triangle is read and written, rather than the upper.
        lower: bool = false,
    }
    /// The attributes of `collective_broadcast`.
    CollectiveBroadcast {
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
        /// Whether the last operand names the root, rather than its being first in its group.
        has_dynamic_root: bool as Flag = false,
    }
    /// The attributes of `collective_permute`.
    CollectivePermute {
        /// Who sends to whom.
        source_target_pairs: Vec<(usize, usize)>,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
    }
    /// The attributes of `collective_reduce`.
    CollectiveReduce {
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
        /// Whether an id is `replica * partition_count + partition`.
        use_global_device_ids: bool as Flag = false,
        /// Whether the last operand names the root, rather than its being first in its group.
        has_dynamic_root: bool as Flag = false,
    }
    /// The attributes of `compare`.
    Compare {
        /// The relation.
        comparison_direction: ComparisonDirection,
        /// The order.
        compare_type: ComparisonType = ComparisonType::NoType,
    }
    /// The attributes of `composite`.
    Composite {
        /// The name of the composite op, such as `chlo.erf`.
        name: String,
        /// Its own attributes.
        composite_attributes: Attributes = Attributes::new(),
        /// The function that computes it.
        decomposition: String as Symbol,
        /// The version of its meaning.
        version: usize as Int32 = 0,
    }
    /// The attributes of `concatenate`.
    Concatenate {
        /// The dimension along which the operands are joined.
        dimension: usize,
    }
    /// The attributes of `constant`.
    Constant {
        /// The tensor.
        value: Literal,
    }
    /// The attributes of `convolution` and `dynamic_conv`. In a module, the window lists are never left empty:
    /// they have one entry for each spatial dimension.
    Convolution {
        /// The step between windows.
        window_strides: Vec<usize> = vec![],
        /// Low and high padding of the input; unused by `dynamic_conv`.
        padding: Vec<(i64, i64)> = vec![],
        /// The spacing of the input's elements.
        lhs_dilation: Vec<usize> = vec![],
        /// The spacing of the kernel's elements.
        rhs_dilation: Vec<usize> = vec![],
        /// Whether the window is reversed.
        window_reversal: Vec<bool> = vec![],
        /// The batch dimension of the input.
        input_batch_dimension: usize; in CONVOLUTION,
        /// The feature dimension of the input.
        input_feature_dimension: usize; in CONVOLUTION,
        /// The spatial dimensions of the input.
        input_spatial_dimensions: Vec<usize> = vec![]; in CONVOLUTION,
        /// The input feature dimension of the kernel.
        kernel_input_feature_dimension: usize; in CONVOLUTION,
        /// The output feature dimension of the kernel.
        kernel_output_feature_dimension: usize; in CONVOLUTION,
        /// The spatial dimensions of the kernel.
        kernel_spatial_dimensions: Vec<usize> = vec![]; in CONVOLUTION,
        /// The batch dimension of the result.
        output_batch_dimension: usize; in CONVOLUTION,
        /// The feature dimension of the result.
        output_feature_dimension: usize; in CONVOLUTION,
        /// The spatial dimensions of the result.
        output_spatial_dimensions: Vec<usize> = vec![]; in CONVOLUTION,
        /// The number of groups into which the input features are split.
        feature_group_count: usize,
        /// The number of groups into which the batch is split.
        batch_group_count: usize,
        /// The precision of each operand.
        precision_config: Vec<Precision> = vec![Precision::Default; 2],
    }
    /// The attributes of `cross-replica-sum`.
    CrossReplicaSum {
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
    }
    /// The attributes of `custom_call`.
    CustomCall {
        /// The name by which the backend knows the call.
        call_target_name: String,
        /// Whether the call must run even if its results are unused.
        has_side_effect: bool = false,
        /// Settings for the target: a string or a dictionary.
        backend_config: Attribute = Attribute::from(""),
        /// The calling convention.
        api_version: ApiVersion as Int32 = ApiVersion::Original,
        /// Functions that the target may call.
        called_computations: Vec<String> as Symbol = vec![],
        /// Each operand's dimensions from minor to major, or empty.
        operand_layouts: Vec<Vec<usize>> = vec![],
        /// Each result's dimensions from minor to major, or empty.
        result_layouts: Vec<Vec<usize>> = vec![],
        /// Results that share memory with operands.
        output_operand_aliases: Vec<OutputOperandAlias> = vec![],
        /// Each result's tiling in memory, or empty.
        result_tilings: Vec<Attribute> = vec![],
    }
    /// The attributes of `get_dimension_size` and `set_dimension_size`.
    DimensionSize {
        /// The dimension.
        dimension: usize,
    }
    /// The attributes of `dot`.
    Dot {
        /// The precision of each operand.
        precision_config: Vec<Precision> = vec![Precision::Default; 2],
    }
    /// The attributes of `dot_general`. The fields of its algorithm are all set, or none is.
    DotGeneral {
        /// The batch dimensions of the left operand.
        lhs_batching_dimensions: Vec<usize> = vec![]; in DOT,
        /// The batch dimensions of the right operand.
        rhs_batching_dimensions: Vec<usize> = vec![]; in DOT,
        /// The summed dimensions of the left operand.
        lhs_contracting_dimensions: Vec<usize> = vec![]; in DOT,
        /// The summed dimensions of the right operand.
        rhs_contracting_dimensions: Vec<usize> = vec![]; in DOT,
        /// The precision of each operand.
        precision_config: Vec<Precision> = vec![Precision::Default; 2],
        /// The type to which the left operand is rounded.
        lhs_precision_type: Option<Type> = None; in ALGORITHM,
        /// The type to which the right operand is rounded.
        rhs_precision_type: Option<Type> = None; in ALGORITHM,
        /// The type in which products are summed.
        accumulation_type: Option<Type> = None; in ALGORITHM,
        /// The number of terms that stand for a left element.
        lhs_component_count: Option<i64> = None; in ALGORITHM,
        /// The number of terms that stand for a right element.
        rhs_component_count: Option<i64> = None; in ALGORITHM,
        /// The number of products of such terms.
        num_primitive_operations: Option<i64> = None; in ALGORITHM,
        /// Whether some sums may be less precise.
        allow_imprecise_accumulation: Option<bool> = None; in ALGORITHM,
    }
    /// The attributes of `dynamic_broadcast_in_dim`.
    DynamicBroadcastInDim {
        /// The result dimension for each dimension of the operand.
        broadcast_dimensions: Vec<usize>,
        /// Dimensions of the operand that are known to grow.
        known_expanding_dimensions: Vec<usize> = vec![],
        /// Dimensions of the operand that are known not to.
        known_nonexpanding_dimensions: Vec<usize> = vec![],
    }
    /// The attributes of `dynamic_slice`.
    DynamicSlice {
        /// The shape of the result.
        slice_sizes: Vec<usize>,
    }
    /// The attributes of `einsum` and `unary_einsum`.
    Einsum {
        /// The formula, such as `ab,bc->ac`.
        einsum_config: String,
    }
    /// The attributes of `fft`.
    Fft {
        /// The transform.
        fft_type: FftType,
        /// Its length along each of the last dimensions.
        fft_length: Vec<usize>,
    }
    /// The attributes of `gather` and `dynamic_gather`.
    Gather {
        /// The result dimensions that index within a slice.
        offset_dims: Vec<usize> = vec![]; in GATHER,
        /// Operand dimensions that the result drops.
        collapsed_slice_dims: Vec<usize> = vec![]; in GATHER,
        /// The batch dimensions of the operand.
        operand_batching_dims: Vec<usize> = vec![]; in GATHER,
        /// The matching dimensions of the indices.
        start_indices_batching_dims: Vec<usize> = vec![]; in GATHER,
        /// The operand dimension for each entry of an index vector.
        start_index_map: Vec<usize> = vec![]; in GATHER,
        /// The dimension of the indices that holds the index vectors.
        index_vector_dim: usize = 0; in GATHER,
        /// The shape of a slice; empty for `dynamic_gather`.
        slice_sizes: Vec<usize> = vec![],
        /// A promise that the indices ascend.
        indices_are_sorted: bool = false,
    }
    /// The attributes of `get_tuple_element`.
    GetTupleElement {
        /// The position of the element.
        index: usize as Int32,
    }
    /// The attributes of `infeed`.
    Infeed {
        /// Settings for the backend.
        infeed_config: Vec<u8> = vec![],
        /// The layout of each result, or empty.
        layout: Vec<Attribute> = vec![],
    }
    /// The attributes of `iota` and `dynamic_iota`.
    Iota {
        /// The dimension along which the values count up.
        iota_dimension: usize,
    }
    /// The attributes of `map`.
    Map {
        /// Every dimension, in order.
        dimensions: Vec<usize>,
    }
    /// The attributes of `outfeed`.
    Outfeed {
        /// Settings for the backend.
        outfeed_config: Vec<u8> = vec![],
    }
    /// The attributes of `pad`.
    Pad {
        /// Elements added before each dimension; negative to remove some.
        edge_padding_low: Vec<i64>,
        /// Elements added after each dimension; negative to remove some.
        edge_padding_high: Vec<i64>,
        /// Elements added between neighbours.
        interior_padding: Vec<usize>,
    }
    /// The attributes of `reduce`.
    Reduce {
        /// The dimensions that are reduced away.
        dimensions: Vec<usize>,
    }
    /// The attributes of `reduce_precision`.
    ReducePrecision {
        /// The width of the exponent to round to.
        exponent_bits: usize as Int32,
        /// The width of the mantissa to round to.
        mantissa_bits: usize as Int32,
    }
    /// The attributes of `reduce_scatter`.
    ReduceScatter {
        /// The dimension along which the reduced tensor is split.
        scatter_dimension: usize,
        /// The devices that take part together.
        replica_groups: ReplicaGroups,
        /// Positive if the op also spans partitions; 0 if it has no channel.
        channel_id: i64 = 0; in CHANNEL,
        /// Whether an id is `replica * partition_count + partition`.
        use_global_device_ids: bool as Flag = false,
    }
    /// The attributes of `reduce_window`. In a module, each list has one entry for each dimension.
    ReduceWindow {
        /// The shape of the window.
        window_dimensions: Vec<usize>,
        /// The step between windows.
        window_strides: Vec<usize> = vec![],
        /// The spacing of the input's elements.
        base_dilations: Vec<usize> = vec![],
        /// The spacing of the window's elements.
        window_dilations: Vec<usize> = vec![],
        /// Low and high padding of the input.
        padding: Vec<(i64, i64)> = vec![],
    }
    /// The attributes of `reverse`.
    Reverse {
        /// The dimensions that are reversed.
        dimensions: Vec<usize>,
    }
    /// The attributes of `rng`.
    Rng {
        /// The distribution.
        rng_distribution: RngDistribution,
    }
    /// The attributes of `rng_bit_generator`.
    RngBitGenerator {
        /// The generator.
        rng_algorithm: RngAlgorithm,
    }
    /// The attributes of `scatter`.
    Scatter {
        /// The dimensions of the updates that index within a window.
        update_window_dims: Vec<usize> = vec![]; in SCATTER,
        /// Input dimensions that the updates lack.
        inserted_window_dims: Vec<usize> = vec![]; in SCATTER,
        /// The batch dimensions of the inputs.
        input_batching_dims: Vec<usize> = vec![]; in SCATTER,
        /// The matching dimensions of the indices.
        scatter_indices_batching_dims: Vec<usize> = vec![]; in SCATTER,
        /// The input dimension for each entry of an index vector.
        scatter_dims_to_operand_dims: Vec<usize> = vec![]; in SCATTER,
        /// The dimension of the indices that holds the index vectors.
        index_vector_dim: usize = 0; in SCATTER,
        /// A promise that the indices ascend.
        indices_are_sorted: bool = false,
        /// A promise that no element is updated twice.
        unique_indices: bool = false,
    }
    /// The attributes of `select_and_scatter`. In a module, each list has one entry for each dimension.
    SelectAndScatter {
        /// The shape of the window.
        window_dimensions: Vec<usize> = vec![],
        /// The step between windows.
        window_strides: Vec<usize> = vec![],
        /// Low and high padding of the operand.
        padding: Vec<(i64, i64)> = vec![],
    }
    /// The attributes of `slice`.
    Slice {
        /// The first index in each dimension.
        start_indices: Vec<usize>,
        /// The index at which each dimension stops, exclusive.
        limit_indices: Vec<usize>,
        /// The step in each dimension.
        strides: Vec<usize>,
    }
    /// The attributes of `sort`.
    Sort {
        /// The dimension that is sorted; a negative one counts from the end.
        dimension: i64 = -1,
        /// Whether equal elements keep their order.
        is_stable: bool = false,
    }
    /// The attributes of `torch_index_select`.
    TorchIndexSelect {
        /// The dimension that is indexed.
        dim: i64,
        /// The number of leading batch dimensions.
        batch_dims: i64,
    }
    /// The attributes of `send` and `recv`.
    Transfer {
        /// The channel.
        channel_id: i64; in CHANNEL,
        /// 1 between devices, 2 from device to host, 3 from host to device.
        channel_type: i64; in CHANNEL,
        /// Whether the other end is the host.
        is_host_transfer: bool = false,
        /// Who sends to whom, between devices.
        source_target_pairs: Vec<(usize, usize)> = vec![],
    }
    /// The attributes of `transpose`.
    Transpose {
        /// The operand dimension for each dimension of the result.
        permutation: Vec<usize>,
    }
    /// The attributes of `triangular_solve`.
    TriangularSolve {
        /// Whether to solve `a x = b` rather than `x a = b`.
        left_side: bool,
        /// Whether the lower triangle of `a` is read, rather than the upper.
        lower: bool,
        /// Whether the diagonal of `a` is taken to be 1.
        unit_diagonal: bool,
        /// What is done to `a` first.
        transpose_a: TransposeKind,
    }
}
