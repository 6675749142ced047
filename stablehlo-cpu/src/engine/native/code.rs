//! Makes a translated loop executable, and calls it.

use cranelift_codegen::Context;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use smallvec::SmallVec;

use super::translate;
use crate::engine::control::Loop;
use crate::engine::mapper::Mapper;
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

/// What the code calls to apply a mapper to single elements. `widths` holds the bytes of each
/// operand and of the result, a byte apiece.
pub(super) extern "C" fn map_one(mapper: &Mapper, widths: u64, a: u64, b: u64, c: u64) -> u64 {
    let (widths, operands, mut out) = (widths.to_le_bytes().map(usize::from), [a, b, c], 0u64);
    let operands = [0, 1, 2].map(|n| &bytemuck::bytes_of(&operands[n])[..widths[n]]);
    mapper.run(&mut bytemuck::bytes_of_mut(&mut out)[..widths[3]], &operands);
    out
}
