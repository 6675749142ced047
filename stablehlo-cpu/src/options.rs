//! The settings of an evaluator or an engine.

use std::collections::BTreeSet;
use std::time::Duration;

use stablehlo_cpu_kernels::Threads;
use stablehlo_ir::{FunctionId, Module};

use crate::error::Result;

/// How an [`Evaluator`](crate::Evaluator) or an [`Engine`](crate::Engine) runs a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) flush_subnormals: bool,
    pub(crate) drop_partial_windows: bool,
    pub(crate) fuse_multiply_add_in_loops: bool,
    pub(crate) external_targets: BTreeSet<String>,
    threads: Option<usize>,
    pub(crate) hot_after: Option<Duration>,
    entry: Option<String>,
}

impl Options {
    /// Whether elementwise arithmetic and reductions take subnormal numbers as zero, as XLA's CPU
    /// backend does. By default they are kept, as IEEE 754 says.
    #[must_use]
    pub fn flush_subnormals(mut self, flush: bool) -> Self {
        self.flush_subnormals = flush;
        self
    }

    /// Whether `scatter` skips all of a window that is partly out of bounds, as XLA does and as
    /// JAX's gradients assume. By default the part inside is applied, as the specification says.
    #[must_use]
    pub fn drop_partial_windows(mut self, drop: bool) -> Self {
        self.drop_partial_windows = drop;
        self
    }

    /// Whether an engine may round only once where a loop adds up a product of `f32` that nothing
    /// else reads, as XLA's CPU backend does. That is quicker. By default every op is rounded.
    #[must_use]
    pub fn fuse_multiply_add_in_loops(mut self, fuse: bool) -> Self {
        self.fuse_multiply_add_in_loops = fuse;
        self
    }

    /// Leaves a custom-call target to [`Environment::custom_call`](crate::Environment::custom_call),
    /// even if it is built in.
    #[must_use]
    pub fn custom_call_target(mut self, name: impl Into<String>) -> Self {
        self.external_targets.insert(name.into());
        self
    }

    /// Runs this function instead of [`Module::main`].
    #[must_use]
    pub fn entry(mut self, function: impl Into<String>) -> Self {
        self.entry = Some(function.into());
        self
    }

    /// The most threads that share one run of an engine, or an evaluator's linear algebra, the caller among them. By default, as
    /// many as the process has cores.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Roughly how long an engine runs a loop before it makes machine code for it, which changes
    /// no result. By default half a millisecond; with [`Duration::MAX`], it never does.
    #[must_use]
    pub fn hot_after(mut self, time: Duration) -> Self {
        self.hot_after = Some(time);
        self
    }

    pub(crate) fn thread_limit(&self) -> Threads {
        self.threads.map_or_else(Threads::all, Threads::new)
    }

    /// Verifies a module, and finds the function to run.
    pub(crate) fn checked_entry(&self, module: &Module) -> Result<FunctionId> {
        stablehlo_ir::verify_once(module)?;
        let entry =
            self.entry.as_ref().map_or_else(|| module.main(), |name| module.function(name))?;
        let parameters = module[module[entry].body()].params();
        parameters.iter().try_for_each(|&value| module.ty(value).check_supported())?;
        Ok(entry)
    }
}
