//! One device's share of an execution, from waiting for its inputs to its end.

use std::sync::Arc;

use smallvec::SmallVec;

use super::backend::{Backend, Issued, Kernel, Request};
use super::compiled::Compiled;
use super::contents::Contents;
use super::device::LocalDevice;
use crate::launch::INLINE_ARGUMENTS;
use crate::{Completion, LaunchContext, Result};

pub(super) type Inputs = SmallVec<[Input; INLINE_ARGUMENTS]>;

pub(super) struct Input {
    pub(super) contents: Arc<Contents>,
    pub(super) donated: bool,
}

pub(super) struct Job {
    pub(super) inputs: Inputs,
    pub(super) context: LaunchContext,
    pub(super) kernel: Arc<dyn Kernel>,
    pub(super) compiled: Arc<Compiled>,
    pub(super) stream_ordered: bool,
    pub(super) device: Arc<LocalDevice>,
}

impl Job {
    /// The event after which the backend may be called.
    pub(super) fn gate(&self) -> Completion {
        let awaited = self.inputs.iter().map(|Input { contents, .. }| {
            let backend_can_wait = self.stream_ordered && !contents.defined.is_ready();
            if backend_can_wait { &contents.issued } else { &contents.defined }
        });
        let awaited = awaited.filter(|event| !event.has_succeeded()).cloned();
        self.device.unless_lost(Completion::all(awaited))
    }

    /// Launches, or skips the launch if the gate failed.
    pub(super) fn run(self, gate: Result<()>) -> Issued {
        let Self { inputs, context, kernel, compiled, device, .. } = self;
        let _span =
            tracing::info_span!("launch", device = device.id, name = %compiled.name).entered();
        let (group, host) = (context.group.clone(), context.host.clone());

        let launch = |_: &dyn Backend| Ok(kernel.launch(request(inputs, context, &compiled)?));
        let mut issued = gate.and_then(|()| device.issue(launch)).unwrap_or_else(Issued::failed);

        issued.done = host.close_after(issued.done);
        if let Some(seat) = group.seat().cloned() {
            issued.done.then(move |outcome| seat.leave(outcome));
        }
        issued
    }
}

fn request(inputs: Inputs, context: LaunchContext, compiled: &Compiled) -> Result<Request> {
    let (mut dependencies, mut unfinished) = (Vec::new(), Vec::new());
    for Input { contents, .. } in &inputs {
        if let Some(outcome) = contents.defined.outcome() {
            outcome?;
            continue;
        }
        unfinished.push(contents.defined.clone());
        // The results of one launch tend to be passed on side by side.
        if let Some(event) = &contents.stored().event
            && !dependencies.last().is_some_and(|last| Arc::ptr_eq(last, event))
        {
            dependencies.push(event.clone());
        }
    }
    let arguments = inputs.into_iter().map(|input| input.contents.into_buffer(input.donated));
    Ok(Request {
        context,
        arguments: arguments.collect(),
        dependencies,
        arguments_defined: Completion::all(unfinished),
        results: compiled.interface.launch_results.clone(),
    })
}
