//! Makes a translated loop executable, and calls it.

use std::slice;

use cranelift_codegen::Context;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use smallvec::SmallVec;
use stablehlo_cpu_kernels::Threads;

use super::translate;
use crate::engine::control::Loop;
use crate::engine::graph::{Graph, Kind, Node};
use crate::error::Result;
use crate::storage::Storage;

/// It points into the graphs of its loop, which owns it.
pub(in crate::engine) struct Code {
    memory: Mmap,
    /// The bytes of each value that it takes, of which it writes the first `state_count`.
    sizes: Vec<usize>,
    state_count: usize,
}

impl Code {
    /// `steps` is what one iteration takes without it.
    pub(in crate::engine) fn compile(repeated: &Loop, steps: usize) -> Option<Self> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags
            .set("enable_probestack", "true")
            .and_then(|()| flags.set("probestack_strategy", "inline"))
            .ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;

        let (function, sizes) = translate::function(repeated, steps, isa.frontend_config())?;
        let mut context = Context::for_function(function);
        let compiled = context.compile(&*isa, &mut Default::default());
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        // An old CPU needs library calls for some ops, and nothing here links them.
        let bytes = compiled.ok().filter(|code| code.buffer.relocs().is_empty())?.code_buffer();
        let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
        memory.copy_from_slice(bytes);
        Some(Self { memory: memory.make_exec().ok()?, sizes, state_count: repeated.state_count() })
    }

    /// Runs the loop to its end, on its state and captured values.
    pub(in crate::engine) fn run(&self, values: &mut [Storage]) -> Result<()> {
        assert!(values.iter().map(|value| value.bytes().len()).eq(self.sizes.iter().copied()));
        let mut pointers = SmallVec::<[*const u8; 16]>::new();
        for (position, value) in values.iter_mut().enumerate() {
            let is_written = position < self.state_count;
            pointers.push(if is_written {
                value.bytes_mut()?.as_mut_ptr()
            } else {
                value.bytes().as_ptr()
            });
        }
        // SAFETY: the code has this signature, and keeps within arrays of these sizes, since it
        // bounds every offset that it computes. What it writes is not shared.
        unsafe {
            let entry: extern "C" fn(*const *const u8) = std::mem::transmute(self.memory.as_ptr());
            entry(pointers.as_ptr());
        }
        Ok(())
    }
}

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
