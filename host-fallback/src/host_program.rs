//! A per-device program on `stablehlo-cpu`, wired to the SDK's launch.

use std::sync::Arc;
use std::time::Duration;

use pjrt_plugin_sdk::ir::{Module, Type};
use pjrt_plugin_sdk::{Bytes, ElementType, LaunchContext, Result, TensorType};
use stablehlo_cpu::{BoxError, Engine, Environment, ExternalCall, Options, Tensor, Value};

use crate::{CustomCalls, HostBuffer, from_cpu};

/// A program that runs on the host's CPU. Cheap to clone.
///
/// Like XLA's CPU backend, it flushes subnormal numbers to zero and drops a scattered window that
/// is partly out of bounds.
#[derive(Clone, Debug)]
pub struct HostProgram(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    engine: Engine,
    parameter_types: Vec<Type>,
    custom_calls: CustomCalls,
}

impl HostProgram {
    /// Prepares a per-device module. What cannot run is refused here, by name and source location.
    pub fn compile(module: &Module, custom_calls: &CustomCalls) -> Result<Self> {
        Self::with_options(module, custom_calls, Options::default())
    }

    /// As [`compile`](Self::compile), for runs that use at most this many threads instead of one
    /// for each core.
    pub fn compile_for_threads(
        module: &Module,
        custom_calls: &CustomCalls,
        threads: usize,
    ) -> Result<Self> {
        Self::with_options(module, custom_calls, Options::default().threads(threads))
    }

    fn with_options(module: &Module, custom_calls: &CustomCalls, options: Options) -> Result<Self> {
        let options = options.flush_subnormals(true).drop_partial_windows(true);
        let options = custom_calls.targets().fold(options, Options::custom_call_target);
        Ok(Self(Arc::new(Inner {
            engine: Engine::new(module, &options).map_err(from_cpu)?,
            parameter_types: module.types(module[module[module.main()?].body()].params()),
            custom_calls: custom_calls.clone(),
        })))
    }

    /// A rough guess at how long a run takes one thread. `None` if that depends on the values, or
    /// if a run may block.
    pub fn estimated_time(&self) -> Option<Duration> {
        self.0.engine.estimated_time()
    }

    /// Runs on the calling thread. An argument that nothing else shares may be updated in place;
    /// the results share memory with nothing.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = HostBuffer>,
        context: &LaunchContext,
    ) -> Result<Vec<HostBuffer>> {
        let arguments = arguments.into_iter().map(|buffer| buffer.0.into()).collect();
        let results = self.run_values(arguments, context)?;
        results.into_iter().map(|value| to_buffer(value)?.unshared()).collect()
    }

    /// Tuples may come and go, and results may share memory. A token may come as an empty array.
    pub(crate) fn run_values(
        &self,
        mut arguments: Vec<Value>,
        context: &LaunchContext,
    ) -> Result<Vec<Value>> {
        let Inner { engine, parameter_types, custom_calls } = &*self.0;
        for (argument, ty) in arguments.iter_mut().zip(parameter_types) {
            if *ty == Type::Token {
                *argument = Value::Token;
            }
        }
        engine.run(arguments, &Surroundings { context, custom_calls }).map_err(from_cpu)
    }
}

/// The array that stands for a token in a buffer.
pub(crate) fn token_type() -> TensorType {
    TensorType::new(ElementType::Bool, [0])
}

pub(crate) fn buffer_type(ty: &Type) -> Result<TensorType> {
    Ok(if *ty == Type::Token { token_type() } else { ty.tensor()?.clone() })
}

pub(crate) fn zeros(ty: &Type) -> Result<HostBuffer> {
    HostBuffer::zeros(&buffer_type(ty)?)
}

pub(crate) fn to_value(buffer: HostBuffer, ty: &Type) -> Value {
    if *ty == Type::Token { Value::Token } else { buffer.0.into() }
}

pub(crate) fn to_buffer(value: Value) -> Result<HostBuffer> {
    match value {
        Value::Token => zeros(&Type::Token),
        other => other.into_tensor().map(HostBuffer).map_err(from_cpu),
    }
}

struct Surroundings<'a> {
    context: &'a LaunchContext,
    custom_calls: &'a CustomCalls,
}

impl Environment for Surroundings<'_> {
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
            Ok(HostBuffer::from_array(pjrt_plugin_sdk::HostArray::new(ty.clone(), bytes)?)?.0)
        };
        types.iter().map(receive).collect()
    }

    fn custom_call(
        &self,
        call: &ExternalCall,
        operands: Vec<Value>,
    ) -> Result<Vec<Value>, BoxError> {
        Ok(self.custom_calls.call(call, operands, self.context)?)
    }
}
