//! WebGPU's shading language.

use super::dialect::{Dialect, ENTRY_POINT};
use crate::kernel::{Access, Kernel, Operator, Type};

/// WGSL, with each binding in group 0. Its target has no narrow access, and vectors of at most 4.
pub const WGSL: Dialect = Dialect {
    extension: "wgsl",
    preamble,
    type_name: |ty| match ty {
        Type::Bool => "bool".into(),
        Type::Word => "u32".into(),
        Type::Float => "f32".into(),
        Type::Vector(lanes) => format!("vec{lanes}<f32>"),
    },
    operator: |operator| {
        Some(match operator {
            Operator::LeadingZeros => "countLeadingZeros($0)",
            Operator::CountOnes => "countOneBits($0)",
            Operator::Select => "select($2, $1, $0)",
            Operator::Round => "round($0)",
            Operator::UnsignedToFloat => "f32($0)",
            Operator::SignedToFloat => "f32(bitcast<i32>($0))",
            Operator::FloatToSigned => "bitcast<u32>(i32($0))",
            Operator::FromBits => "bitcast<f32>($0)",
            Operator::ToBits => "bitcast<u32>($0)",
            Operator::Pack => "$0($1)",
            Operator::Lane(_) => "$0[$1]",
            _ => return None,
        })
    },
    value: "let $1 = $2",
    variable: "var $1 = $2",
    group_id: ["group_id.x", "group_id.y", "group_id.z"],
    local_id: "local_id.x",
    element: |_| "$0[$1 + $2]",
    load_and_store: |access| match access {
        Access::Atomic => ["atomicLoad(&$0)", "atomicStore(&$0, $1)"],
        _ => ["$0", "$0 = $1"],
    },
    atomic_and: "atomicAnd(&$0, $1)",
    atomic_or: "atomicOr(&$0, $1)",
    compare_exchange: "atomicCompareExchangeWeak(&$0, $1, $2).exchanged",
    barrier: "workgroupBarrier()",
};

fn preamble(kernel: &Kernel) -> String {
    let bindings = kernel.bindings.iter().enumerate().map(|(n, binding)| {
        let (access, word) = match binding.access {
            Access::Read => ("read", "u32"),
            Access::Write => ("read_write", "u32"),
            Access::Atomic => ("read_write", "atomic<u32>"),
        };
        format!("@group(0) @binding({n}) var<storage, {access}> b{n}: array<{word}>;\n")
    });
    let shared = kernel.shared.iter().enumerate();
    let shared = shared.map(|(n, length)| format!("var<workgroup> s{n}: array<f32, {length}>;\n"));
    format!(
        "{}@compute @workgroup_size({})\nfn {ENTRY_POINT}(@builtin(workgroup_id) group_id: vec3<u32>, \
         @builtin(local_invocation_id) local_id: vec3<u32>) {{\n",
        bindings.chain(shared).collect::<String>(),
        kernel.group_size
    )
}
