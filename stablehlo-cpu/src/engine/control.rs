//! Runs loops and branches.

use std::sync::Arc;

use super::graph::{Body, Loop};
use super::routine::Context;
#[cfg(feature = "cranelift")]
use super::{heat::WhenHot, native::Code};
use crate::error::Result;
use crate::storage::Storage;

/// A loop, with the machine code that it gets once it is hot.
pub(super) struct LoopRunner {
    repeated: Arc<Loop>,
    #[cfg(feature = "cranelift")]
    code: WhenHot<Code>,
}

impl LoopRunner {
    pub(super) fn new(repeated: Arc<Loop>) -> Self {
        Self {
            repeated,
            #[cfg(feature = "cranelift")]
            code: WhenHot::default(),
        }
    }

    /// Counts an iteration, and gives the code that does all the rest if there is any by now.
    #[cfg(feature = "cranelift")]
    fn code(&self, context: &Context) -> Option<&Code> {
        let Loop { condition, body } = &*self.repeated;
        let steps = 1 + condition.routine.step_count() + body.routine.step_count();
        let nanoseconds = steps * super::routine::STEP_NANOSECONDS;
        self.code.get(nanoseconds, context.heat, &context.heat.loops, || {
            let code = Code::compile(&self.repeated, steps);
            tracing::debug!(steps, compiled = code.is_some(), "a loop is hot");
            code
        })
    }

    pub(super) fn run(&self, values: &mut Vec<Storage>, context: &Context) -> Result<()> {
        let repeated = &*self.repeated;
        let captures = values[repeated.state_count()..].to_vec();
        let [mut answer, mut condition_frame, mut body_frame] = Default::default();
        loop {
            #[cfg(feature = "cranelift")]
            if let Some(native) = self.code(context) {
                native.run(values)?;
                break;
            }
            repeated.condition.routine.run_on(
                values,
                &mut answer,
                &mut condition_frame,
                context,
            )?;
            if answer.pop().is_some_and(|proceed| proceed.bytes()[0] & 1 == 0) {
                break;
            }
            repeated.body.routine.run(values, &mut body_frame, context)?;
            values.extend_from_slice(&captures);
        }
        values.truncate(repeated.state_count());
        Ok(())
    }
}

/// The selector is a predicate, which chooses the first body if it holds, or else a position, which
/// chooses the last if it is out of range.
pub(super) fn branch(bodies: &[Body], values: &mut Vec<Storage>, context: &Context) -> Result<()> {
    let position = match values.remove(0).bytes() {
        [predicate] => usize::from(predicate & 1 == 0),
        position => bytemuck::pod_read_unaligned::<u32>(position) as usize,
    };
    bodies[position.min(bodies.len() - 1)].routine.run(values, &mut Vec::new(), context)
}
