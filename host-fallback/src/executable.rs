//! The wrapper's executable.

use std::sync::Arc;

use pjrt_plugin_sdk::{
    Completion, Description, Event, Executable, Launch, MemoryKind, Pending, Result, tracing,
};

use crate::artifact::Artifacts;
use crate::buffer::Slot;
use crate::compiled::Compiled;
use crate::run::Run;
use crate::{FallbackBuffer, PartialClient, WithFallback};

/// The executable of a [`WithFallback`]: the backend's pieces, and the host's steps between them.
pub struct FallbackExecutable<C: PartialClient>(pub(crate) Arc<Compiled<C>>);

impl<C: PartialClient> Executable<WithFallback<C>> for FallbackExecutable<C> {
    /// The launch's dependencies are not needed. An unfinished argument comes from a transfer or
    /// from a launch that is earlier in the same queue, so it has its own event by the time it is read.
    fn launch(
        &self,
        client: &WithFallback<C>,
        launch: &mut Launch<FallbackBuffer<C>>,
    ) -> Result<Pending<Vec<FallbackBuffer<C>>>> {
        let (compiled, context) = (self.0.clone(), launch.context().clone());
        let lane = &client.lanes[context.device()];
        let slots: Vec<_> =
            launch.result_placements().map(|at| (Slot::default(), at.memory())).collect();
        let results = slots
            .iter()
            .map(|(slot, memory)| FallbackBuffer::new(slot.clone(), *memory, &lane.link));
        let results = results.collect();

        let (arguments, link) = (launch.take_arguments(), lane.link.clone());
        let (promise, device_done) = Completion::pending();
        let launch_span = tracing::Span::current();
        let host_done = lane.queue.submit(move || {
            let _span = tracing::info_span!(parent: &launch_span, "fallback", device = link.device)
                .entered();
            // A donated buffer is dropped here, which leaves its value to the program alone.
            let arguments = arguments.into_iter().map(|argument| argument.to_argument());
            let mut run = Run::new(&compiled, &link, &context);
            let values = run.block(&compiled.main, arguments.collect::<Result<_>>()?)?;
            for ((slot, memory), datum) in slots.into_iter().zip(values) {
                let datum = if memory == MemoryKind::Device {
                    datum.unshared()
                } else {
                    datum.host_only()
                }?;
                slot.get_or_init(|| datum);
            }
            if let Some(Err(error)) = link.report.as_ref().map(|report| report.save()) {
                tracing::warn!("{error}");
            }
            run.finish().on_ready(promise);
            Ok(())
        });
        Ok(Pending::new(results, Completion::all([host_done, device_done])))
    }

    fn load(&self, _: &WithFallback<C>, device: usize) -> Result<()> {
        self.0.load(device)
    }

    /// A piece's name, fingerprint and shardings are not those of the program.
    fn describe(&self, description: &mut Description) {
        let Compiled { device_pieces, fallback_count, .. } = &*self.0;
        for piece in device_pieces {
            let mut part = Description::default();
            piece.executable.describe(&mut part);
            if let Some(size) = part.code_size {
                *description.code_size.get_or_insert(0) += size;
            }
            if device_pieces.len() == 1 && *fallback_count == 0 {
                (description.scratch_size, description.costs) = (part.scratch_size, part.costs);
            }
        }
        description.costs.set("device pieces", device_pieces.len() as f64);
        description.costs.set("host fallback ops", *fallback_count as f64);
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        let mut artifacts = Artifacts::default();
        for piece in &self.0.device_pieces {
            artifacts.insert(&piece.program, piece.executable.serialize()?);
        }
        Ok(artifacts.encode())
    }
}
