//! Compiles hot loops over a few scalars to machine code, with Cranelift.
//!
//! Such a loop spends its time going from step to step. Its code computes the same bits as its
//! steps do, so it can take over between any two iterations.

#[allow(unsafe_code)]
mod code;
mod data;
mod functions;
mod translate;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use self::code::Code;
use super::control::Loop;

/// A loop is compiled once it has run this many steps, which take about as long as compiling.
const HOT_STEPS: usize = 10_000;

#[derive(Default)]
pub(super) struct Tier {
    steps_run: AtomicUsize,
    /// `None` if the loop cannot be compiled, or would gain nothing.
    code: OnceLock<Option<Code>>,
}

impl Tier {
    /// The code that finishes `repeated`, which owns this tier, if there is any by now.
    pub(super) fn before_iteration(&self, repeated: &Loop) -> Option<&Code> {
        if let Some(code) = self.code.get() {
            return code.as_ref();
        }
        let steps =
            1 + repeated.condition.routine.step_count() + repeated.body.routine.step_count();
        let is_hot = self.steps_run.fetch_add(steps, Ordering::Relaxed) >= HOT_STEPS;
        is_hot.then(|| self.code.get_or_init(|| Code::compile(repeated, steps)).as_ref())?
    }
}
