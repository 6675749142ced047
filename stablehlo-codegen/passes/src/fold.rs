//! Computes small ops on constants.

use stablehlo_ir::{Builder, Literal, Module, Op, Operation, Result, TensorType, Value};

/// Gives the one result of a module that takes no arguments, or `None` to leave it to the backend.
pub type Evaluate<'a> = &'a dyn Fn(&Module) -> Option<Literal>;

/// Larger constants cost more to keep than to compute.
const MAX_ELEMENTS: usize = 1024;

pub(crate) fn literal_of(module: &Module, value: Value) -> Option<&Literal> {
    match module.producer(value)?.op() {
        Op::Constant(constant) => Some(&constant.value),
        _ => None,
    }
}

/// The one element of a constant whose elements are all equal, or of a broadcast of one.
fn splat_of(module: &Module, value: Value) -> Option<Literal> {
    let producer = module.producer(value)?;
    let source =
        if matches!(producer.op(), Op::BroadcastInDim(_)) { producer.operands()[0] } else { value };
    let literal = literal_of(module, source).filter(|literal| literal.is_splat())?;
    Literal::new(TensorType::scalar(literal.ty().element()), literal.bytes()).ok()
}

pub(crate) fn fold(
    builder: &mut Builder,
    operation: &Operation,
    evaluate: Evaluate,
) -> Result<Option<Value>> {
    let (module, op, operands) = (builder.module(), operation.op(), operation.operands());
    let moves_data = matches!(
        op,
        Op::BitcastConvert
            | Op::Concatenate(_)
            | Op::DynamicSlice(_)
            | Op::Reshape
            | Op::Reverse(_)
            | Op::Slice(_)
            | Op::Transpose(_)
    );
    if !(moves_data || op.is_elementwise()) || !operation.regions().is_empty() {
        return Ok(None);
    }
    let Some(ty) = module.ty(operation.results()[0]).as_tensor().cloned() else { return Ok(None) };
    let small = |&value: &Value| {
        literal_of(module, value)
            .filter(|literal| literal.ty().element_count() <= MAX_ELEMENTS)
            .cloned()
    };
    if let Some(literals) = operands.iter().map(small).collect::<Option<Vec<_>>>() {
        return Ok(applied(op, literals, ty)
            .and_then(|module| evaluate(&module))
            .map(|result| builder.constant(result)));
    }
    let splats = operands
        .iter()
        .map(|&value| splat_of(module, value))
        .collect::<Option<Vec<_>>>()
        .filter(|_| !moves_data);
    let Some(scalar) =
        splats.and_then(|splats| evaluate(&applied(op, splats, TensorType::scalar(ty.element()))?))
    else {
        return Ok(None);
    };
    let scalar = builder.constant(scalar);
    builder.broadcast_in_dim(scalar, ty.dims(), &[]).map(Some)
}

/// A module that applies an op to constants.
fn applied(op: &Op, operands: Vec<Literal>, ty: TensorType) -> Option<Module> {
    let mut module = Module::new();
    let body = |builder: &mut Builder, _: &[Value]| {
        let operands: Vec<_> =
            operands.into_iter().map(|literal| builder.constant(literal)).collect();
        Ok(vec![builder.typed(op.clone(), &operands, ty)])
    };
    module.build_function("main", [], body).ok()?;
    Some(module)
}
