//! A backend over [`driver`](crate::driver). Its commands hold bare handles, so it depends on the
//! SDK to keep every buffer alive while a stream uses it.

use std::sync::Arc;

use pjrt_cpu_backend::{CustomCalls, HostBuffer, HostProgram};
use pjrt_plugin_sdk::{
    Buffer, Client, CreateOptions, Device, Executable, HostArray, HostDestination, Launch, Pending,
    Placement, Program, Result, TensorType,
};

use crate::driver::{Fence, Handle, Memory, Stream};
use crate::{Probe, custom_calls, device_count};

/// The client. With `OPTS_IN` false it is merely queued: it is launched only with ready arguments.
pub struct StreamOrdered<const OPTS_IN: bool = true> {
    devices: Vec<Card>,
    custom_calls: CustomCalls,
}

#[derive(Clone)]
pub struct Card {
    memory: Arc<Memory>,
    compute: Arc<Stream>,
    transfers: Arc<Stream>,
}

impl Device for Card {
    fn kind(&self) -> &str {
        "card"
    }
}

impl Card {
    fn allocate(&self, ty: &TensorType) -> Result<Allocation> {
        Ok(Allocation { handle: self.memory.allocate(ty)?, card: self.clone() })
    }
}

pub struct Allocation {
    handle: Handle,
    card: Card,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.card.memory.free(self.handle);
    }
}

impl Buffer<Fence> for Allocation {
    fn download(&self, mut to: HostDestination) -> Result<Fence> {
        let (memory, handle) = (self.card.memory.clone(), self.handle);
        Ok(self.card.transfers.enqueue(move || to.write(memory.read(handle)?.bytes())))
    }

    /// On the compute stream, where it holds up no other transfer.
    fn download_after(&self, producer: &Arc<Fence>, mut to: HostDestination) -> Result<Fence> {
        let (memory, handle, producer) = (self.card.memory.clone(), self.handle, producer.clone());
        Ok(self.card.compute.enqueue(move || {
            producer.synchronize();
            to.write(memory.read(handle)?.bytes())
        }))
    }
}

impl<const OPTS_IN: bool> Client for StreamOrdered<OPTS_IN> {
    type Device = Card;
    type Buffer = Allocation;
    type Executable = HostProgram;
    type Event = Fence;

    const PLATFORM: &str = "streams";
    const STREAM_ORDERED: bool = OPTS_IN;
    const ORDERS_TRANSFERS: bool = OPTS_IN;

    fn create(options: &CreateOptions) -> Result<Self> {
        let stream = || Stream::new().map(Arc::new);
        let card =
            |_| Ok(Card { memory: Arc::default(), compute: stream()?, transfers: stream()? });
        Ok(Self {
            devices: (0..device_count(options)?).map(card).collect::<Result<_>>()?,
            custom_calls: custom_calls::for_tests(Probe::of(options)?),
        })
    }

    fn devices(&self) -> &[Card] {
        &self.devices
    }

    fn upload(&self, from: HostArray, to: Placement) -> Result<Pending<Allocation, Fence>> {
        let card = &self.devices[to.device()];
        let buffer = card.allocate(from.tensor_type())?;
        let (memory, handle) = (card.memory.clone(), buffer.handle);
        let fence = card.transfers.enqueue(move || {
            memory.write(handle, HostBuffer::from_bytes(from.tensor_type(), from.to_vec()?.into())?)
        });
        Ok(Pending::new(buffer, fence))
    }

    /// There is no `copy`, so that a finished buffer takes the SDK's own way.
    fn copy_after(
        &self,
        producer: &Arc<Fence>,
        from: &Allocation,
        to: Placement,
    ) -> Result<Pending<Allocation, Fence>> {
        let (card, source) = (&self.devices[to.device()], from.card.memory.clone());
        let copy = card.allocate(&source.read(from.handle)?.tensor_type())?;
        let (memory, producer) = (card.memory.clone(), producer.clone());
        let (from_handle, to_handle) = (from.handle, copy.handle);
        let fence = from.card.compute.enqueue(move || {
            producer.synchronize();
            memory.write(to_handle, source.read(from_handle)?)
        });
        Ok(Pending::new(copy, fence))
    }

    fn compile(&self, program: &Program) -> Result<HostProgram> {
        HostProgram::compile(program.per_device()?.module(), &self.custom_calls)
    }
}

impl<const OPTS_IN: bool> Executable<StreamOrdered<OPTS_IN>> for HostProgram {
    fn launch(
        &self,
        client: &StreamOrdered<OPTS_IN>,
        launch: &mut Launch<Allocation, Fence>,
    ) -> Result<Pending<Vec<Allocation>, Fence>> {
        let card = &client.devices[launch.context().device()];
        let results = launch.result_types().iter().map(|ty| card.allocate(ty));
        let results: Vec<_> = results.collect::<Result<_>>()?;
        let inputs: Vec<_> = launch.arguments().iter().map(|buffer| buffer.handle).collect();
        let outputs: Vec<_> = results.iter().map(|buffer| buffer.handle).collect();

        let (program, memory) = (self.clone(), card.memory.clone());
        let (context, dependencies) = (launch.context().clone(), launch.dependencies().to_vec());
        let fence = card.compute.enqueue(move || {
            dependencies.iter().for_each(|fence| fence.synchronize());
            let arguments = inputs.iter().map(|&handle| memory.read(handle));
            let values = program.run(arguments.collect::<Result<Vec<_>>>()?, &context)?;
            // Read again, as a kernel may until it ends.
            inputs.iter().try_for_each(|&handle| memory.read(handle).map(drop))?;
            outputs
                .into_iter()
                .zip(values)
                .try_for_each(|(handle, value)| memory.write(handle, value))
        });
        Ok(Pending::new(results, fence))
    }
}
