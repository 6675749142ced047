//! Runs loops and branches.

use std::sync::Arc;

use super::context::{Context, chosen};
use super::flat;
use super::graph::{Body, Loop};
#[cfg(feature = "cranelift")]
use super::native::Code;
use super::routine::STEP_NANOSECONDS;
use super::tiering::WhenHot;
use crate::error::Result;
use crate::storage::Storage;

/// A loop, with the machine code or the plan that it gets once it is hot.
pub(super) struct LoopRunner {
    repeated: Arc<Loop>,
    planned: WhenHot<flat::Program>,
    #[cfg(feature = "cranelift")]
    code: WhenHot<Code>,
}

impl LoopRunner {
    pub(super) fn new(repeated: Arc<Loop>) -> Self {
        Self {
            repeated,
            planned: WhenHot::default(),
            #[cfg(feature = "cranelift")]
            code: WhenHot::default(),
        }
    }

    /// Counts an iteration, and runs all the rest if the loop has a faster form by now.
    fn finish_if_hot(&self, values: &mut [Storage], context: &Context) -> Option<Result<()>> {
        let (nanoseconds, tiering) =
            (self.repeated.step_count() * STEP_NANOSECONDS, context.tiering);
        #[cfg(feature = "cranelift")]
        if let Some(code) =
            self.code.get(nanoseconds, tiering, &tiering.loops, || Code::compile(&self.repeated))
        {
            return Some(code.run(values));
        }
        let planned = self.planned.get(nanoseconds, tiering, &tiering.planned_loops, || {
            flat::plan(&self.repeated, tiering)
        });
        planned.map(|program| program.run(values, context))
    }

    pub(super) fn run(&self, values: &mut Vec<Storage>, context: &Context) -> Result<()> {
        let repeated = &*self.repeated;
        let captures = values[repeated.state_count()..].to_vec();
        let [mut answer, mut condition_frame, mut body_frame] = Default::default();
        loop {
            if let Some(outcome) = self.finish_if_hot(values, context) {
                outcome?;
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

pub(super) fn branch(bodies: &[Body], values: &mut Vec<Storage>, context: &Context) -> Result<()> {
    let position = chosen(values.remove(0).bytes(), bodies.len());
    bodies[position].routine.run(values, &mut Vec::new(), context)
}
