//! The kinds of op in the core, to which all others are decomposed.

use stablehlo_ir::{Module, Op, Operation, TensorType, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Needs no memory: any kernel makes its elements.
    Generator,
    /// Its elements are its operand's, in the same order.
    Reshape,
    /// Each element is one of its first operand's, at a place that costs next to nothing to find.
    View,
    /// Each element comes from one of several places.
    Choice,
    Elementwise,
    /// A kernel is built around it, and may go on to compute with its results.
    Reduction,
    Product,
    /// Changes its first operands in place.
    Update,
    Sort,
    /// A step of the schedule, and no kernel.
    Step,
}

/// `None` for an op that is not in the core.
pub(crate) fn classify(module: &Module, operation: &Operation) -> Option<Kind> {
    let keeps_order = |axes: &[usize], of: Value| {
        let moving = axes.iter().filter(|&&axis| tensor(module, of).dims()[axis] != 1);
        moving.is_sorted()
            && count(module, operation.operands()[0]) == count(module, operation.results()[0])
    };
    let width = |value: Value| tensor(module, value).element().bit_width();
    Some(match operation.op() {
        Op::Constant(constant) if constant.value.is_splat() => Kind::Generator,
        Op::Iota(_) => Kind::Generator,
        Op::Reshape => Kind::Reshape,
        Op::BroadcastInDim(op) if keeps_order(&op.broadcast_dimensions, operation.results()[0]) => {
            Kind::Reshape
        }
        Op::Transpose(op) if keeps_order(&op.permutation, operation.operands()[0]) => Kind::Reshape,
        Op::BroadcastInDim(_)
        | Op::Transpose(_)
        | Op::Slice(_)
        | Op::Reverse(_)
        | Op::DynamicSlice(_) => Kind::View,
        Op::BitcastConvert if width(operation.operands()[0]) == width(operation.results()[0]) => {
            Kind::Elementwise
        }
        Op::BitcastConvert | Op::Concatenate(_) | Op::Gather(_) | Op::Pad(_) => Kind::Choice,
        Op::Map(_) => return None,
        op if op.is_elementwise() => Kind::Elementwise,
        Op::Reduce(_) | Op::ReduceWindow(_) => Kind::Reduction,
        Op::Convolution(_) | Op::DotGeneral(_) => Kind::Product,
        Op::DynamicUpdateSlice | Op::Scatter(_) => Kind::Update,
        Op::Sort(_) => Kind::Sort,
        Op::Constant(_) | Op::AfterAll | Op::CreateToken | Op::OptimizationBarrier => Kind::Step,
        Op::While | Op::If | Op::Case | Op::ReplicaId | Op::PartitionId => Kind::Step,
        Op::AllGather(_) | Op::AllToAll(_) | Op::CollectivePermute(_) => Kind::Step,
        Op::CollectiveBroadcast(op) if !op.has_dynamic_root => Kind::Step,
        _ => return None,
    })
}

/// For a value that the verifier knows to be a tensor.
pub(crate) fn tensor(module: &Module, value: Value) -> &TensorType {
    module.ty(value).as_tensor().expect("the program was verified")
}

/// A token has no elements.
pub(crate) fn count(module: &Module, value: Value) -> usize {
    module.ty(value).as_tensor().map_or(0, TensorType::element_count)
}

pub(crate) fn bytes(module: &Module, value: Value) -> usize {
    module.ty(value).as_tensor().map_or(0, TensorType::byte_size)
}

/// The values that the regions of an op use from outside.
pub(crate) fn captures(module: &Module, operation: &Operation) -> Vec<Value> {
    operation.regions().iter().flat_map(|&region| module.captures(region)).collect()
}

/// Whether a kernel that uses `value` needs no binding for it.
pub(crate) fn is_generated(module: &Module, value: Value) -> bool {
    count(module, value) == 0
        || module.producer(value).is_some_and(|op| classify(module, op) == Some(Kind::Generator))
}
