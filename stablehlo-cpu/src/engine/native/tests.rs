//! No valid program makes a kernel panic, so these loops are built by hand.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use stablehlo_cpu_kernels::{Function, Map};
use stablehlo_ir::{ElementType, Module, UnaryOp};

use super::code::Code;
use crate::engine::graph::{Body, Graph, Kind, Loop};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::Id;
use crate::engine::schedule;
use crate::storage::Storage;

fn region(result: impl FnOnce(&mut Graph, Id) -> Id) -> Body {
    let mut graph = Graph::default();
    let state = graph.add(Kind::Parameter, &[], ElementType::F32, 1);
    let result = result(&mut graph, state);
    graph.finish(vec![result]);
    Body { routine: schedule::routine(&graph, &Module::new()), graph }
}

/// A loop without an end, whose body calls `kernel` on its state.
fn endless_loop(kernel: Map) -> Arc<Loop> {
    // No formula computes this, so the code has to call the kernel.
    let call = Kind::Map(Mapper::Vector(Function::Unary(UnaryOp::Cbrt), kernel));
    Arc::new(Loop {
        condition: region(|graph, _| graph.scalar(ElementType::Bool, 1).node),
        body: region(|graph, state| graph.add(call, &[state], ElementType::F32, 1)),
    })
}

#[test]
fn a_panic_in_a_kernel_ends_the_loop_and_unwinds_from_its_caller() {
    let repeated = endless_loop(&|out, [state, ..]| {
        let count: f32 = bytemuck::pod_read_unaligned(state);
        assert!(count < 3.0, "the kernel failed at {count}");
        out.copy_from_slice(&(count + 1.0).to_le_bytes());
    });
    let code = Code::compile(&repeated).expect("the loop is small");
    for _ in 0..2 {
        let run = || code.run(&mut [Storage::scalar(4, 0)]);
        let payload = panic::catch_unwind(AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(payload.downcast_ref::<String>().unwrap(), "the kernel failed at 3");
    }
}
