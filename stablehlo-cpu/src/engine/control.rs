//! Runs loops and branches.

use super::graph::Graph;
use super::routine::{Context, Routine};
#[cfg(feature = "cranelift")]
use super::{heat::WhenHot, native::Code};
use crate::error::Result;
use crate::storage::Storage;

/// A region of a loop or a branch.
pub(super) struct Body {
    pub(super) routine: Routine,
    pub(super) graph: Graph,
}

/// Both regions take the state followed by the captured values.
pub(super) struct Loop {
    pub(super) condition: Body,
    pub(super) body: Body,
    #[cfg(feature = "cranelift")]
    code: WhenHot<Code>,
}

impl Loop {
    pub(super) fn new(condition: Body, body: Body) -> Self {
        Self {
            condition,
            body,
            #[cfg(feature = "cranelift")]
            code: WhenHot::default(),
        }
    }

    pub(super) fn state_count(&self) -> usize {
        self.body.graph.results.len()
    }

    /// Counts an iteration, and gives the code that does all the rest if there is any by now.
    #[cfg(feature = "cranelift")]
    fn code(&self, context: &Context) -> Option<&Code> {
        let steps = 1 + self.condition.routine.step_count() + self.body.routine.step_count();
        self.code.get(steps * super::routine::STEP_NANOSECONDS, context.hot_nanoseconds, || {
            let code = Code::compile(self, steps);
            tracing::debug!(steps, compiled = code.is_some(), "a loop is hot");
            code
        })
    }

    pub(super) fn run(&self, values: &mut Vec<Storage>, context: &Context) -> Result<()> {
        let captures = values[self.state_count()..].to_vec();
        let [mut answer, mut condition_frame, mut body_frame] = Default::default();
        loop {
            #[cfg(feature = "cranelift")]
            if let Some(native) = self.code(context) {
                native.run(values)?;
                break;
            }
            self.condition.routine.run_on(values, &mut answer, &mut condition_frame, context)?;
            if answer.pop().is_some_and(|proceed| proceed.bytes()[0] & 1 == 0) {
                break;
            }
            self.body.routine.run(values, &mut body_frame, context)?;
            values.extend_from_slice(&captures);
        }
        values.truncate(self.state_count());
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
