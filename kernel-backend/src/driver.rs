//! What a vendor implements.

use pjrt_plugin_sdk::ir::{Module, Operation};
use pjrt_plugin_sdk::{CreateOptions, Error, Health, HostDestination, Result};
use stablehlo_codegen::Target;
use stablehlo_codegen::kernel::Kernel;
use stablehlo_codegen::render::Dialect;
use stablehlo_codegen::schedule::LibraryCall;

/// One device with one queue. Work runs in the order of the calls that queue it.
///
/// Any method may be called on any thread, and on several at once. Memory and programs may be
/// dropped while queued work uses them, so free them only after that work, as GPU APIs do.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a driver",
    note = "implement `pjrt_kernel_backend::Driver` for it"
)]
pub trait Driver: Sized + Send + Sync + 'static {
    /// An allocation on the device.
    type Memory: Send + Sync + 'static;
    /// A kernel that has been built.
    type Program: Send + Sync + 'static;
    /// A point in the queue.
    type Fence: Send + Sync + 'static;

    /// The platform's name, in lower case.
    const PLATFORM: &'static str;
    /// The language of the sources that [`build`](Self::build) gets.
    const DIALECT: Dialect;

    /// Opens every device. If there is none, say why in an error.
    fn open(options: &CreateOptions) -> Result<Vec<Self>>;

    /// The model of the device. Called once.
    fn name(&self) -> String;

    /// What the device has, and its limits. Called once.
    fn target(&self) -> Target;

    /// So many bytes, which are a multiple of four, with any contents. Give RESOURCE_EXHAUSTED if
    /// there is no room: memory is cached, and the cache is then emptied.
    fn allocate(&self, bytes: usize) -> Result<Self::Memory>;

    /// Queues a write of `from`, which is not empty and is only lent for the call, to the start of
    /// `to`. The rest of the last word may be overwritten.
    fn upload(&self, from: &[u8], to: &Self::Memory) -> Result<()>;

    /// Waits for the queued work, and fills `to`, which is not empty, from the start of `from`.
    fn download(&self, from: &Self::Memory, to: HostDestination) -> Result<()>;

    /// Queues a copy of the first `bytes`, which are a multiple of four.
    fn copy(&self, from: &Self::Memory, to: &Self::Memory, bytes: usize) -> Result<()>;

    /// Compiles `source`, which is the text of `kernel`. The result is cached by its source, so
    /// take from `kernel` only its group size and the count and access of its bindings.
    fn build(&self, kernel: &Kernel, source: &str) -> Result<Self::Program>;

    /// Queues a run of `program` on the grid of `kernel`. Each of the kernel's bindings names one
    /// of `arguments`.
    fn launch(
        &self,
        program: &Self::Program,
        kernel: &Kernel,
        arguments: &[&Self::Memory],
    ) -> Result<()>;

    /// Starts any work that is held back for a batch, and marks the end of all that is queued.
    fn fence(&self) -> Result<Self::Fence>;

    /// Blocks until the work before `fence` has ended.
    fn wait(&self, fence: &Self::Fence) -> Result<()>;

    /// The bytes that may be allocated in all, if that is known. Called once.
    fn memory_limit(&self) -> Option<usize> {
        None
    }

    /// The version of the driver, for the key of a host's compilation cache. Called once.
    fn version(&self) -> Option<String> {
        None
    }

    /// A handle through which the driver can later declare the device lost. Called once.
    fn health(&self) -> Option<Health> {
        None
    }

    /// Whether the vendor's library runs this op, through [`call`](Self::call). Only ops without
    /// regions are offered, custom calls among them, and the answer must not change.
    fn claims(&self, module: &Module, operation: &Operation) -> bool {
        let _ = (module, operation);
        false
    }

    /// Queues an op that was [claimed](Self::claims). The arrays are in row-major order.
    fn call(
        &self,
        call: &LibraryCall,
        inputs: &[&Self::Memory],
        outputs: &[&Self::Memory],
    ) -> Result<()> {
        let _ = (inputs, outputs);
        Err(Error::internal(format_args!(
            "{} claims {}, but has no `call`",
            Self::PLATFORM,
            call.op.name()
        )))
    }
}
