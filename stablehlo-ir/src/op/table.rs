//! The op table: each op's name, arity and VHLO revisions. `attributes.rs` has the attributes.
//!
//! The reader, writer, parser, printer and verifier all work from it.

use super::attributes::*;
use super::codec::Form;
use super::schema::{
    Count, Field, FieldValue, Fields, Revision, count, elementwise_ops, first, ops, revisions,
};
use super::sdy_attributes::*;
use crate::attribute::Attributes;
use crate::error::Result;
use crate::version::Version;

/// A row of the op table.
pub(crate) struct OpInfo {
    /// The name in text, with its dialect.
    pub name: &'static str,
    pub operands: Count,
    pub results: Count,
    pub regions: Count,
    /// The VHLO ops that have stood for this one, `_v1` first; none for Shardy's ops.
    pub revisions: &'static [Revision],
    pub fields: &'static [Field],
    /// Makes the op from attributes named as its fields, and removes those.
    pub take: fn(&mut Attributes) -> Result<Op>,
}

elementwise_ops! {
    /// An elementwise op with one operand. The result has the operand's type, except that `Abs`,
    /// `Real` and `Imag` make complex numbers real, and `IsFinite` gives booleans.
    UnaryOp in Unary(1) {
        Abs "stablehlo.abs" [(0, 9)],
        Cbrt "stablehlo.cbrt" [(0, 9) (1, 10, accuracy)],
        Ceil "stablehlo.ceil" [(0, 9)],
        Cosine "stablehlo.cosine" [(0, 9) (1, 10, accuracy)],
        CountLeadingZeros "stablehlo.count_leading_zeros" [(0, 9)],
        Exp2 "stablehlo.exp2" [(1, 23, accuracy)],
        Exponential "stablehlo.exponential" [(0, 9) (1, 9, accuracy)],
        ExponentialMinusOne "stablehlo.exponential_minus_one" [(0, 9) (1, 10, accuracy)],
        Floor "stablehlo.floor" [(0, 9)],
        Imag "stablehlo.imag" [(0, 9)],
        IsFinite "stablehlo.is_finite" [(0, 9)],
        Log "stablehlo.log" [(0, 9) (1, 10, accuracy)],
        Log2 "stablehlo.log2" [(1, 23, accuracy)],
        LogPlusOne "stablehlo.log_plus_one" [(0, 9) (1, 10, accuracy)],
        Logistic "stablehlo.logistic" [(0, 9) (1, 10, accuracy)],
        Negate "stablehlo.negate" [(0, 9)],
        Not "stablehlo.not" [(0, 9)],
        Popcnt "stablehlo.popcnt" [(0, 9)],
        Real "stablehlo.real" [(0, 9)],
        RoundNearestAfz "stablehlo.round_nearest_afz" [(0, 9)],
        RoundNearestEven "stablehlo.round_nearest_even" [(0, 9)],
        Rsqrt "stablehlo.rsqrt" [(0, 9) (1, 10, accuracy)],
        Sign "stablehlo.sign" [(0, 9)],
        Sine "stablehlo.sine" [(0, 9) (1, 10, accuracy)],
        Sqrt "stablehlo.sqrt" [(0, 9) (1, 10, accuracy)],
        Tan "stablehlo.tan" [(1, 4) (1, 10, accuracy)],
        Tanh "stablehlo.tanh" [(0, 9) (1, 10, accuracy)],
    }
}

elementwise_ops! {
    /// An elementwise op with two operands of one type. The result has that type too, except for
    /// `Complex`.
    BinaryOp in Binary(2) {
        Add "stablehlo.add" [(0, 9)],
        And "stablehlo.and" [(0, 9)],
        Atan2 "stablehlo.atan2" [(0, 9)],
        Complex "stablehlo.complex" [(0, 9)],
        Divide "stablehlo.divide" [(0, 9)],
        Maximum "stablehlo.maximum" [(0, 9)],
        Minimum "stablehlo.minimum" [(0, 9)],
        Multiply "stablehlo.multiply" [(0, 9)],
        Or "stablehlo.or" [(0, 9)],
        Power "stablehlo.power" [(0, 9)],
        Remainder "stablehlo.remainder" [(0, 9)],
        ShiftLeft "stablehlo.shift_left" [(0, 9)],
        ShiftRightArithmetic "stablehlo.shift_right_arithmetic" [(0, 9)],
        ShiftRightLogical "stablehlo.shift_right_logical" [(0, 9)],
        Subtract "stablehlo.subtract" [(0, 9)],
        Xor "stablehlo.xor" [(0, 9)],
    }
}

ops! {
    /// What an [`Operation`](crate::Operation) does, with its attributes.
    ///
    /// Operands, results and regions are in the order of the StableHLO specification. There is no
    /// `return` op: a [`Region`](crate::Region) lists its results.
    pub enum Op {
        AfterAll "stablehlo.after_all" ([0..] -> 1) [(0, 9)],
        AllGather(AllGather) "stablehlo.all_gather" ([1..] -> [1..]) [(0, 9) (1, 5)],
        AllReduce(AllReduce) "stablehlo.all_reduce" ([1..] -> [1..], 1) [(0, 9) (1, 5)],
        AllToAll(AllToAll) "stablehlo.all_to_all" ([1..] -> [1..]) [(0, 9) (1, 5)],
        AsyncDone "stablehlo.async_done" (1 -> [0..]) [(1, 15)],
        AsyncStart "stablehlo.async_start" ([0..] -> 1, 1) [(1, 15)],
        BatchNormGrad(BatchNorm) "stablehlo.batch_norm_grad" (5 -> 3) [(0, 9)],
        BatchNormInference(BatchNorm) "stablehlo.batch_norm_inference" (5 -> 1) [(0, 9)],
        BatchNormTraining(BatchNorm) "stablehlo.batch_norm_training" (3 -> 3) [(0, 9)],
        BitcastConvert "stablehlo.bitcast_convert" (1 -> 1) [(0, 9)],
        Broadcast(Broadcast) "stablehlo.broadcast" (1 -> 1) [(0, 9)],
        BroadcastInDim(BroadcastInDim) "stablehlo.broadcast_in_dim" (1 -> 1) [(0, 9)],
        Call(Call) "func.call" ([0..] -> [0..]) [(0, 9)],
        Case "stablehlo.case" (1 -> [0..], [1..]) [(0, 9)],
        Cholesky(Cholesky) "stablehlo.cholesky" (1 -> 1) [(0, 9)],
        Clamp "stablehlo.clamp" (3 -> 1) [(0, 9)],
        CollectiveBroadcast(CollectiveBroadcast) "stablehlo.collective_broadcast" ([1..] -> [1..])
            [(0, 16; lacks has_dynamic_root) (1, 20)],
        CollectivePermute(CollectivePermute) "stablehlo.collective_permute" (1 -> 1) [(0, 9)],
        CollectiveReduce(CollectiveReduce) "stablehlo.collective_reduce" ([1..] -> [1..], 1) [(1, 19)],
        Compare(Compare) "stablehlo.compare" (2 -> 1) [(0, 9)],
        Composite(Composite) "stablehlo.composite" ([0..] -> [0..], [0..]) [(0, 19) (1, 14)],
        Concatenate(Concatenate) "stablehlo.concatenate" ([1..] -> 1) [(0, 9)],
        Constant(Constant) "stablehlo.constant" (0 -> 1) [(0, 9)],
        Convert "stablehlo.convert" (1 -> 1) [(0, 9)],
        Convolution(Convolution) "stablehlo.convolution" (2 -> 1) [(0, 9)],
        CreateToken "stablehlo.create_token" (0 -> 1) [(0, 9)],
        CrossReplicaSum(CrossReplicaSum) "stablehlo.cross-replica-sum" (1 -> 1) [(0, 9)],
        CustomCall(CustomCall) "stablehlo.custom_call" ([0..] -> [0..]) [(0, 9; lacks result_tilings) (1, 18)],
        Dot(Dot) "stablehlo.dot" (2 -> 1) [(0, 9)],
        DotGeneral(DotGeneral) "stablehlo.dot_general" (2 -> 1) [
            (0, 9; lacks lhs_precision_type rhs_precision_type accumulation_type lhs_component_count
                rhs_component_count num_primitive_operations allow_imprecise_accumulation)
            (1, 6)
        ],
        DynamicBroadcastInDim(DynamicBroadcastInDim) "stablehlo.dynamic_broadcast_in_dim" (2 -> 1) [(0, 9)],
        DynamicConv(Convolution) "stablehlo.dynamic_conv" (3 -> 1) [(0, 9) (0, 20; lacks padding)],
        DynamicGather(Gather) "stablehlo.dynamic_gather" (3 -> 1)
            [(0, 9; lacks slice_sizes operand_batching_dims start_indices_batching_dims) (1, 1; lacks slice_sizes)],
        DynamicIota(Iota) "stablehlo.dynamic_iota" (1 -> 1) [(0, 9)],
        DynamicPad "stablehlo.dynamic_pad" (5 -> 1) [(0, 9)],
        DynamicReshape "stablehlo.dynamic_reshape" (2 -> 1) [(0, 9)],
        DynamicSlice(DynamicSlice) "stablehlo.dynamic_slice" ([1..] -> 1) [(0, 9)],
        DynamicUpdateSlice "stablehlo.dynamic_update_slice" ([2..] -> 1) [(0, 9)],
        Einsum(Einsum) "stablehlo.einsum" (2 -> 1) [(0, 9)],
        Fft(Fft) "stablehlo.fft" (1 -> 1) [(0, 9)],
        Fma "stablehlo.fma" (3 -> 1) [(1, 24)],
        Gather(Gather) "stablehlo.gather" (2 -> 1)
            [(0, 9; lacks operand_batching_dims start_indices_batching_dims) (1, 1)],
        GetDimensionSize(DimensionSize) "stablehlo.get_dimension_size" (1 -> 1) [(0, 9)],
        GetTupleElement(GetTupleElement) "stablehlo.get_tuple_element" (1 -> 1) [(0, 9)],
        If "stablehlo.if" (1 -> [0..], 2) [(0, 9)],
        Infeed(Infeed) "stablehlo.infeed" (1 -> [1..]) [(0, 9)],
        Iota(Iota) "stablehlo.iota" (0 -> 1) [(0, 9)],
        Map(Map) "stablehlo.map" ([1..] -> 1, 1) [(0, 9)],
        OptimizationBarrier "stablehlo.optimization_barrier" ([0..] -> [0..]) [(0, 9)],
        Outfeed(Outfeed) "stablehlo.outfeed" ([1..] -> 1) [(0, 9)],
        Pad(Pad) "stablehlo.pad" (2 -> 1) [(0, 9)],
        PartitionId "stablehlo.partition_id" (0 -> 1) [(0, 9)],
        RealDynamicSlice "stablehlo.real_dynamic_slice" (4 -> 1) [(0, 9)],
        Recv(Transfer) "stablehlo.recv" (1 -> [1..]) [(0, 9; lacks source_target_pairs) (1, 12)],
        Reduce(Reduce) "stablehlo.reduce" ([2..] -> [1..], 1) [(0, 9)],
        ReducePrecision(ReducePrecision) "stablehlo.reduce_precision" (1 -> 1) [(0, 9)],
        ReduceScatter(ReduceScatter) "stablehlo.reduce_scatter" (1 -> 1, 1) [(0, 9)],
        ReduceWindow(ReduceWindow) "stablehlo.reduce_window" ([2..] -> [1..], 1) [(0, 9)],
        ReplicaId "stablehlo.replica_id" (0 -> 1) [(0, 9)],
        Reshape "stablehlo.reshape" (1 -> 1) [(0, 9)],
        Reverse(Reverse) "stablehlo.reverse" (1 -> 1) [(0, 9)],
        Rng(Rng) "stablehlo.rng" (3 -> 1) [(0, 9)],
        RngBitGenerator(RngBitGenerator) "stablehlo.rng_bit_generator" (1 -> 2) [(0, 9)],
        Scatter(Scatter) "stablehlo.scatter" ([3..] -> [1..], 1)
            [(0, 9; lacks input_batching_dims scatter_indices_batching_dims) (1, 1)],
        Select "stablehlo.select" (3 -> 1) [(0, 9)],
        SelectAndScatter(SelectAndScatter) "stablehlo.select_and_scatter" (3 -> 1, 2) [(0, 9)],
        Send(Transfer) "stablehlo.send" ([1..] -> 1) [(0, 9; lacks source_target_pairs) (1, 12)],
        SetDimensionSize(DimensionSize) "stablehlo.set_dimension_size" (2 -> 1) [(0, 9)],
        Slice(Slice) "stablehlo.slice" (1 -> 1) [(0, 9)],
        Sort(Sort) "stablehlo.sort" ([1..] -> [1..], 1) [(0, 9)],
        TorchIndexSelect(TorchIndexSelect) "stablehlo.torch_index_select" (2 -> 1) [(0, 9)],
        Transpose(Transpose) "stablehlo.transpose" (1 -> 1) [(0, 9)],
        TriangularSolve(TriangularSolve) "stablehlo.triangular_solve" (2 -> 1) [(0, 9)],
        Tuple "stablehlo.tuple" ([0..] -> 1) [(0, 9)],
        UnaryEinsum(Einsum) "stablehlo.unary_einsum" (1 -> 1) [(0, 9)],
        UniformDequantize "stablehlo.uniform_dequantize" (1 -> 1) [(0, 9)],
        UniformQuantize "stablehlo.uniform_quantize" (1 -> 1) [(0, 9)],
        While "stablehlo.while" ([0..] -> [0..], 2) [(0, 9)],

        SdyAllGather(SdyAllGather) "sdy.all_gather" (1 -> 1) [],
        SdyAllReduce(SdyAllReduce) "sdy.all_reduce" (1 -> 1) [],
        SdyAllSlice(SdyAllSlice) "sdy.all_slice" (1 -> 1) [],
        SdyAllToAll(SdyAllToAll) "sdy.all_to_all" (1 -> 1) [],
        SdyCollectivePermute(SdyCollectivePermute) "sdy.collective_permute" (1 -> 1) [],
        SdyConstant(Constant) "sdy.constant" (0 -> 1) [],
        SdyDataFlowEdge(SdyDataFlowEdge) "sdy.data_flow_edge" (1 -> 1) [],
        SdyFuncDataFlowEdge "sdy.func_data_flow_edge" (1 -> 1) [],
        SdyManualComputation(SdyManualComputation) "sdy.manual_computation" ([0..] -> [0..], 1) [],
        SdyNamedComputation(SdyNamedComputation) "sdy.named_computation" ([0..] -> [0..], 1) [],
        SdyPropagationBarrier(SdyPropagationBarrier) "sdy.propagation_barrier" (1 -> 1) [],
        SdyReduceScatter(SdyReduceScatter) "sdy.reduce_scatter" (1 -> 1) [],
        SdyReplicatedToUnreduced(SdyReplicatedToUnreduced) "sdy.replicated_to_unreduced" (1 -> 1) [],
        SdyReshard(SdyConstraint) "sdy.reshard" (1 -> 1) [],
        SdyShardedToUnreduced(SdyShardedToUnreduced) "sdy.sharded_to_unreduced" (1 -> 1) [],
        SdyShardingConstraint(SdyConstraint) "sdy.sharding_constraint" (1 -> 1) [],
        SdyShardingGroup(SdyShardingGroup) "sdy.sharding_group" (1 -> 0) [],
    }
}
