//! A per-device program on `stablehlo-cpu`, wired to the SDK's launch.

use std::sync::Arc;
use std::time::Duration;

use pjrt_plugin_sdk::ir::{BinaryOp, Module, Type};
use pjrt_plugin_sdk::{Bytes, Description, HostArray, LaunchContext, Result, TensorType};
use stablehlo_cpu::{BoxError, Engine, Environment, ExternalCall, Options, Tensor, Value};

use crate::error::from_cpu;
use crate::handlers::BoundCalls;
use crate::{CustomCall, CustomCalls, HostBuffer, HostValue};

/// A program that runs on the host's CPU. Cheap to clone.
///
/// Like XLA's CPU backend, it drops a scattered window that is partly out of bounds.
#[derive(Clone, Debug)]
pub struct HostProgram(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    engine: Engine,
    parameter_types: Vec<Type>,
    donated_bytes: usize,
    custom_calls: CustomCalls,
    handlers: BoundCalls,
}

/// How a [`HostProgram`] runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostOptions {
    /// The most threads that share one run. The default is one for each core.
    pub threads: Option<usize>,
    /// Whether subnormal numbers are taken as zero. The default is true, as in XLA's CPU backend.
    pub flush_subnormals: bool,
    /// Whether a loop may round a product and a sum of it only once, which is quicker. XLA's CPU
    /// backend does so. The default is false.
    pub fuse_multiply_add_in_loops: bool,
}

impl Default for HostOptions {
    fn default() -> Self {
        Self { threads: None, flush_subnormals: true, fuse_multiply_add_in_loops: false }
    }
}

impl HostProgram {
    /// Prepares a per-device module. What cannot run is refused here, by name and source location.
    pub fn compile(module: &Module, custom_calls: &CustomCalls) -> Result<Self> {
        Self::compile_with(module, custom_calls, HostOptions::default())
    }

    /// As [`compile`](Self::compile), for runs that use at most this many threads instead of one
    /// for each core.
    pub fn compile_for_threads(
        module: &Module,
        custom_calls: &CustomCalls,
        threads: usize,
    ) -> Result<Self> {
        let options = HostOptions { threads: Some(threads), ..HostOptions::default() };
        Self::compile_with(module, custom_calls, options)
    }

    /// As [`compile`](Self::compile), with other options than the default.
    pub fn compile_with(
        module: &Module,
        custom_calls: &CustomCalls,
        options: HostOptions,
    ) -> Result<Self> {
        let HostOptions { threads, flush_subnormals, fuse_multiply_add_in_loops } = options;
        let options = Options::default()
            .flush_subnormals(flush_subnormals)
            .fuse_multiply_add_in_loops(fuse_multiply_add_in_loops)
            .drop_partial_windows(true);
        let options = threads.into_iter().fold(options, Options::threads);
        let (handlers, bound) = BoundCalls::bind(module, custom_calls)?;
        let module = bound.as_ref().unwrap_or(module);
        let options = custom_calls
            .targets()
            .chain(handlers.targets())
            .fold(options, Options::custom_call_target);
        let signature = module.signature()?;
        let donated = signature.params().iter().filter(|port| port.is_donated());
        let sizes = donated.filter_map(|port| port.ty().as_tensor()).map(TensorType::byte_size);
        Ok(Self(Arc::new(Inner {
            donated_bytes: sizes.fold(0, usize::saturating_add),
            engine: Engine::new(module, &options).map_err(from_cpu)?,
            parameter_types: module.types(module[module[module.main()?].body()].params()),
            custom_calls: custom_calls.clone(),
            handlers,
        })))
    }

    /// A rough guess at how long a run takes one thread. `None` if that depends on the values, or
    /// if a run may block.
    pub fn estimated_time(&self) -> Option<Duration> {
        self.0.engine.estimated_time()
    }

    /// Whether a run may wait for another device, for the host or for a custom call.
    pub fn may_block(&self) -> bool {
        self.0.engine.may_block()
    }

    /// Tells hosts' analyses what a run does with memory once its ops are fused.
    pub fn describe(&self, description: &mut Description) {
        let footprint = self.0.engine.footprint();
        // A result that replaces a donated argument has its memory from the start.
        let beyond = footprint.bytes_beyond_results.saturating_add(self.0.donated_bytes);
        description.scratch_size = Some(footprint.temporary_bytes.min(beyond) as u64);
        description.costs.set("bytes accessed", footprint.bytes_accessed as f64);
    }

    /// Runs on the calling thread. An argument that nothing else shares may be updated in place;
    /// the results share memory with nothing.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = HostBuffer>,
        context: &LaunchContext,
    ) -> Result<Vec<HostBuffer>> {
        let results = self.run_values(arguments.into_iter().map(HostValue::from), context)?;
        results.map(|value| value.into_buffer()?.unshared()).collect()
    }

    /// As [`run`](Self::run), for a part of a program: tuples may come and go, and the results may
    /// share memory with each other and with the arguments.
    pub fn run_values<I: IntoIterator<Item = HostValue>>(
        &self,
        arguments: I,
        context: &LaunchContext,
    ) -> Result<impl ExactSizeIterator<Item = HostValue> + use<I>> {
        let Inner { engine, parameter_types, custom_calls, handlers, .. } = &*self.0;
        let mut types = parameter_types.iter();
        let arguments = arguments.into_iter().map(|argument| match types.next() {
            Some(ty) => argument.typed(ty),
            None => argument.0,
        });
        let results =
            engine.run(arguments.collect(), &LaunchEnvironment { context, custom_calls, handlers });
        Ok(results.map_err(from_cpu)?.into_iter().map(HostValue))
    }
}

/// A tensor that nothing else shares.
struct Unshared(Tensor);

impl AsMut<[u8]> for Unshared {
    fn as_mut(&mut self) -> &mut [u8] {
        self.0.bytes_mut().expect("it needs no copy")
    }
}

struct LaunchEnvironment<'a> {
    context: &'a LaunchContext,
    custom_calls: &'a CustomCalls,
    handlers: &'a BoundCalls,
}

impl Environment for LaunchEnvironment<'_> {
    fn replica_id(&self) -> usize {
        self.context.replica_id()
    }

    fn replica_count(&self) -> usize {
        self.context.replica_count()
    }

    fn partition_id(&self) -> usize {
        self.context.partition_id()
    }

    fn partition_count(&self) -> usize {
        self.context.partition_count()
    }

    fn send_to(&self, peer: usize, message: Bytes) -> Result<(), BoxError> {
        Ok(self.context.group().send(peer, message)?)
    }

    fn receive_from(&self, peer: usize) -> Result<Bytes, BoxError> {
        Ok(self.context.group().receive(peer)?)
    }

    fn process_of(&self, peer: usize) -> usize {
        self.context.peers()[peer].process
    }

    fn all_reduce_between_processes(
        &self,
        peers: &[usize],
        op: BinaryOp,
        operand: &Tensor,
    ) -> Result<Option<Tensor>, BoxError> {
        let (element, bytes) = (operand.element(), operand.clone().into_bytes());
        let allocate =
            || Tensor::filled_by(element, operand.dims(), |_| ()).map(Unshared).map_err(from_cpu);
        let total = self
            .context
            .group()
            .all_reduce_between_processes(peers, op, element, bytes, allocate)?;
        Ok(total.map(|Unshared(tensor)| tensor))
    }

    fn all_gather_between_processes(
        &self,
        peers: &[usize],
        operand: Bytes,
    ) -> Result<Option<Bytes>, BoxError> {
        Ok(self.context.group().all_gather_between_processes(peers, operand)?)
    }

    fn all_to_all_between_processes(
        &self,
        peers: &[usize],
        parts: &[Bytes],
    ) -> Result<Option<Bytes>, BoxError> {
        Ok(self.context.group().all_to_all_between_processes(peers, parts)?)
    }

    fn send_to_host(&self, channel: i64, tensors: Vec<Tensor>) -> Result<(), BoxError> {
        Ok(tensors
            .into_iter()
            .try_for_each(|tensor| self.context.host().send(channel, tensor.into_bytes()))?)
    }

    fn receive_from_host(
        &self,
        channel: i64,
        types: &[TensorType],
    ) -> Result<Vec<Tensor>, BoxError> {
        let receive = |ty: &TensorType| {
            let bytes = self.context.host().receive(channel, ty.byte_size())?;
            Ok(HostBuffer::from_array(HostArray::new(ty.clone(), bytes)?)?.0)
        };
        types.iter().map(receive).collect()
    }

    fn custom_call(
        &self,
        call: &ExternalCall,
        operands: Vec<Value>,
    ) -> Result<Vec<Value>, BoxError> {
        let function = self.custom_calls.find(call.target());
        Ok(CustomCall::run(call, operands, self.context, |state| match function {
            Some(function) => function(state),
            None => self.handlers.run(call, state),
        })?)
    }
}
