//! Gathers commands into batches, since a submission costs as much as many dispatches.

use wgpu::{
    BindGroup, CommandEncoder, ComputePass, ComputePipeline, Device, Queue, SubmissionIndex,
};

/// The GPU starts on a batch while the host writes the next.
const BATCH: usize = 64;

pub(crate) struct Commands {
    device: Device,
    queue: Queue,
    /// Before `encoder`, since it must end first.
    pass: Option<ComputePass<'static>>,
    encoder: Option<CommandEncoder>,
    dispatches: usize,
}

impl Commands {
    pub(crate) fn new(device: Device, queue: Queue) -> Self {
        Self { device, queue, pass: None, encoder: None, dispatches: 0 }
    }

    pub(crate) fn encoder(&mut self) -> &mut CommandEncoder {
        self.pass = None;
        self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }

    pub(crate) fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &BindGroup,
        [x, y]: [u32; 2],
    ) {
        let mut pass = self.pass.take().unwrap_or_else(|| {
            self.encoder().begin_compute_pass(&Default::default()).forget_lifetime()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        pass.dispatch_workgroups(x, y, 1);
        self.pass = Some(pass);
        self.dispatches += 1;
        if self.dispatches == BATCH {
            self.submit();
        }
    }

    /// The queue, for a write. That runs before the next batch, so what is gathered goes first.
    pub(crate) fn queue(&mut self) -> &Queue {
        if self.encoder.is_some() {
            self.submit();
        }
        &self.queue
    }

    /// `None` if the device is lost.
    pub(crate) fn submit(&mut self) -> Option<SubmissionIndex> {
        (self.pass, self.dispatches) = (None, 0);
        self.queue.submit(self.encoder.take().map(CommandEncoder::finish))
    }
}
