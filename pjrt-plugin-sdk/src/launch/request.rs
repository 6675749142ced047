//! The argument of a backend's `launch`.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use super::context::LaunchContext;
use crate::{Completion, MemoryKind, Placement};

/// Arguments that a launch holds without allocating.
pub(crate) const INLINE_ARGUMENTS: usize = 4;

/// The argument of [`Executable::launch`](crate::Executable::launch), for buffers `B` and events `E`.
///
/// A `!stablehlo.token` among the parameters or results is a buffer of type `tensor<0xi1>`.
pub struct Launch<B, E = Completion> {
    pub(crate) context: LaunchContext,
    pub(crate) arguments: SmallVec<[Arc<B>; INLINE_ARGUMENTS]>,
    /// One for each argument. Empty once they are taken, when `arguments` only keeps memory alive.
    pub(crate) donated: SmallVec<[bool; 16]>,
    pub(crate) dependencies: Vec<Arc<E>>,
    pub(crate) results: Arc<Results>,
}

/// What a launch must produce.
pub(crate) struct Results {
    pub(crate) types: Vec<TensorType>,
    memories: Vec<MemoryKind>,
    pub(crate) bytes: u64,
}

impl Results {
    pub(crate) fn new(places: impl IntoIterator<Item = (TensorType, MemoryKind)>) -> Self {
        let (types, memories): (Vec<_>, _) = places.into_iter().unzip();
        let bytes = types.iter().map(|ty| ty.byte_size() as u64).fold(0, u64::saturating_add);
        Self { types, memories, bytes }
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = (&TensorType, MemoryKind)> {
        self.types.iter().zip(self.memories.iter().copied())
    }
}

/// A buffer from [`Launch::take_arguments`]. It dereferences to the buffer.
#[derive(Debug)]
pub enum Argument<B> {
    /// Others may read the buffer, so leave it unchanged.
    Shared(Arc<B>),
    /// The host gave the buffer up and nothing else reads it. The backend may overwrite it and
    /// return it as a result, and must itself keep it alive while this launch uses it. It is ready,
    /// unless the client [frees in stream order](crate::Client::FREES_IN_STREAM_ORDER).
    Donated(B),
}

impl<B, E> Launch<B, E> {
    /// A launch with which to call an executable directly. The caller must keep it until the
    /// returned event has ended; a [`Job`](crate::issue::Job) keeps that rule and all others.
    pub fn new(
        context: LaunchContext,
        arguments: impl IntoIterator<Item = Argument<B>>,
        result_types: Vec<TensorType>,
    ) -> Self {
        let results = Results::new(result_types.into_iter().map(|ty| (ty, MemoryKind::Device)));
        Self::assemble(context, arguments, Vec::new(), results.into())
    }

    /// Sets the [`dependencies`](Self::dependencies) of a [`new`](Self::new) launch.
    #[must_use]
    pub fn after(mut self, dependencies: Vec<Arc<E>>) -> Self {
        self.dependencies = dependencies;
        self
    }

    /// The same launch for the backend inside a wrapper, whose buffers are `T`. It
    /// [takes](Self::take_arguments) the arguments; keep the result as for [`new`](Self::new).
    pub fn map_arguments<T>(
        &mut self,
        map: impl FnMut(Argument<B>) -> Argument<T>,
    ) -> Launch<T, E> {
        let arguments = self.take_arguments().into_iter().map(map);
        Launch::assemble(
            self.context.clone(),
            arguments,
            self.dependencies.clone(),
            self.results.clone(),
        )
    }

    fn assemble(
        context: LaunchContext,
        arguments: impl IntoIterator<Item = Argument<B>>,
        dependencies: Vec<Arc<E>>,
        results: Arc<Results>,
    ) -> Self {
        let (arguments, donated) = arguments
            .into_iter()
            .map(|argument| match argument {
                Argument::Shared(buffer) => (buffer, false),
                Argument::Donated(buffer) => (Arc::new(buffer), true),
            })
            .unzip();
        Self { context, arguments, donated, dependencies, results }
    }

    /// The device, its place among the others, and its channels. Clone it for another thread.
    pub fn context(&self) -> &LaunchContext {
        &self.context
    }

    /// The arguments, to read. Empty after [`take_arguments`](Self::take_arguments).
    pub fn arguments(&self) -> &[Arc<B>] {
        &self.arguments[..self.donated.len()]
    }

    /// The arguments, for a backend that reuses the memory of donated ones.
    pub fn take_arguments(&mut self) -> Vec<Argument<B>> {
        if self.donated.is_empty() {
            return Vec::new();
        }
        let buffers = std::mem::take(&mut self.arguments).into_iter();
        let arguments =
            buffers.zip(self.donated.drain(..)).map(|(buffer, donated)| {
                match if donated { Arc::try_unwrap(buffer) } else { Err(buffer) } {
                    Ok(owned) => Argument::Donated(owned),
                    Err(shared) => {
                        self.arguments.push(shared.clone());
                        Argument::Shared(shared)
                    }
                }
            });
        arguments.collect()
    }

    /// The unfinished events that produce the arguments, perhaps on other devices. Always empty
    /// unless the client is [`STREAM_ORDERED`](crate::Client::STREAM_ORDERED). If one fails, the
    /// SDK fails this launch too.
    pub fn dependencies(&self) -> &[Arc<E>] {
        &self.dependencies
    }

    /// The type of each result on this device.
    pub fn result_types(&self) -> &[TensorType] {
        &self.results.types
    }

    /// Where each result belongs.
    pub fn result_placements(&self) -> impl ExactSizeIterator<Item = Placement> {
        self.results.memories.iter().map(|&memory| Placement::new(self.context.device(), memory))
    }
}

impl<B> Deref for Argument<B> {
    type Target = B;

    fn deref(&self) -> &B {
        match self {
            Self::Shared(buffer) => buffer,
            Self::Donated(buffer) => buffer,
        }
    }
}
