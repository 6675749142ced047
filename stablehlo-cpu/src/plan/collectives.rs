//! The ops that involve other devices.

use stablehlo_ir::op::ReplicaGroups;
use stablehlo_ir::{ElementType, Op, TensorType};

use super::routine::Action;
use super::site::{Site, on_values, take_tensors, to_tensors, to_values};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::ops::collective::{self, Group, Ids};
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn action(site: &Site) -> Result<Option<Action>> {
    Ok(Some(match site.op() {
        Op::PartitionId => id(|environment| environment.partition_id()),
        Op::ReplicaId => id(|environment| environment.replica_id()),
        Op::AllGather(op) => {
            let groups =
                Groups::spanning(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
            let (axis, operand, result) = (op.all_gather_dim, site.operand(0)?, site.result(0)?);
            on_values(move |values, environment| {
                let group = groups.own(environment)?;
                check_ratio(&group, &result, &operand, axis)?;
                each(values, |operand| group.all_gather(operand, axis))
            })
        }
        Op::AllReduce(op) => {
            let groups =
                Groups::spanning(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
            let region = site.body(0)?;
            on_values(move |mut values, environment| {
                let (group, mut body) =
                    (groups.own(environment)?, region.bind(&mut values, environment));
                each(values, |operand| group.all_reduce(region.promote_one(operand)?, &mut body))
            })
        }
        Op::AllToAll(op) => {
            let groups = Groups::new(&op.replica_groups, along_one_axis(op.channel_id))?;
            let (split, join, count) = (op.split_dimension, op.concat_dimension, op.split_count);
            on_values(move |values, environment| {
                let group = groups.own(environment)?;
                if group.size() != count {
                    let size = group.size();
                    return Err(Error::invalid(format!(
                        "cannot split in {count} for a group of {size}"
                    )));
                }
                each(values, |operand| group.all_to_all(&operand, split, join))
            })
        }
        Op::ReduceScatter(op) => {
            let groups =
                Groups::spanning(&op.replica_groups, op.channel_id, op.use_global_device_ids)?;
            let (axis, operand, result) = (op.scatter_dimension, site.operand(0)?, site.result(0)?);
            let region = site.body(0)?;
            on_values(move |mut values, environment| {
                let (group, mut body) =
                    (groups.own(environment)?, region.bind(&mut values, environment));
                check_ratio(&group, &operand, &result, axis)?;
                each(values, |operand| {
                    group.reduce_scatter(&region.promote_one(operand)?, axis, &mut body)
                })
            })
        }
        Op::CollectiveBroadcast(op) => {
            let groups = Groups::new(&op.replica_groups, along_one_axis(op.channel_id))?;
            let has_roots = op.has_dynamic_root;
            on_values(move |values, environment| {
                groups.rooted(values, has_roots, environment, Ok, |group, x, root| {
                    group.broadcast(x, root)
                })
            })
        }
        Op::CollectiveReduce(op) => {
            let ids =
                if op.use_global_device_ids { Ids::Devices } else { along_one_axis(op.channel_id) };
            let (groups, has_roots) = (Groups::new(&op.replica_groups, ids)?, op.has_dynamic_root);
            let region = site.body(0)?;
            on_values(move |mut values, environment| {
                let mut body = region.bind(&mut values, environment);
                let promote = |operand| region.promote_one(operand);
                groups.rooted(values, has_roots, environment, promote, |group, x, root| {
                    group.reduce(x, root, &mut body)
                })
            })
        }
        Op::CollectivePermute(op) => {
            let (pairs, ids) = (op.source_target_pairs.clone(), along_one_axis(op.channel_id));
            on_values(move |mut values, environment| {
                let [operand] = take_tensors(&mut values);
                Ok(vec![collective::permute(&operand, &pairs, ids, environment)?.into()])
            })
        }
        _ => return Ok(None),
    }))
}

fn id(read: fn(&dyn Environment) -> usize) -> Action {
    on_values(move |_, environment| {
        Ok(vec![Tensor::scalar(ElementType::U32, (read(environment) as u32).into()).into()])
    })
}

fn along_one_axis(channel: i64) -> Ids {
    if channel > 0 { Ids::Partitions } else { Ids::Replicas }
}

fn each(values: Vec<Value>, run: impl FnMut(Tensor) -> Result<Tensor>) -> Result<Vec<Value>> {
    Ok(to_values(to_tensors(values)?.into_iter().map(run).collect::<Result<Vec<_>>>()?))
}

/// The size of a group may be known only at run time, so the verifier cannot check this.
fn check_ratio(group: &Group, whole: &TensorType, part: &TensorType, axis: usize) -> Result<()> {
    let size = group.size();
    if part.dims()[axis].checked_mul(size) != Some(whole.dims()[axis]) {
        return Err(Error::invalid(format!("{size} parts of {part} do not make a {whole}")));
    }
    Ok(())
}

struct Groups {
    groups: Vec<Vec<usize>>,
    ids: Ids,
}

impl Groups {
    fn new(groups: &ReplicaGroups, ids: Ids) -> Result<Self> {
        Ok(Self { groups: groups.ids()?.to_vec(), ids })
    }

    /// The groups of an op that can span replicas and partitions at once.
    fn spanning(groups: &ReplicaGroups, channel: i64, has_global_ids: bool) -> Result<Self> {
        let local_ids = if channel > 0 { Ids::ReplicasWithPartitions } else { Ids::Replicas };
        Self::new(groups, if has_global_ids { Ids::Devices } else { local_ids })
    }

    fn own<'a>(&self, environment: &'a dyn Environment) -> Result<Group<'a>> {
        let group = Group::find(&self.groups, self.ids, environment)?;
        group.ok_or_else(|| Error::invalid(format!("this device is in none of {:?}", self.groups)))
    }

    /// Runs a collective that has a root for each operand. A device in no group gets zeros.
    fn rooted(
        &self,
        mut values: Vec<Value>,
        has_roots: bool,
        environment: &dyn Environment,
        prepare: impl Fn(Tensor) -> Result<Tensor>,
        mut run: impl FnMut(&Group, &Tensor, i64) -> Result<Tensor>,
    ) -> Result<Vec<Value>> {
        let roots = values.pop_if(|_| has_roots).map(Value::into_tensor).transpose()?;
        let mut roots = roots.iter().flat_map(Tensor::integers);
        let group = Group::find(&self.groups, self.ids, environment)?;
        each(values, |operand| match (&group, prepare(operand)?) {
            (Some(group), operand) => run(group, &operand, roots.next().unwrap_or(0)),
            (None, operand) => Tensor::zeros(operand.element(), operand.dims()),
        })
    }
}
