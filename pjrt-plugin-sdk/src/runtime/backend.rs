//! The one place where the SDK calls a vendor's client.
//!
//! It hides the vendor's types, so that the rest of the SDK is not generic, turns panics into
//! errors, and keeps what running work uses alive until that work has ended.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use crate::launch::{INLINE_ARGUMENTS, Results};
use crate::panics::catch;
use crate::{
    Buffer, Client, Cluster, Completion, Description, Device, DeviceMemory, Error, Event,
    Executable, HostArray, HostDestination, Inbox, Launch, LaunchContext, MemoryStats, Pending,
    Placement, Program, Result, Transport,
};

/// A vendor's buffer or event.
pub(super) type Opaque = Arc<dyn Any + Send + Sync>;

/// Work that has been handed to the backend, or has failed.
pub(super) struct Issued {
    /// `None` if `done` has failed or will.
    pub(super) buffers: Option<SmallVec<[Opaque; 2]>>,
    /// The vendor's event, while a stream-ordered backend may need it.
    pub(super) event: Option<Opaque>,
    pub(super) done: Completion,
    /// Ends when the buffers no longer use memory of the host's.
    pub(super) host_memory_released: Completion,
}

impl Issued {
    /// Fails once `earlier` has ended.
    fn failed_after(earlier: Completion, error: Error) -> Self {
        let done = Completion::all([earlier, Completion::failed(error)]);
        Self { buffers: None, event: None, done, host_memory_released: Completion::ready() }
    }

    pub(super) fn failed(error: Error) -> Self {
        Self::failed_after(Completion::ready(), error)
    }
}

/// A [`Launch`] without the vendor's types.
pub(super) struct Request {
    pub(super) context: LaunchContext,
    /// Each buffer, and whether it is donated.
    pub(super) arguments: SmallVec<[(Opaque, bool); INLINE_ARGUMENTS]>,
    pub(super) dependencies: Vec<Opaque>,
    pub(super) arguments_defined: Completion,
    pub(super) results: Arc<Results>,
}

pub(super) trait Backend: Send + Sync {
    fn upload(&self, from: HostArray, to: Placement) -> Result<Issued>;
    fn allocate(&self, ty: &TensorType, to: Placement) -> Result<Issued>;
    fn view(&self, memory: DeviceMemory, at: Placement) -> Result<Issued>;
    fn copy(&self, from: &Opaque, to: Placement) -> Result<Issued>;
    fn download(&self, from: &Opaque, to: HostDestination) -> Result<Completion>;
    fn host_view<'a>(&self, buffer: &'a Opaque) -> Result<Option<&'a [u8]>>;
    fn address(&self, buffer: &Opaque) -> Result<Option<usize>>;
    fn memory_stats(&self, device: usize, stats: &mut MemoryStats) -> Result<()>;
    fn compile(&self, program: &Program, artifact: Option<&[u8]>) -> Result<Arc<dyn Kernel>>;
    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>>;
}

/// A vendor's executable.
pub(super) trait Kernel: Send + Sync {
    fn describe(&self) -> Result<Description>;
    fn serialize(&self) -> Result<Option<Vec<u8>>>;
    fn load(&self, device: usize) -> Result<()>;
    fn launch(self: Arc<Self>, request: Request) -> Issued;
}

pub(super) struct Adapter<C>(pub(super) Arc<C>);

// The fields drop in this order.
struct KernelAdapter<C: Client> {
    executable: C::Executable,
    client: Arc<C>,
}

impl<C: Client> Adapter<C> {
    fn issue_one(
        &self,
        source: impl Send + 'static,
        start: impl FnOnce(&C) -> Result<Pending<C::Buffer, C::Event>>,
    ) -> Result<Issued> {
        catch(|| {
            let (buffer, event) = start(&self.0)?.into_parts();
            let done = event.completion();
            Ok(issue::<C>([buffer], event, done, (source, self.0.clone())))
        })
    }
}

impl<C: Client> Backend for Adapter<C> {
    fn upload(&self, from: HostArray, to: Placement) -> Result<Issued> {
        self.issue_one(from.share(), |client| client.upload(from, to))
    }

    fn allocate(&self, ty: &TensorType, to: Placement) -> Result<Issued> {
        self.issue_one((), |client| client.allocate(ty, to))
    }

    fn view(&self, memory: DeviceMemory, at: Placement) -> Result<Issued> {
        self.issue_one((), |client| client.view(memory, at))
    }

    fn copy(&self, from: &Opaque, to: Placement) -> Result<Issued> {
        self.issue_one(from.clone(), |client| client.copy(buffer_of::<C>(from), to))
    }

    fn download(&self, from: &Opaque, to: HostDestination) -> Result<Completion> {
        catch(|| {
            let event = buffer_of::<C>(from).download(to)?;
            let done = event.completion();
            done.keep_alive((from.clone(), event, self.0.clone()));
            Ok(done)
        })
    }

    fn host_view<'a>(&self, buffer: &'a Opaque) -> Result<Option<&'a [u8]>> {
        catch(|| Ok(buffer_of::<C>(buffer).host_view()))
    }

    fn address(&self, buffer: &Opaque) -> Result<Option<usize>> {
        catch(|| Ok(buffer_of::<C>(buffer).address()))
    }

    fn memory_stats(&self, device: usize, stats: &mut MemoryStats) -> Result<()> {
        catch(|| {
            self.0.devices()[device].memory_stats(stats);
            Ok(())
        })
    }

    fn compile(&self, program: &Program, artifact: Option<&[u8]>) -> Result<Arc<dyn Kernel>> {
        let executable = catch(|| match artifact {
            Some(artifact) => self.0.deserialize(program, artifact),
            None => self.0.compile(program),
        })?;
        Ok(Arc::new(KernelAdapter::<C> { executable, client: self.0.clone() }))
    }

    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>> {
        catch(|| self.0.connect(cluster, inbox))
    }
}

impl<C: Client> Kernel for KernelAdapter<C> {
    fn describe(&self) -> Result<Description> {
        catch(|| {
            let mut description = Description::default();
            self.executable.describe(&mut description);
            Ok(description)
        })
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        catch(|| self.executable.serialize())
    }

    fn load(&self, device: usize) -> Result<()> {
        catch(|| self.executable.load(&self.client, device))
    }

    fn launch(self: Arc<Self>, request: Request) -> Issued {
        let Request { context, arguments, dependencies, arguments_defined, results } = request;
        let expected = results.types.len();
        let donated = arguments.iter().map(|&(_, donated)| donated).collect();
        let arguments = arguments.into_iter().map(|(buffer, _)| unwrap(buffer)).collect();
        let dependencies = dependencies.into_iter().map(unwrap).collect();
        let mut launch = Launch { context, arguments, donated, dependencies, results };

        let started = catch(|| {
            let (buffers, event) = self.executable.launch(&self.client, &mut launch)?.into_parts();
            Ok((event.completion(), event, buffers))
        });
        let (ended, event, buffers) = match started {
            Ok(started) => started,
            Err(error) => {
                arguments_defined.keep_alive((launch, self));
                return Issued::failed_after(arguments_defined, error);
            }
        };
        let done = Completion::all([arguments_defined, ended]);
        let returned = buffers.len();
        if returned != expected {
            done.keep_alive((buffers, event, launch, self));
            let message = format!("the backend returned {returned} results, not {expected}");
            return Issued::failed_after(done, Error::internal(message));
        }
        issue::<C>(buffers, event, done, (launch, self))
    }
}

fn issue<C: Client>(
    buffers: impl IntoIterator<Item = C::Buffer>,
    event: C::Event,
    done: Completion,
    in_use: impl Send + 'static,
) -> Issued {
    let buffers = buffers.into_iter().map(|buffer| Arc::new(buffer) as Opaque).collect();
    let event = if C::STREAM_ORDERED && !done.is_ready() {
        let event: Opaque = Arc::new(event);
        done.keep_alive((event.clone(), in_use));
        Some(event)
    } else {
        done.keep_alive((event, in_use));
        None
    };
    Issued { buffers: Some(buffers), event, done, host_memory_released: Completion::ready() }
}

fn buffer_of<C: Client>(buffer: &Opaque) -> &C::Buffer {
    buffer.downcast_ref().expect("buffers stay with the client that made them")
}

fn unwrap<T: Any + Send + Sync>(value: Opaque) -> Arc<T> {
    value.downcast().expect("buffers and events stay with the client that made them")
}
