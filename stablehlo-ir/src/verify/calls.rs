//! Functions and the ops that name them.

use super::dims::{expect_length, expect_permutation};
use super::site::{Site, same_types};
use crate::error::{Error, Result, require};
use crate::limits::MAX_CALL_DEPTH;
use crate::module::{Function, FunctionId, Module, Operation, RegionId};
use crate::op;
use crate::types::Type;

pub(super) fn check_return(function: &Function, returned: &[Type]) -> Result<()> {
    same_types(format_args!("the results of @{}", function.name), returned, &function.result_types)
}

pub(super) fn check_callees(site: &Site) -> Result<()> {
    site.operation.op.callees().iter().try_for_each(|name| site.module.function(name).map(drop))
}

pub(super) fn call(site: &Site) -> Result<()> {
    let callee = &site.module[site.module.function(&site.operation.op.callees()[0])?];
    require!(!callee.is_declaration, "@{} has no body", callee.name);
    let params = site.module.types(&site.module[callee.body].params);
    same_types(format_args!("the arguments of @{}", callee.name), &site.operand_types(), &params)?;
    site.expect_inferred()
}

pub(super) fn composite(site: &Site, composite: &op::Composite) -> Result<()> {
    let name = &composite.name;
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c))
    };
    require!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.contains('.')
            && name.split('.').all(is_word),
        "the name {name:?} must be like \"namespace.op\""
    );
    call(site)
}

pub(super) fn custom_call(site: &Site, call: &op::CustomCall) -> Result<()> {
    let (operands, results) = (site.operand_types(), site.result_types());
    let (output, parts) = match &results[..] {
        [tuple @ Type::Tuple(parts)] => (tuple.clone(), &parts[..]),
        [only] => (only.clone(), &results[..]),
        _ => (Type::tuple(results.clone()), &results[..]),
    };
    if !call.operand_layouts.is_empty() || !call.result_layouts.is_empty() {
        check_layouts("operand_layouts", &call.operand_layouts, &operands)?;
        check_layouts("result_layouts", &call.result_layouts, parts)?;
    }
    for alias in &call.output_operand_aliases {
        let operand =
            operands.get(alias.operand_index).and_then(|ty| part(ty, &alias.operand_tuple_indices));
        let (Some(operand), Some(result)) = (operand, part(&output, &alias.output_tuple_indices))
        else {
            return Err(Error::invalid(
                "output_operand_aliases names an operand or result that does not exist",
            ));
        };
        require!(
            operand == result,
            "a result of type {result} cannot alias an operand of type {operand}"
        );
    }
    Ok(())
}

fn check_layouts(name: &str, layouts: &[Vec<usize>], types: &[Type]) -> Result<()> {
    expect_length(name, layouts, types.len())?;
    layouts.iter().zip(types).try_for_each(|(layout, ty)| {
        expect_permutation(
            &format!("a layout of {name}"),
            layout,
            ty.as_tensor().map_or(0, |ty| ty.rank()),
        )
    })
}

/// The type at a path through nested tuples.
fn part<'t>(ty: &'t Type, path: &[usize]) -> Option<&'t Type> {
    path.iter().try_fold(
        ty,
        |ty, &index| if let Type::Tuple(parts) = ty { parts.get(index) } else { None },
    )
}

/// An operation that names a function.
struct CallSite<'m> {
    operation: &'m Operation,
    callee: FunctionId,
    /// The number of regions around it, counting the function's own.
    depth: usize,
}

/// Refuses recursion and excessive depth. Callers are visited before their callees.
pub(super) fn check_call_graph(module: &Module) -> Result<()> {
    let mut calls = Vec::new();
    let mut waiting_callers = vec![0usize; module.functions().len()];
    for function in module.functions() {
        let mut sites = Vec::new();
        collect_calls(module, module[function].body, 1, &mut sites)?;
        sites.iter().for_each(|site| waiting_callers[site.callee.index()] += 1);
        calls.push(sites);
    }
    let mut depths = vec![0; calls.len()];
    let mut ready: Vec<_> =
        (0..calls.len()).filter(|&function| waiting_callers[function] == 0).collect();
    while let Some(caller) = ready.pop() {
        for site in std::mem::take(&mut calls[caller]) {
            let callee = site.callee.index();
            depths[callee] = depths[callee].max(depths[caller] + site.depth);
            if depths[callee] > MAX_CALL_DEPTH {
                let message =
                    format!("calls and regions are nested more than {MAX_CALL_DEPTH} deep");
                return Err(site.operation.blame(Error::unsupported(message)));
            }
            waiting_callers[callee] -= 1;
            ready.extend((waiting_callers[callee] == 0).then_some(callee));
        }
    }
    recursive_call(&calls).map_or(Ok(()), |site| {
        let message = format!("@{} is recursive", module[site.callee].name);
        Err(site.operation.blame(Error::invalid(message)))
    })
}

/// A call on a cycle, given those that are on or after one. Going from callee to caller as often
/// as there are functions must end on a cycle.
fn recursive_call<'a, 'm>(calls: &'a [Vec<CallSite<'m>>]) -> Option<&'a CallSite<'m>> {
    let mut called_by = vec![None; calls.len()];
    for (caller, sites) in calls.iter().enumerate() {
        sites.iter().for_each(|site| called_by[site.callee.index()] = Some((caller, site)));
    }
    let start = called_by.iter().find_map(|call| *call)?;
    (0..calls.len()).try_fold(start, |(caller, _), _| called_by[caller]).map(|(_, site)| site)
}

fn collect_calls<'m>(
    module: &'m Module,
    region: RegionId,
    depth: usize,
    sites: &mut Vec<CallSite<'m>>,
) -> Result<()> {
    for operation in module[region].ops.iter().map(|&id| &module[id]) {
        for name in operation.op.callees() {
            sites.push(CallSite { operation, callee: module.function(name)?, depth });
        }
        operation
            .regions
            .iter()
            .try_for_each(|&body| collect_calls(module, body, depth + 1, sites))?;
    }
    Ok(())
}
