use std::ops::RangeInclusive;

use stablehlo_ir::{TensorType, Version};

use crate::{
    Buffer, Cluster, CreateOptions, Device, DeviceMemory, Error, Event, Executable, HostArray,
    Inbox, NamedValues, Pending, Placement, Program, Result, Topology, Transport, host_memory,
};

/// A backend: the devices of one process, and the means to make buffers and executables for them.
///
/// # Threads and lifetimes
///
/// Any method may be called on any thread, and on several at once. None is ever called from
/// within [`Promise::complete`](crate::Promise::complete). The client is dropped after the last of
/// its buffers, executables and events, when no work is left, perhaps on an SDK thread. Some hosts
/// exit without dropping it.
///
/// A panic in any method becomes an INTERNAL error, and the client stays in use.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a PJRT backend",
    note = "implement `pjrt_plugin_sdk::Client` for it"
)]
pub trait Client: Sized + Send + Sync + 'static {
    /// One accelerator.
    type Device: Device;
    /// An array in one device's memory.
    type Buffer: Buffer<Self::Event>;
    /// A compiled program.
    type Executable: Executable<Self>;
    /// The end of some work: [`Completion`](crate::Completion), or the hardware's own fence.
    type Event: Event;

    /// The platform's name, in lower case. Hosts treat `cpu`, `cuda`, `rocm` and `tpu` specially.
    const PLATFORM: &'static str;

    /// Whether the device orders work itself, given the events that it must follow.
    ///
    /// By default [`Executable::launch`] is called once its arguments are ready. With this set it
    /// is called as soon as they exist, and must order the work after
    /// [`Launch::dependencies`](crate::Launch::dependencies). The SDK still waits for what it or
    /// the host has yet to do, and before a download or a copy.
    const STREAM_ORDERED: bool = false;

    /// Whether device memory is ordinary memory of this process.
    ///
    /// If so, a host may ask for a buffer over memory of its own. The SDK then calls
    /// [`upload`](Self::upload), and fails the request unless [`Buffer::host_view`] shows that the
    /// buffer kept the memory.
    const SHARES_HOST_MEMORY: bool = false;

    /// The StableHLO versions that hosts are told they may send. Narrow it only if the backend
    /// reads [`Program::bytes`] itself. Current JAX needs 1.24.0 for `random.normal`.
    const STABLEHLO_VERSIONS: RangeInclusive<Version> = Version::MINIMUM..=Version::CURRENT;

    /// Opens the hardware. A host may create several clients.
    fn create(options: &CreateOptions) -> Result<Self>;

    /// The devices of this process, the same on every call. Elsewhere an index names one.
    fn devices(&self) -> &[Self::Device];

    /// Makes a buffer with the contents of `from`. It may return before they have arrived.
    fn upload(&self, from: HostArray, to: Placement) -> Result<Pending<Self::Buffer, Self::Event>>;

    /// Compiles `program`, for no device in particular: this process may own none of those that it
    /// will run on. It may block, but must not wait for another process.
    fn compile(&self, program: &Program) -> Result<Self::Executable>;

    /// Makes a buffer whose contents do not matter. The default uploads zeros.
    fn allocate(
        &self,
        ty: &TensorType,
        to: Placement,
    ) -> Result<Pending<Self::Buffer, Self::Event>> {
        self.upload(HostArray::new(ty.clone(), host_memory::zeroed(ty.byte_size())?)?, to)
    }

    /// Copies a buffer, which is ready and outlives the returned event, to another memory.
    ///
    /// On UNIMPLEMENTED, which is the default, the SDK downloads the buffer and uploads it again.
    fn copy(
        &self,
        from: &Self::Buffer,
        to: Placement,
    ) -> Result<Pending<Self::Buffer, Self::Event>> {
        let _ = (from, to);
        Err(Error::unimplemented("the backend has no copy of its own"))
    }

    /// Makes a buffer over device memory that another library owns, as DLPack does. The buffer
    /// keeps `memory` for as long as it uses the address. The default refuses.
    fn view(
        &self,
        memory: DeviceMemory,
        at: Placement,
    ) -> Result<Pending<Self::Buffer, Self::Event>> {
        let _ = (memory, at);
        let platform = Self::PLATFORM;
        Err(Error::unimplemented(format_args!("{platform} cannot use memory that it does not own")))
    }

    /// Restores what [`Executable::serialize`] or [`compile_ahead`](Self::compile_ahead) gave for
    /// `program`. The SDK has checked that the bytes are whole and that this version of the plugin
    /// wrote them; for any other version it compiles again, as the default does.
    fn deserialize(&self, program: &Program, artifact: &[u8]) -> Result<Self::Executable> {
        let _ = artifact;
        self.compile(program)
    }

    /// Links this process to the others of a job, for a backend with a network of its own. Every
    /// process calls it once, after all have been created.
    ///
    /// With `None`, the default, the SDK uses MPI.
    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>> {
        let _ = (cluster, inbox);
        Ok(None)
    }

    /// The version of the driver or firmware. It joins the plugin's own version in the key of a
    /// host's compilation cache, so name all that compiled code depends on. Called once.
    fn driver_version(&self) -> Option<String> {
        None
    }

    /// Attributes of the plugin, beside the SDK's. Called once, before any client exists.
    fn attributes() -> NamedValues {
        NamedValues::new()
    }

    /// Describes the machine that a user names to compile for, with no hardware at hand.
    ///
    /// The default reads the name as a count of devices, such as `8` or `2x4`.
    fn topology(name: &str, options: &NamedValues) -> Result<Topology> {
        let _ = options;
        Topology::from_device_count(name, Self::PLATFORM)
    }

    /// Compiles for `topology` with no client, to bytes for [`deserialize`](Self::deserialize).
    ///
    /// With `None`, the default, the SDK keeps the program and compiles it when it is loaded.
    fn compile_ahead(program: &Program, topology: &Topology) -> Result<Option<Vec<u8>>> {
        let _ = (program, topology);
        Ok(None)
    }
}
