//! [`issue`](crate::issue) without the vendor's types, so that the runtime is compiled once. It
//! only forwards, and keeps no rule of its own.

use std::any::Any;
use std::sync::Arc;

use bytes::Bytes;
use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use crate::issue::{
    Contents, Deferred, DeviceArray, DeviceExecutable, Input, Issuer, Job, Launched, Placeholder,
    Progress,
};
use crate::launch::{INLINE_ARGUMENTS, Results};
use crate::panics::catch;
use crate::{
    Client, Cluster, Completion, Description, DeviceMemory, Error, HostArray, HostDestination,
    Inbox, LaunchContext, MemoryKind, MemoryStats, Program, Result, Transport,
};

pub(super) type Array = Arc<dyn AnyArray>;
/// Each argument, and whether it is donated.
pub(super) type Inputs = SmallVec<[(Array, bool); INLINE_ARGUMENTS]>;
/// The results of a launch, and its end.
pub(super) type Outputs = (SmallVec<[Array; 2]>, Completion);

pub(super) trait AnyClient: Send + Sync {
    fn compile(&self, program: &Program, artifact: Option<&[u8]>)
    -> Result<Arc<dyn AnyExecutable>>;
    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>>;
}

pub(super) trait AnyIssuer: Any + Send + Sync {
    fn upload(&self, from: HostArray, memory: MemoryKind) -> Result<Array>;
    fn allocate(&self, ty: &TensorType, memory: MemoryKind) -> Result<Array>;
    fn view(&self, lent: DeviceMemory, memory: MemoryKind) -> Result<Array>;
    fn failed(&self, ty: &TensorType, memory: MemoryKind, error: Error) -> Array;
    fn reserve(&self, ty: &TensorType, memory: MemoryKind) -> (Array, Box<dyn AnyPlaceholder>);
    fn copy(&self, from: Array, memory: MemoryKind) -> Array;
    fn bitcast(&self, from: Array, ty: &TensorType) -> Array;
    fn wait_for_launch_room(&self);
    fn wait_for_transfer_room(&self);
    fn memory_stats(&self) -> Result<MemoryStats>;
    fn clear_memory_stats(&self) -> Result<()>;
    fn trace_as(&self, id: usize);
}

pub(super) trait AnyArray: Any + Send + Sync {
    fn progress(&self) -> &Progress;
    fn is_readable_in_place(self: Arc<Self>) -> bool;
    fn address(self: Arc<Self>) -> Result<usize>;
    /// Calls `read` with the host view, if there is one.
    fn with_host_view(self: Arc<Self>, read: &mut dyn FnMut(&[u8]));
    fn download(self: Arc<Self>, to: HostDestination) -> Completion;
    fn read_then(self: Arc<Self>, consume: Box<dyn FnOnce(Result<Bytes>) + Send>);
}

pub(super) trait AnyPlaceholder: Send + Sync {
    fn fail(self: Box<Self>, error: Error);
    fn fill(self: Box<Self>, bytes: Bytes) -> Completion;
    fn check_alias(&self, source: Array) -> Result<()>;
    fn alias(self: Box<Self>, source: Array, gate: Completion);
}

pub(super) trait AnyExecutable: Send + Sync {
    fn describe(&self) -> Result<Description>;
    fn serialize(&self) -> Result<Option<Vec<u8>>>;
    fn load(&self, device: usize) -> Result<()>;
    fn start(&self, request: Request) -> Outputs;
    fn defer(&self, request: Request, supplied: Completion) -> (Outputs, Deferred);
}

/// The makings of a [`Job`].
pub(super) struct Request<'a> {
    pub(super) issuer: &'a dyn AnyIssuer,
    pub(super) context: LaunchContext,
    pub(super) inputs: Inputs,
    pub(super) results: &'a Arc<Results>,
}

const SAME_CLIENT: &str = "the runtime keeps the objects of different plugins apart";

fn typed<C: Client>(array: Array) -> DeviceArray<C> {
    DeviceArray((array as Arc<dyn Any + Send + Sync>).downcast().expect(SAME_CLIENT))
}

fn erased<C: Client>(array: DeviceArray<C>) -> Array {
    array.0
}

impl<C: Client> AnyClient for Arc<C> {
    fn compile(
        &self,
        program: &Program,
        artifact: Option<&[u8]>,
    ) -> Result<Arc<dyn AnyExecutable>> {
        Ok(Arc::new(DeviceExecutable::compile(self, program, artifact)?))
    }

    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>> {
        catch(|| C::connect(self, cluster, inbox))
    }
}

impl<C: Client> AnyIssuer for Issuer<C> {
    fn upload(&self, from: HostArray, memory: MemoryKind) -> Result<Array> {
        self.upload(from, memory).map(erased)
    }

    fn allocate(&self, ty: &TensorType, memory: MemoryKind) -> Result<Array> {
        self.allocate(ty, memory).map(erased)
    }

    fn view(&self, lent: DeviceMemory, memory: MemoryKind) -> Result<Array> {
        self.view(lent, memory).map(erased)
    }

    fn failed(&self, ty: &TensorType, memory: MemoryKind, error: Error) -> Array {
        erased(self.failed(ty, memory, error))
    }

    fn reserve(&self, ty: &TensorType, memory: MemoryKind) -> (Array, Box<dyn AnyPlaceholder>) {
        let (array, placeholder) = self.reserve(ty, memory);
        (erased(array), Box::new(placeholder))
    }

    fn copy(&self, from: Array, memory: MemoryKind) -> Array {
        erased(self.copy(&typed(from), memory))
    }

    fn bitcast(&self, from: Array, ty: &TensorType) -> Array {
        erased(self.bitcast(&typed(from), ty))
    }

    fn wait_for_launch_room(&self) {
        self.wait_for_launch_room();
    }

    fn wait_for_transfer_room(&self) {
        self.wait_for_transfer_room();
    }

    fn memory_stats(&self) -> Result<MemoryStats> {
        self.memory_stats()
    }

    fn clear_memory_stats(&self) -> Result<()> {
        self.clear_memory_stats()
    }

    fn trace_as(&self, id: usize) {
        self.trace_as(id);
    }
}

impl<C: Client> AnyArray for Contents<C> {
    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn is_readable_in_place(self: Arc<Self>) -> bool {
        DeviceArray(self).is_readable_in_place()
    }

    fn address(self: Arc<Self>) -> Result<usize> {
        DeviceArray(self).address()
    }

    fn with_host_view(self: Arc<Self>, read: &mut dyn FnMut(&[u8])) {
        DeviceArray(self).host_view().into_iter().for_each(read);
    }

    fn download(self: Arc<Self>, to: HostDestination) -> Completion {
        DeviceArray(self).download(to)
    }

    fn read_then(self: Arc<Self>, consume: Box<dyn FnOnce(Result<Bytes>) + Send>) {
        DeviceArray(self).read_then(consume);
    }
}

impl<C: Client> AnyPlaceholder for Placeholder<C> {
    fn fail(self: Box<Self>, error: Error) {
        (*self).fail(error);
    }

    fn fill(self: Box<Self>, bytes: Bytes) -> Completion {
        (*self).fill(bytes)
    }

    fn check_alias(&self, source: Array) -> Result<()> {
        self.check_alias(&typed(source))
    }

    fn alias(self: Box<Self>, source: Array, gate: Completion) {
        (*self).alias(typed(source), gate);
    }
}

impl<C: Client> AnyExecutable for DeviceExecutable<C> {
    fn describe(&self) -> Result<Description> {
        self.describe()
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        self.serialize()
    }

    fn load(&self, device: usize) -> Result<()> {
        self.load(device)
    }

    fn start(&self, request: Request) -> Outputs {
        outputs(job(self, request).start())
    }

    fn defer(&self, request: Request, supplied: Completion) -> (Outputs, Deferred) {
        let (launched, deferred) = job(self, request).defer(supplied);
        (outputs(launched), deferred)
    }
}

fn job<C: Client>(executable: &DeviceExecutable<C>, request: Request) -> Job<C> {
    let Request { issuer, context, inputs, results } = request;
    let issuer = (issuer as &dyn Any).downcast_ref().expect(SAME_CLIENT);
    let inputs = inputs.into_iter().map(|(array, donated)| Input { array: typed(array), donated });
    Job::for_host(issuer, executable, context, inputs, results.clone())
}

fn outputs<C: Client>(launched: Launched<C>) -> Outputs {
    (launched.results.into_iter().map(erased).collect(), launched.done)
}
