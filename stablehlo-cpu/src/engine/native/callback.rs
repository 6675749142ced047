//! The one Rust function that generated code calls.

use std::slice;

use stablehlo_cpu_kernels::Threads;

use crate::engine::graph::{Graph, Kind, Node};

/// What the code calls to compute a map, a fold of rows or a contraction with its usual loop.
///
/// # Safety
/// Each pointer is to the elements of the node or of one of its inputs, and `out` is to no input's.
pub(super) unsafe extern "C" fn compute(
    graph: &Graph,
    node: &Node,
    out: *mut u8,
    a: *const u8,
    b: *const u8,
    c: *const u8,
) {
    let mut x: [&[u8]; 3] = [&[]; 3];
    for (n, (&input, start)) in node.inputs.iter().zip([a, b, c]).enumerate() {
        // SAFETY: the caller's promise.
        x[n] = unsafe { slice::from_raw_parts(start, graph[input].bytes()) };
    }
    // SAFETY: the caller's promise.
    let out = unsafe { slice::from_raw_parts_mut(out, node.bytes()) };
    match &node.kind {
        Kind::Map(mapper) => mapper.run(out, &x),
        Kind::Fold(fold) => (fold.combiner.rows)(out, x[0]),
        Kind::Contract(contraction) => contraction.run(x[0], x[1], out, Threads::new(1)),
        _ => unreachable!("no other node is called"),
    }
}
