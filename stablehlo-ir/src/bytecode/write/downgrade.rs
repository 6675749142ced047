//! Rewrites ops that the target version lacks into ones that it has.

use std::borrow::Cow;

use super::meshes::MESH_AXES_SINCE;
use crate::builder::Builder;
use crate::error::Result;
use crate::literal::Literal;
use crate::module::{Module, Operation, Value};
use crate::op::{BinaryOp, Call, Op, ReplicaGroups, UnaryOp};
use crate::version::Version;

/// The module as `target` can express it. Ops that cannot be rewritten are left to be refused.
pub fn downgrade(module: &Module, target: Version) -> Result<Cow<'_, Module>> {
    let mut module = Cow::Borrowed(module);
    if target < MESH_AXES_SINCE {
        for id in module.walk().collect::<Vec<_>>() {
            if let Some(ReplicaGroups::MeshAxes(along)) = module[id].op().replica_groups() {
                let ids = module.groups_along(along).map_err(|error| module[id].blame(error))?;
                module.to_mut()[id]
                    .op_mut()
                    .replica_groups_mut()
                    .into_iter()
                    .for_each(|groups| *groups = ids.clone());
            }
        }
    }
    if module.walk().any(|id| rule_for(&module[id], target).is_some()) {
        module.to_mut().rewrite(|b, id| {
            let operation = b.module()[id].clone();
            rule_for(&operation, target).map(|rule| rule(b, &operation)).transpose()
        })?;
    }
    Ok(module)
}

type Rule = fn(&mut Builder, &Operation) -> Result<Vec<Value>>;

fn rule_for(operation: &Operation, target: Version) -> Option<Rule> {
    let (op, operands) = (operation.op(), operation.operands());
    let lacks =
        |revision: usize| op.info().is_some_and(|info| target < info.revisions[revision].since);
    let is_plain = operands.len() == 1
        && !operation.attributes().contains_key(crate::op::generic::RESULT_ACCURACY);
    let is_variadic = operands.len() > 1 && operands.len() == operation.results().len();
    Some(match op {
        Op::Unary(UnaryOp::Tan) if lacks(0) && is_plain => tan,
        Op::Unary(UnaryOp::Exp2) if lacks(0) && is_plain => exp2,
        Op::Unary(UnaryOp::Log2) if lacks(0) && is_plain => log2,
        Op::Composite(_) if lacks(0) && operation.regions().is_empty() => call_decomposition,
        Op::AllGather(_) | Op::AllReduce(_) | Op::AllToAll(_) | Op::CollectiveBroadcast(_)
            if lacks(1) && is_variadic =>
        {
            one_by_one
        }
        _ => return None,
    })
}

fn tan(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let x = operation.operands()[0];
    let (sine, cosine) = (b.unary(UnaryOp::Sine, x)?, b.unary(UnaryOp::Cosine, x)?);
    Ok(vec![b.binary(BinaryOp::Divide, sine, cosine)?])
}

fn two_like(b: &mut Builder, model: Value) -> Result<Value> {
    let (ty, two) = (b.module().tensor_type(model)?.clone(), b.constant(Literal::scalar(2f32)));
    let two = b.convert(two, ty.element())?;
    b.broadcast_in_dim(two, ty.dims(), &[])
}

fn exp2(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let x = operation.operands()[0];
    let two = two_like(b, x)?;
    Ok(vec![b.binary(BinaryOp::Power, two, x)?])
}

fn log2(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let x = operation.operands()[0];
    let two = two_like(b, x)?;
    let (log_x, log_two) = (b.unary(UnaryOp::Log, x)?, b.unary(UnaryOp::Log, two)?);
    Ok(vec![b.binary(BinaryOp::Divide, log_x, log_two)?])
}

fn call_decomposition(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    b.inferred(
        Op::Call(Call { callee: operation.op().callees()[0].clone() }),
        operation.operands(),
        &[],
    )
}

/// One collective for each operand.
fn one_by_one(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let mut results = Vec::new();
    for (&operand, &result) in operation.operands().iter().zip(operation.results()) {
        let copy = |&body: &crate::RegionId| {
            b.region(b.module().types(b.module()[body].params()), |b, params| {
                b.inline(body, params)
            })
        };
        let regions: Vec<_> = operation.regions().iter().map(copy).collect::<Result<_>>()?;
        let id =
            b.push(operation.op().clone(), &[operand], &regions, [b.module().ty(result).clone()]);
        b.module_mut()[id].attributes_mut().clone_from(operation.attributes());
        results.extend(b.module()[id].results());
    }
    Ok(results)
}
