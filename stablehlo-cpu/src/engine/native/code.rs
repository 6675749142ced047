//! Makes a translated loop executable, and calls it.

use std::panic;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::MachineCode;
use stablehlo_cpu_kernels::cranelift::{Compiler, OptLevel};

use super::callback::CaughtPanic;
use super::translate;
use crate::engine::graph::Loop;
use crate::error::Result;
use crate::storage::Storage;

pub(in crate::engine) struct Code {
    code: MachineCode,
    /// The bytes of each value that it takes, of which it writes those of the state.
    sizes: Vec<usize>,
    /// The code points into its graphs.
    repeated: Arc<Loop>,
}

impl Code {
    /// `steps` is what one iteration takes without it.
    pub(in crate::engine) fn compile(repeated: &Arc<Loop>, steps: usize) -> Option<Self> {
        let compiler = Compiler::new(OptLevel::Speed)?;
        let (function, sizes) = translate::function(repeated, steps, compiler.target())?;
        let code = MachineCode::new(&compiler.compile(function)?, 0)?;
        Some(Self { code, sizes, repeated: repeated.clone() })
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
        MachineCode::synchronize();
        // SAFETY: the code has this signature, and keeps within arrays of these sizes, since it
        // bounds every offset that it computes. What it writes is not shared.
        unsafe {
            let entry: extern "C" fn(*const *const u8, &mut CaughtPanic) =
                std::mem::transmute(self.code.entry());
            entry(pointers.as_ptr(), &mut caught);
        }
        caught.map_or(Ok(()), |payload| panic::resume_unwind(payload))
    }
}
