//! Which rule each op has.

use super::site::Site;
use super::{
    calls, collectives, control, elementwise, indexing, linear_algebra, reductions, shapes,
};
use crate::error::{Error, Result};
use crate::op::Op;
use crate::types::Type;

pub(super) fn check(site: &Site) -> Result<()> {
    let op = &site.operation.op;
    calls::check_callees(site)?;
    if !site.is_static() {
        return Ok(());
    }
    match op {
        Op::Unary(op) => elementwise::unary(site, *op),
        Op::Binary(op) => elementwise::binary(site, *op),
        Op::BitcastConvert => elementwise::bitcast_convert(site),
        Op::Clamp => elementwise::clamp(site),
        Op::Compare(compare) => elementwise::compare(site, compare),
        Op::Convert => site.expect_shape(site.operand(0)?.dims()),
        Op::Fma => elementwise::fma(site),
        Op::Map(map) => elementwise::map(site, map),
        Op::ReducePrecision(format) => elementwise::reduce_precision(site, format),
        Op::Rng(rng) => elementwise::rng(site, rng),
        Op::RngBitGenerator(generator) => elementwise::rng_bit_generator(site, generator),
        Op::Select => elementwise::select(site),
        Op::UniformDequantize | Op::UniformQuantize => {
            Err(Error::invalid("it needs a quantized operand or result"))
        }

        Op::BroadcastInDim(op) => shapes::broadcast_in_dim(site, &op.broadcast_dimensions),
        Op::Concatenate(op) => shapes::concatenate(site, op.dimension),
        Op::DynamicBroadcastInDim(op) => shapes::dynamic_broadcast_in_dim(site, op),
        Op::DynamicIota(iota) => {
            shapes::shape_operands(site, 0).and_then(|()| shapes::iota(site, iota))
        }
        Op::DynamicPad => shapes::dynamic_pad(site),
        Op::DynamicReshape => shapes::shape_operands(site, 1).and_then(|()| shapes::reshape(site)),
        Op::GetDimensionSize(op) => shapes::get_dimension_size(site, op.dimension),
        Op::Iota(iota) => shapes::iota(site, iota),
        Op::Pad(pad) => shapes::pad(site, pad),
        Op::RealDynamicSlice => shapes::real_dynamic_slice(site),
        Op::Reshape => shapes::reshape(site),
        Op::Reverse(reverse) => shapes::reverse(site, &reverse.dimensions),
        Op::SetDimensionSize(op) => shapes::set_dimension_size(site, op.dimension),
        Op::Slice(slice) => shapes::slice(site, slice),
        Op::Transpose(transpose) => shapes::transpose(site, &transpose.permutation),

        Op::DynamicGather(gather) => indexing::dynamic_gather(site, gather),
        Op::DynamicSlice(slice) => indexing::dynamic_slice(site, &slice.slice_sizes),
        Op::DynamicUpdateSlice => indexing::dynamic_update_slice(site),
        Op::Gather(gather) => indexing::gather(site, gather),
        Op::Scatter(scatter) => indexing::scatter(site, scatter),
        Op::TorchIndexSelect(select) => indexing::torch_index_select(site, select),

        Op::BatchNormGrad(norm) | Op::BatchNormInference(norm) | Op::BatchNormTraining(norm) => {
            reductions::batch_norm(site, norm)
        }
        Op::Reduce(reduce) => reductions::reduce(site, &reduce.dimensions),
        Op::ReduceWindow(window) => reductions::reduce_window(site, window),
        Op::SelectAndScatter(window) => reductions::select_and_scatter(site, window),
        Op::Sort(sort) => reductions::sort(site, sort.dimension),

        Op::Cholesky(_) => linear_algebra::cholesky(site),
        Op::Convolution(conv) => site.expect_shape(linear_algebra::convolution_shape(site, conv)?),
        Op::Dot(dot) => linear_algebra::dot(site, dot),
        Op::DotGeneral(dot) => linear_algebra::dot_general(site, dot),
        Op::DynamicConv(conv) => linear_algebra::dynamic_conv(site, conv),
        Op::Einsum(op) | Op::UnaryEinsum(op) => linear_algebra::einsum(site, &op.einsum_config),
        Op::Fft(fft) => linear_algebra::fft(site, fft),
        Op::TriangularSolve(solve) => linear_algebra::triangular_solve(site, solve),

        Op::AllGather(op) => collectives::all_gather(site, op),
        Op::AllReduce(op) => collectives::all_reduce(site, op),
        Op::AllToAll(op) => collectives::all_to_all(site, op),
        Op::CollectiveBroadcast(op) => collectives::collective_broadcast(site, op),
        Op::CollectivePermute(op) => collectives::collective_permute(site, op),
        Op::CollectiveReduce(op) => collectives::collective_reduce(site, op),
        Op::CrossReplicaSum(op) => collectives::cross_replica_sum(site, op),
        Op::ReduceScatter(op) => collectives::reduce_scatter(site, op),
        Op::Recv(transfer) => collectives::recv(site, transfer),
        Op::Send(transfer) => collectives::send(site, transfer),

        Op::AfterAll => control::after_all(site),
        Op::AsyncDone => control::async_done(site),
        Op::AsyncStart => control::async_start(site),
        Op::Case | Op::If => control::branches(site),
        Op::CreateToken => site.expect_results([Type::Token]),
        Op::Infeed(infeed) => control::infeed(site, infeed),
        Op::Outfeed(_) => control::outgoing(site),
        Op::While => control::while_loop(site),
        Op::SdyManualComputation(op) => control::manual_computation(site, op),
        Op::SdyNamedComputation(_) => {
            site.expect_region(0, &site.operand_types(), &site.result_types())
        }

        Op::Call(_) => calls::call(site),
        Op::Composite(composite) => calls::composite(site, composite),
        Op::CustomCall(call) => calls::custom_call(site, call),

        Op::Constant(constant) | Op::SdyConstant(constant) => {
            site.expect_results([constant.value.ty()])
        }
        Op::Broadcast(_)
        | Op::GetTupleElement(_)
        | Op::OptimizationBarrier
        | Op::PartitionId
        | Op::ReplicaId
        | Op::Tuple => site.expect_inferred(),
        Op::SdyAllGather(_)
        | Op::SdyAllReduce(_)
        | Op::SdyAllSlice(_)
        | Op::SdyAllToAll(_)
        | Op::SdyCollectivePermute(_)
        | Op::SdyDataFlowEdge(_)
        | Op::SdyFuncDataFlowEdge
        | Op::SdyPropagationBarrier(_)
        | Op::SdyReduceScatter(_)
        | Op::SdyReplicatedToUnreduced(_)
        | Op::SdyReshard(_)
        | Op::SdyShardedToUnreduced(_)
        | Op::SdyShardingConstraint(_) => site.expect_results(site.operand_types()),
        Op::SdyShardingGroup(_) | Op::Opaque(_) => Ok(()),
    }
}
