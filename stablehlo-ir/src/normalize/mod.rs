//! Rewrites what few backends run into ordinary ops on static tensors.

mod asynchronous;
mod bounded;
mod buffers;
mod deprecated;
mod einsum;
mod quantized;
mod ragged;
mod retype;
mod targets;

pub use self::quantized::storage_type;
pub(crate) use self::targets::LINEAR_ALGEBRA;
use crate::builder::Builder;
use crate::error::Result;
use crate::module::{Module, Operation, Value};
use crate::op::Op;
use crate::types::Type;
use crate::verify::verify;

/// The values that replace an op's results, if the rule is for that op.
type Rule = fn(&mut Builder, &Operation) -> Result<Option<Vec<Value>>>;

const RULES: &[Rule] = &[
    asynchronous::rewrite,
    buffers::rewrite,
    deprecated::rewrite,
    einsum::rewrite,
    ragged::rewrite,
    targets::rewrite,
];

/// A copy of a [loaded](crate::load) module that needs less of a backend, or `None` if there is
/// nothing to change.
///
/// | What | Becomes |
/// |---|---|
/// | Quantized tensors | Their stored integers, with arithmetic in floating point |
/// | Dimensions with a bound | The bound, with the padding masked; not in `main`'s signature |
/// | Asynchronous collectives, as ops or as custom calls | The same collectives, run at once |
/// | `@ragged_all_to_all` | `all_to_all` and `gather` |
/// | Buffers, `@CreateBuffer`, `@Pin`, `@Unpin`, `@MoveToHost`, `@MoveToDevice` | Tensors |
/// | `einsum`, `unary_einsum`, `torch_index_select`, `cross-replica-sum` | Their modern forms |
/// | A factorisation that returns a tuple | One with several results |
///
/// ```
/// let module = stablehlo_ir::load(
///     b"func.func @main(%x: tensor<4x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<4xf32> {
///         %y = stablehlo.uniform_dequantize %x : (tensor<4x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<4xf32>
///         return %y : tensor<4xf32>
///       }",
/// )?;
/// let plain = stablehlo_ir::normalize(&module)?.unwrap();
/// assert_eq!(plain.signature()?.params()[0].ty().to_string(), "tensor<4xi8>");
/// stablehlo_ir::check_supported(&plain)?;
/// # Ok::<(), stablehlo_ir::Error>(())
/// ```
pub fn normalize(module: &Module) -> Result<Option<Module>> {
    let is_plain = |ty: &Type| ty.check_supported().is_ok();
    let has_plain_types = module.values().all(|value| is_plain(module.ty(value)));
    if has_plain_types && !module.walk().any(|id| may_have_rule(module, &module[id])) {
        return Ok(None);
    }
    let mut module = module.clone();
    if !has_plain_types {
        retype::retype(&mut module, &|ty| asynchronous::awaited(ty).or(buffers::contents(ty)));
        quantized::lower(&mut module)?;
    }
    bounded::lower(&mut module)?;
    module.rewrite(|b, id| {
        if !may_have_rule(b.module(), &b.module()[id]) {
            return Ok(None);
        }
        let operation = b.module()[id].clone();
        RULES.iter().find_map(|rule| rule(b, &operation).transpose()).transpose()
    })?;
    verify(&module).map(|()| Some(module))
}

fn may_have_rule(module: &Module, operation: &Operation) -> bool {
    match operation.op() {
        Op::CustomCall(call) => {
            let target = call.call_target_name.as_str();
            asynchronous::is_target(target)
                || buffers::TARGETS.contains(&target)
                || target == ragged::TARGET
                || targets::has_rule(module, operation, target)
        }
        op => matches!(
            op,
            Op::AsyncDone
                | Op::AsyncStart
                | Op::CrossReplicaSum(_)
                | Op::Einsum(_)
                | Op::SetDimensionSize(_)
                | Op::TorchIndexSelect(_)
                | Op::UnaryEinsum(_)
        ),
    }
}
