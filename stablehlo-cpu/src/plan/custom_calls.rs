//! The custom calls that hosts send.

use stablehlo_ir::{Attribute, ElementKind, ElementType, Op, TensorType, Type};

use super::arrays::elementwise;
use super::call::Call;
use super::control::{identity, needs_partitioning};
use super::linear_algebra;
use super::reductions::with_body;
use super::region_body::RegionBody;
use super::region_plan::Action;
use super::site::{Site, on_values, variadic};
use crate::environment::ExternalCall;
use crate::error::{Error, Result};
use crate::ops::{shape, sort};
use crate::scalar;
use crate::tensor::Tensor;
use crate::value::check_types;

pub(super) fn action(site: &Site) -> Result<Option<Action>> {
    let Op::CustomCall(op) = site.op() else { return Ok(None) };
    let call = Call { site, op };
    Ok(Some(match op.call_target_name.as_str() {
        target if site.options.external_targets.contains(target) => call.external(),
        "AllocateBuffer" => call.allocate()?,
        "ApproxTopK" => call.approximate_top_k()?,
        "LayoutConstraint" | "Sharding" | "annotate_device_placement" => call.annotation()?,
        "SPMDFullToShardShape" | "SPMDShardToFullShape" => return Err(needs_partitioning()),
        "dce_sink" => call.sink()?,
        "mhlo.erf" => call.erf()?,
        "mhlo.topk" => call.top_k()?,
        target => linear_algebra::action(&call)?.ok_or_else(|| {
            Error::unsupported(format!("the target @{target} is not supported, and has no handler"))
        })?,
    }))
}

impl Call<'_> {
    fn external(&self) -> Action {
        let attributes = self.site.operation.attributes().clone();
        let call =
            ExternalCall { op: self.op.clone(), attributes, result_types: self.result_types() };
        on_values(move |operands, environment| {
            let results = environment.custom_call(&call, operands).map_err(Error::environment)?;
            check_types("result", &results, &call.result_types)?;
            Ok(results)
        })
    }

    fn annotation(&self) -> Result<Action> {
        self.returns(&self.site.module.types(self.site.operation.operands()))?;
        Ok(identity())
    }

    /// Exists only to keep its operand from being optimised away.
    fn sink(&self) -> Result<Action> {
        self.returns::<Type>(&[])?;
        Ok(on_values(|_, _| Ok(Vec::new())))
    }

    fn allocate(&self) -> Result<Action> {
        let ([], types) =
            (self.operands()?, self.site.tensor_types(self.site.operation.results())?);
        Ok(variadic(move |_| {
            types
                .iter()
                .map(|ty| Tensor::zeros(ty.element(), ty.dims()))
                .collect::<Result<Vec<_>>>()
        }))
    }

    fn erf(&self) -> Result<Action> {
        let [operand] = self.operands()?;
        self.require(operand.element().kind() == ElementKind::Float, "a floating-point operand")?;
        self.returns(&[&operand])?;
        Ok(elementwise(scalar::erf(operand.element(), self.site.flush()), operand))
    }

    fn top_k(&self) -> Result<Action> {
        let [operand] = self.operands()?;
        self.require(operand.element().kind() != ElementKind::Complex, "a real operand")?;
        let (&length, batch) = operand.dims().split_last().ok_or_else(|| self.breaks("an axis"))?;
        let k = self.number_below("k", length + 1)?;
        let largest = self.op.setting(self.site.operation.attributes(), "largest");
        let largest = largest.and_then(Attribute::as_bool).unwrap_or(true);
        let values = operand.with_dims([batch, &[k]].concat())?;
        self.returns(&[&values, &values.with_element(ElementType::I32)?])?;
        Ok(variadic(move |mut x| sort::top_k(x.remove(0), k, largest)))
    }

    /// The exact answer is the best approximation. Without `aggregate_to_topk` the results may be
    /// longer than `top_k`, so their length is taken from their type.
    fn approximate_top_k(&self) -> Result<Action> {
        let (site, module) = (self.site, self.site.module);
        let operands = site.tensor_types(site.operation.operands())?;
        let inputs = &operands[..operands.len() / 2];
        let alike = inputs.iter().all(|input| input.dims() == inputs[0].dims());
        let has_results = !inputs.is_empty() && site.operation.results().len() == inputs.len();
        self.require(
            alike && has_results,
            "inputs of one shape, each with an initial value and a result",
        )?;

        let axis = self.number_below("reduction_dim", inputs[0].rank())?;
        let mut shape = inputs[0].dims().to_vec();
        shape[axis] = shape[axis].min(site.result(0)?.dims().get(axis).copied().unwrap_or(0));
        self.returns(
            &inputs.iter().map(|ty| ty.with_dims(&shape)).collect::<Result<Vec<_>, _>>()?,
        )?;

        let [name] = &self.op.called_computations[..] else {
            return Err(self.breaks("one comparator"));
        };
        let comparator = module[module.function(name)?].body();
        let scalar = |element| Type::from(TensorType::scalar(element));
        let pairs: Vec<_> = inputs.iter().flat_map(|ty| [ty.element(); 2]).map(scalar).collect();
        let fits = module.types(module[comparator].params()) == pairs
            && module.types(module[comparator].results()) == [scalar(ElementType::Bool)];
        self.require(fits, "a comparator of two elements of each input")?;

        let less = RegionBody::new(site.module, comparator, site.callee(name)?, site.flush())?;
        Ok(with_body(less, move |mut inputs, _, less| {
            inputs.truncate(inputs.len() / 2);
            let sorted = sort::sort(inputs, axis, less)?;
            sorted.iter().map(|tensor| shape::slice_axis(tensor, axis, 0, shape[axis])).collect()
        }))
    }
}
