//! Makes a translated loop executable, and calls it.

use std::panic;
use std::sync::Arc;

use cranelift_codegen::Context;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use smallvec::SmallVec;

use super::callback::CaughtPanic;
use super::translate;
use crate::engine::graph::Loop;
use crate::error::Result;
use crate::storage::Storage;

pub(in crate::engine) struct Code {
    memory: Mmap,
    /// The bytes of each value that it takes, of which it writes those of the state.
    sizes: Vec<usize>,
    /// The code points into its graphs.
    repeated: Arc<Loop>,
}

impl Code {
    /// `steps` is what one iteration takes without it.
    pub(in crate::engine) fn compile(repeated: &Arc<Loop>, steps: usize) -> Option<Self> {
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
        Some(Self { memory: memory.make_exec().ok()?, sizes, repeated: repeated.clone() })
    }

    /// Runs the loop to its end, on its state and captured values.
    pub(in crate::engine) fn run(&self, values: &mut [Storage]) -> Result<()> {
        assert!(values.iter().map(|value| value.bytes().len()).eq(self.sizes.iter().copied()));
        let mut pointers = SmallVec::<[*const u8; 16]>::new();
        for (position, value) in values.iter_mut().enumerate() {
            let is_written = position < self.repeated.state_count();
            pointers.push(if is_written {
                value.bytes_mut()?.as_mut_ptr()
            } else {
                value.bytes().as_ptr()
            });
        }
        let mut caught = None;
        // SAFETY: the code has this signature, and keeps within arrays of these sizes, since it
        // bounds every offset that it computes. What it writes is not shared.
        unsafe {
            let entry: extern "C" fn(*const *const u8, &mut CaughtPanic) =
                std::mem::transmute(self.memory.as_ptr());
            entry(pointers.as_ptr(), &mut caught);
        }
        caught.map_or(Ok(()), |payload| panic::resume_unwind(payload))
    }
}
