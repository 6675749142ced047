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
    pub(in crate::engine) fn compile(repeated: &Arc<Loop>) -> Option<Self> {
        let compiler = Compiler::new(OptLevel::Speed)?;
        let (function, sizes) = translate::function(repeated, compiler.target())?;
        let code = MachineCode::new(&compiler.compile(function)?, 0)?;
        Some(Self { code, sizes, repeated: repeated.clone() })
    }

    /// Runs the loop to its end, on its state and captured values.
    pub(in crate::engine) fn run(&self, values: &mut [Storage]) -> Result<()> {
        let (state, captures) = values.split_at_mut(self.repeated.state_count());
        let state = state.iter_mut().map(Storage::bytes_mut);
        let mut state = state.collect::<Result<SmallVec<[_; 8]>>>()?;
        self.run_on(&mut state, &captures.iter().map(Storage::bytes).collect::<SmallVec<[_; 8]>>());
        Ok(())
    }

    /// As [`run`](Self::run). Each array is aligned for its elements.
    pub(in crate::engine) fn run_on(&self, state: &mut [&mut [u8]], captures: &[&[u8]]) {
        let sizes = state.iter().map(|x| x.len()).chain(captures.iter().map(|x| x.len()));
        assert!(state.len() == self.repeated.state_count() && sizes.eq(self.sizes.iter().copied()));
        let written = state.iter_mut().map(|x| x.as_mut_ptr().cast_const());
        let pointers: SmallVec<[_; 16]> =
            written.chain(captures.iter().map(|x| x.as_ptr())).collect();
        let mut caught = None;
        MachineCode::synchronize();
        // SAFETY: the code has this signature, and keeps within arrays of these sizes, since it
        // bounds every offset that it computes. What it writes is not shared.
        unsafe {
            let entry: extern "C" fn(*const *const u8, &mut CaughtPanic) =
                std::mem::transmute(self.code.entry());
            entry(pointers.as_ptr(), &mut caught);
        }
        if let Some(payload) = caught {
            panic::resume_unwind(payload);
        }
    }
}
