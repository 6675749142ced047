//! The ops that involve other devices.

use stablehlo_cpu_kernels::Threads;
use stablehlo_ir::op::ReplicaGroups;
use stablehlo_ir::replica_groups::{DeviceGroups, DevicePairs, Grid};
use stablehlo_ir::{BinaryOp, ElementType, Op, TensorType};

use super::region_plan::Action;
use super::site::{Site, on_values, take_tensors, to_tensors, to_values};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::ops::collective::{self, Group, Reducer};
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn action(site: &Site) -> Result<Option<Action>> {
    Ok(Some(match site.op() {
        Op::PartitionId => id(|environment| environment.partition_id()),
        Op::ReplicaId => id(|environment| environment.replica_id()),
        Op::AllGather(op) => {
            let groups = Groups::new(site.op())?;
            let (axis, operand, result) = (op.all_gather_dim, site.operand(0)?, site.result(0)?);
            on_values(move |values, environment| {
                let group = groups.own(environment)?;
                check_ratio(&group, &result, &operand, axis)?;
                each(values, |operand| group.all_gather(operand, axis))
            })
        }
        Op::AllReduce(_) => {
            let groups = Groups::new(site.op())?;
            let (region, (op, flush, threads)) = (site.body(0)?, reduction(site));
            on_values(move |mut values, environment| {
                let (group, mut body) = (
                    groups.own(environment)?,
                    Reducer::new(region.bind(&mut values, environment), op, flush, threads),
                );
                each(values, |operand| group.all_reduce(region.promote_one(operand)?, &mut body))
            })
        }
        Op::AllToAll(op) => {
            let groups = Groups::new(site.op())?;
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
            let groups = Groups::new(site.op())?;
            let (axis, operand, result) = (op.scatter_dimension, site.operand(0)?, site.result(0)?);
            let (region, (op, flush, threads)) = (site.body(0)?, reduction(site));
            on_values(move |mut values, environment| {
                let (group, mut body) = (
                    groups.own(environment)?,
                    Reducer::new(region.bind(&mut values, environment), op, flush, threads),
                );
                check_ratio(&group, &operand, &result, axis)?;
                each(values, |operand| {
                    group.reduce_scatter(&region.promote_one(operand)?, axis, &mut body)
                })
            })
        }
        Op::CollectiveBroadcast(op) => {
            let groups = Groups::new(site.op())?;
            let has_roots = op.has_dynamic_root;
            on_values(move |values, environment| {
                groups.rooted(values, has_roots, environment, Ok, |group, x, root| {
                    group.broadcast(x, root)
                })
            })
        }
        Op::CollectiveReduce(op) => {
            let (groups, has_roots) = (Groups::new(site.op())?, op.has_dynamic_root);
            let (region, (op, flush, threads)) = (site.body(0)?, reduction(site));
            on_values(move |mut values, environment| {
                let mut body =
                    Reducer::new(region.bind(&mut values, environment), op, flush, threads);
                let promote = |operand| region.promote_one(operand);
                groups.rooted(values, has_roots, environment, promote, |group, x, root| {
                    group.reduce(x, root, &mut body)
                })
            })
        }
        Op::CollectivePermute(_) => {
            let op = site.op().clone();
            on_values(move |mut values, environment| {
                let [operand] = take_tensors(&mut values);
                let pairs = DevicePairs::of(&op, grid(environment)?)?;
                Ok(vec![collective::permute(&operand, &pairs, environment)?.into()])
            })
        }
        _ => return Ok(None),
    }))
}

/// The op of a body that has just one, whether it flushes subnormals, and who may help.
fn reduction(site: &Site) -> (Option<BinaryOp>, bool, Threads) {
    (site.module.lone_op(site.operation.regions()[0]), site.flush(), site.options.thread_limit())
}

fn id(read: fn(&dyn Environment) -> usize) -> Action {
    on_values(move |_, environment| {
        Ok(vec![Tensor::scalar(ElementType::U32, (read(environment) as u32).into()).into()])
    })
}

fn grid(environment: &dyn Environment) -> Result<Grid> {
    Ok(Grid::new(environment.replica_count(), environment.partition_count())?)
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

/// An op with replica groups. Only a run knows the grid on which they are resolved.
struct Groups(Op);

impl Groups {
    fn new(op: &Op) -> Result<Self> {
        // Groups by mesh axes are refused now, not when the program runs.
        op.replica_groups().map(ReplicaGroups::ids).transpose()?;
        Ok(Self(op.clone()))
    }

    fn find<'a>(&self, environment: &'a dyn Environment) -> Result<Option<Group<'a>>> {
        Ok(Group::find(&DeviceGroups::of(&self.0, grid(environment)?)?, environment))
    }

    fn own<'a>(&self, environment: &'a dyn Environment) -> Result<Group<'a>> {
        self.find(environment)?.ok_or_else(|| {
            let (replica, partition) = (environment.replica_id(), environment.partition_id());
            Error::invalid(format!("replica {replica}, partition {partition} is in no group"))
        })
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
        let group = self.find(environment)?;
        each(values, |operand| match (&group, prepare(operand)?) {
            (Some(group), operand) => run(group, &operand, roots.next().unwrap_or(0)),
            (None, operand) => Tensor::zeros(operand.element(), operand.dims()),
        })
    }
}
