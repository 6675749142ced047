//! Control flow, tokens, futures and manual computations.

use super::dims::{axes_size, expect_length};
use super::site::{Site, expect_type, same_types, scalar};
use crate::element_type::ElementType;
use crate::error::{Error, Result, require};
use crate::op::{self, Op};
use crate::sdy::TensorSharding;
use crate::types::Type;

pub(super) fn branches(site: &Site) -> Result<()> {
    let selector = if site.operation.op == Op::If { ElementType::Bool } else { ElementType::I32 };
    expect_type("the operand", site.operand(0)?, selector, &[])?;
    let results = site.result_types();
    (0..site.operation.regions.len())
        .try_for_each(|branch| site.expect_region(branch, &[], &results))
}

pub(super) fn while_loop(site: &Site) -> Result<()> {
    let carried = site.operand_types();
    site.expect_region(0, &carried, &[scalar(ElementType::Bool)])?;
    site.expect_region(1, &carried, &carried)?;
    site.expect_results(carried)
}

pub(super) fn after_all(site: &Site) -> Result<()> {
    same_types(
        "the operands",
        &site.operand_types(),
        &vec![Type::Token; site.operation.operands.len()],
    )?;
    site.expect_inferred()
}

fn tensors_then_token(what: &str, mut types: Vec<Type>) -> Result<()> {
    require!(types.pop() == Some(Type::Token), "the last {what} must be a token");
    types.iter().try_for_each(|ty| ty.tensor().map(drop))
}

/// The types of `send` and `outfeed`.
pub(super) fn outgoing(site: &Site) -> Result<()> {
    tensors_then_token("operand", site.operand_types())?;
    site.expect_inferred()
}

/// The types of `recv` and `infeed`.
pub(super) fn incoming(site: &Site) -> Result<()> {
    same_types("the operands", &site.operand_types(), &[Type::Token])?;
    tensors_then_token("result", site.result_types())
}

pub(super) fn infeed(site: &Site, infeed: &op::Infeed) -> Result<()> {
    if !infeed.layout.is_empty() {
        expect_length("layout", &infeed.layout, site.operation.results.len() - 1)?;
    }
    incoming(site)
}

pub(super) fn async_start(site: &Site) -> Result<()> {
    let body = &site.module[site.operation.regions[0]];
    let can_start = |op: &Op| {
        op.is_collective()
            || matches!(op, Op::Slice(_) | Op::DynamicSlice(_) | Op::DynamicUpdateSlice)
    };
    require!(
        matches!(body.ops[..], [only] if can_start(&site.module[only].op)),
        "the body must be one collective or slicing op"
    );
    let returned = site.module.types(&body.results);
    site.expect_region(0, &site.operand_types(), &returned)?;
    site.expect_results([Type::Future(returned.into())])
}

pub(super) fn async_done(site: &Site) -> Result<()> {
    match site.module.ty(site.operation.operands[0]) {
        Type::Future(types) => site.expect_results(types.iter().cloned()),
        ty => Err(Error::invalid(format!("the operand must be a future, but is {ty}"))),
    }
}

pub(super) fn manual_computation(site: &Site, op: &op::SdyManualComputation) -> Result<()> {
    let local_type = |(global, sharding): (Type, &TensorSharding)| {
        let Type::Tensor(ty) = &global else { return Ok(global) };
        let mesh = site.module.mesh(&sharding.mesh)?;
        // A maximal sharding lists no dimensions.
        if mesh.axes.is_empty() {
            return Ok(global);
        }
        expect_length("a sharding", &sharding.dims, ty.rank())?;
        let dims = ty.dims().iter().zip(&sharding.dims).map(|(&size, split)| {
            let manual = split
                .axes
                .iter()
                .filter(|axis| op.manual_axes.iter().any(|name| **name == *axis.name));
            let count = axes_size(mesh, manual)?;
            require!(size.is_multiple_of(count), "{ty} cannot be split evenly as {sharding}");
            Ok(size / count)
        });
        Ok(ty.with_dims(dims.collect::<Result<Vec<_>>>()?)?.into())
    };
    let local_types =
        |name, globals: Vec<Type>, shardings: &[TensorSharding]| -> Result<Vec<Type>> {
            expect_length(name, shardings, globals.len())?;
            globals.into_iter().zip(shardings).map(local_type).collect()
        };
    let params = local_types("in_shardings", site.operand_types(), &op.in_shardings)?;
    site.expect_region(
        0,
        &params,
        &local_types("out_shardings", site.result_types(), &op.out_shardings)?,
    )
}
