//! Ops that exchange data with other devices or the host.

use std::collections::HashSet;

use super::control::{incoming, outgoing};
use super::dims::{axes_size, size_of};
use super::site::{Site, expect_type};
use crate::element_type::ElementType;
use crate::error::{Result, require};
use crate::op::{self, ReplicaGroups};
use crate::types::TensorType;

fn expect_distinct<'a>(what: &str, ids: impl IntoIterator<Item = &'a usize>) -> Result<()> {
    let mut seen = HashSet::new();
    for id in ids {
        require!(seen.insert(id), "id {id} appears twice in {what}");
    }
    Ok(())
}

/// Checks that groups hold each id from 0 up once, and returns the sizes that they state.
fn group_sizes(site: &Site, groups: &ReplicaGroups) -> Result<Vec<usize>> {
    let groups = match groups {
        ReplicaGroups::Ids(groups) => groups,
        ReplicaGroups::MeshAxes(by) => {
            return Ok(vec![axes_size(site.module.mesh(&by.mesh)?, &by.axes)?]);
        }
    };
    expect_distinct("replica_groups", groups.iter().flatten())?;
    let sizes: Vec<_> = groups.iter().map(Vec::len).collect();
    let count: usize = sizes.iter().sum();
    require!(!sizes.contains(&0), "replica_groups has an empty group");
    require!(
        groups.iter().flatten().all(|&id| id < count),
        "replica_groups must hold each id from 0 to {}",
        count - 1
    );
    Ok(sizes)
}

/// The one size of the groups, if they are stated.
fn group_size(site: &Site, groups: &ReplicaGroups) -> Result<Option<usize>> {
    let sizes = group_sizes(site, groups)?;
    require!(
        sizes.iter().all(|&size| size == sizes[0]),
        "replica_groups must have one size, but have {sizes:?}"
    );
    Ok(sizes.first().copied())
}

fn check_global_ids(
    groups: &ReplicaGroups,
    channel_id: i64,
    use_global_device_ids: bool,
) -> Result<()> {
    if use_global_device_ids {
        require!(channel_id > 0, "use_global_device_ids needs a positive channel id");
        require!(*groups != ReplicaGroups::default(), "use_global_device_ids needs replica_groups");
    }
    Ok(())
}

/// Checks that `whole` is one `part` for each device of a group. With a channel but no global ids,
/// a group spans all partitions of its replicas, and only the host knows how many those are.
fn expect_parts(
    part: usize,
    whole: usize,
    group_size: Option<usize>,
    spans_partitions: bool,
) -> Result<()> {
    let stated = part.saturating_mul(group_size.unwrap_or(1));
    let is_exact = group_size.is_some() && !spans_partitions;
    require!(
        whole == stated || (!is_exact && whole > stated && whole.is_multiple_of(stated)),
        "a dimension of size {whole} is not one part of size {part} for each device of a group"
    );
    Ok(())
}

fn with_size(ty: &TensorType, dim: usize, size: usize) -> Result<TensorType> {
    let mut dims = ty.dims().to_vec();
    dims[dim] = size;
    ty.with_dims(dims)
}

pub(super) fn all_gather(site: &Site, op: &op::AllGather) -> Result<()> {
    check_global_ids(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
    let (operands, size) = (site.operands()?, group_size(site, &op.replica_groups)?);
    require!(
        operands.len() == site.operation.results.len(),
        "it needs one result for each operand"
    );
    let gathered = |(position, operand)| {
        let part = size_of("all_gather_dim", op.all_gather_dim, operand)?;
        let whole = size_of("all_gather_dim", op.all_gather_dim, site.result(position)?)?;
        expect_parts(part, whole, size, op.channel_id > 0 && !op.use_global_device_ids)?;
        with_size(operand, op.all_gather_dim, whole)
    };
    site.expect_results(operands.into_iter().enumerate().map(gathered).collect::<Result<Vec<_>>>()?)
}

/// Checks a body that combines each of the inputs, and the results.
fn reduced(site: &Site, inputs: &[&TensorType]) -> Result<()> {
    let results = inputs.iter().map(|&input| input.with_element(site.combiner(0, &[input])?[0]));
    site.expect_results(results.collect::<Result<Vec<_>>>()?)
}

pub(super) fn all_reduce(site: &Site, op: &op::AllReduce) -> Result<()> {
    check_global_ids(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
    group_sizes(site, &op.replica_groups)?;
    reduced(site, &site.operands()?)
}

pub(super) fn cross_replica_sum(site: &Site, op: &op::CrossReplicaSum) -> Result<()> {
    group_sizes(site, &op.replica_groups)?;
    site.expect_results([site.operand(0)?])
}

pub(super) fn reduce_scatter(site: &Site, op: &op::ReduceScatter) -> Result<()> {
    check_global_ids(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
    let (operand, size) = (site.operand(0)?, group_size(site, &op.replica_groups)?);
    let whole = size_of("scatter_dimension", op.scatter_dimension, operand)?;
    let part = size_of("scatter_dimension", op.scatter_dimension, site.result(0)?)?;
    expect_parts(part, whole, size, op.channel_id > 0 && !op.use_global_device_ids)?;
    reduced(site, &[&with_size(operand, op.scatter_dimension, part)?])
}

pub(super) fn all_to_all(site: &Site, op: &op::AllToAll) -> Result<()> {
    let count = op.split_count;
    require!(count > 0, "split_count must be positive");
    let size = group_size(site, &op.replica_groups)?.unwrap_or(count);
    require!(size == count, "split_count is {count}, but the groups have {size} devices");
    let exchanged = |operand| {
        let whole = size_of("split_dimension", op.split_dimension, operand)?;
        require!(
            whole.is_multiple_of(count),
            "split_count {count} does not divide a dimension of size {whole}"
        );
        let part = with_size(operand, op.split_dimension, whole / count)?;
        let size = size_of("concat_dimension", op.concat_dimension, &part)?;
        with_size(&part, op.concat_dimension, size.saturating_mul(count))
    };
    site.expect_results(site.operands()?.into_iter().map(exchanged).collect::<Result<Vec<_>>>()?)
}

/// The operands without the last, if that names a root for each of the others.
fn data_operands<'m>(site: &Site<'m>, has_dynamic_root: bool) -> Result<Vec<&'m TensorType>> {
    let mut operands = site.operands()?;
    if let Some(roots) = operands.pop_if(|_| has_dynamic_root) {
        expect_type("the list of roots", roots, ElementType::I32, &[operands.len()])?;
    }
    Ok(operands)
}

pub(super) fn collective_broadcast(site: &Site, op: &op::CollectiveBroadcast) -> Result<()> {
    // Devices may be left out, and then get zeros.
    if let ReplicaGroups::Ids(groups) = &op.replica_groups {
        require!(!groups.iter().any(Vec::is_empty), "replica_groups has an empty group");
        expect_distinct("replica_groups", groups.iter().flatten())?;
    }
    site.expect_results(data_operands(site, op.has_dynamic_root)?)
}

pub(super) fn collective_reduce(site: &Site, op: &op::CollectiveReduce) -> Result<()> {
    check_global_ids(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
    group_sizes(site, &op.replica_groups)?;
    reduced(site, &data_operands(site, op.has_dynamic_root)?)
}

fn check_pairs(pairs: &[(usize, usize)]) -> Result<()> {
    expect_distinct("the sources", pairs.iter().map(|(source, _)| source))?;
    expect_distinct("the targets", pairs.iter().map(|(_, target)| target))
}

pub(super) fn collective_permute(site: &Site, op: &op::CollectivePermute) -> Result<()> {
    check_pairs(&op.source_target_pairs)?;
    site.expect_inferred()
}

fn check_channel(transfer: &op::Transfer, host_channel_type: i64) -> Result<()> {
    let found = transfer.channel_type;
    require!(
        transfer.is_host_transfer == (found == host_channel_type),
        "the channel type is {found}, but must be {host_channel_type} if and only if is_host_transfer is set"
    );
    check_pairs(&transfer.source_target_pairs)
}

pub(super) fn send(site: &Site, transfer: &op::Transfer) -> Result<()> {
    const DEVICE_TO_HOST: i64 = 2;
    check_channel(transfer, DEVICE_TO_HOST)?;
    outgoing(site)
}

pub(super) fn recv(site: &Site, transfer: &op::Transfer) -> Result<()> {
    const HOST_TO_DEVICE: i64 = 3;
    check_channel(transfer, HOST_TO_DEVICE)?;
    incoming(site)
}
