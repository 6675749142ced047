//! OpenCL's kernel language.

use super::dialect::{Dialect, ENTRY_POINT};
use crate::kernel::{Access, Kernel, Operator, Type};

/// OpenCL C 1.2, with each binding as a parameter.
pub const OPENCL_C: Dialect = Dialect {
    extension: "cl",
    preamble,
    type_name: |ty| match ty {
        Type::Bool => "bool".into(),
        Type::Word => "uint".into(),
        Type::Float => "float".into(),
        Type::Vector(lanes) => format!("float{lanes}"),
    },
    operator: |operator| {
        Some(match operator {
            Operator::LeadingZeros => "clz($0)",
            Operator::CountOnes => "popcount($0)",
            Operator::Round => "rint($0)",
            Operator::UnsignedToFloat => "(float)$0",
            Operator::SignedToFloat => "(float)as_int($0)",
            Operator::FloatToSigned => "as_uint((int)$0)",
            Operator::FromBits => "as_float($0)",
            Operator::ToBits => "as_uint($0)",
            Operator::Pack => "($0)($1)",
            Operator::Lane(_) => "$0.s$1",
            _ => return None,
        })
    },
    value: "$0 $1 = $2",
    variable: "$0 $1 = $2",
    group_id: ["get_group_id(0)", "get_group_id(1)", "get_group_id(2)"],
    local_id: "get_local_id(0)",
    element: |bytes| match bytes {
        1 => "((global uchar *)$0 + $1)[$2]",
        2 => "((global ushort *)$0 + $1)[$2]",
        _ => "($0 + $1)[$2]",
    },
    load_and_store: |_| ["$0", "$0 = $1"],
    atomic_and: "atomic_and(&$0, $1)",
    atomic_or: "atomic_or(&$0, $1)",
    compare_exchange: "atomic_cmpxchg(&$0, $1, $2) == $1",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE)",
};

fn preamble(kernel: &Kernel) -> String {
    let bindings = kernel.bindings.iter().enumerate().map(|(n, binding)| match binding.access {
        Access::Read => format!("global const uint *restrict b{n}"),
        Access::Write => format!("global uint *restrict b{n}"),
        Access::Atomic => format!("global volatile uint *b{n}"),
    });
    let shared = kernel.shared.iter().enumerate();
    format!(
        "#pragma OPENCL FP_CONTRACT OFF\nkernel void {ENTRY_POINT}({}) {{\n{}",
        bindings.collect::<Vec<_>>().join(", "),
        shared.map(|(n, length)| format!("  local float s{n}[{length}];\n")).collect::<String>()
    )
}
