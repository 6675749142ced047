//! The wrapper's executable.

use std::sync::Arc;

use pjrt_plugin_sdk::{
    Completion, Description, Event, Launch, MemoryKind, Pending, Result, WorkQueue, tracing,
};

use crate::artifact::Artifacts;
use crate::buffer::Slot;
use crate::compiled::Compiled;
use crate::link::Link;
use crate::run::Run;
use crate::{FallbackBuffer, PartialClient};

/// The executable of a [`WithFallback`](crate::WithFallback): the backend's pieces, and the host's
/// steps between them.
pub struct FallbackExecutable<C: PartialClient>(pub(crate) Arc<Compiled<C>>);

impl<C: PartialClient> FallbackExecutable<C> {
    /// The launch's dependencies are not needed: each argument has the backend's own event by the
    /// time that it is read.
    pub(crate) fn enqueue(
        &self,
        queue: &WorkQueue,
        link: &Arc<Link<C>>,
        launch: &mut Launch<FallbackBuffer<C>>,
    ) -> Pending<Vec<FallbackBuffer<C>>> {
        let (compiled, context) = (self.0.clone(), launch.context().clone());
        let slots: Vec<_> =
            launch.result_placements().map(|at| (Slot::default(), at.memory())).collect();
        let (arguments, to_fill, own_link) = (launch.take_arguments(), slots.clone(), link.clone());
        let (promise, device_done) = Completion::pending();
        let launch_span = tracing::Span::current();
        let filled = queue.submit(move || {
            let (link, device) = (&own_link, own_link.device());
            let _span = tracing::info_span!(parent: &launch_span, "fallback", device).entered();
            let mut run = Run::new(&compiled, link, &context);
            // A donated buffer is dropped here, which leaves its value to the program alone.
            let arguments = arguments.into_iter().map(|argument| argument.to_argument());
            let values = arguments
                .collect::<Result<_>>()
                .and_then(|arguments| run.block(&compiled.main, arguments));
            run.finish().on_ready(promise);
            for ((slot, memory), datum) in to_fill.into_iter().zip(values?) {
                let datum = match memory {
                    MemoryKind::Device => datum.unshared(link)?,
                    _ => datum.host_only(link)?,
                };
                slot.get_or_init(|| datum);
            }
            if let Some(Err(error)) = link.report.as_ref().map(|report| report.save()) {
                tracing::warn!("{error}");
            }
            Ok(())
        });
        let result = |(slot, memory)| FallbackBuffer::new(slot, filled.clone(), memory, link);
        let results = slots.into_iter().map(result).collect();
        Pending::new(results, Completion::all([filled, device_done]))
    }

    pub(crate) fn artifact(&self) -> Result<Option<Vec<u8>>> {
        let mut artifacts = Artifacts::default();
        for piece in &self.0.device_pieces {
            artifacts.insert(&piece.program, piece.executable.serialize()?);
        }
        Ok(artifacts.encode())
    }
}

/// A piece's name, fingerprint and shardings are not those of the program.
pub(crate) fn describe_whole(pieces: &[Description], host_ops: usize, whole: &mut Description) {
    whole.code_size = pieces.iter().filter_map(|piece| piece.code_size).reduce(u64::saturating_add);
    if let ([only], 0) = (pieces, host_ops) {
        (whole.scratch_size, whole.costs) = (only.scratch_size, only.costs.clone());
    }
    whole.costs.set("device pieces", pieces.len() as f64);
    whole.costs.set("host fallback ops", host_ops as f64);
}
