//! A backend that provides the methods of every trait, so that each can be made to fail. Those for
//! streams and for several processes fail in [`Observed`](crate::Observed).

use std::sync::LazyLock;

use pjrt_plugin_sdk::{
    Buffer, Client, CreateOptions, Description, Device, DeviceMemory, Event, Executable, Health,
    HostArray, HostDestination, InFlightLimit, Launch, MemoryKind, MemoryStats, NamedValues,
    Pending, Placement, Program, Promise, Result, TensorType, Topology,
};

use crate::Probe;

/// The client, and its device, buffers and executables. Every array is one `f32` zero.
pub struct Unreliable;

/// Whether it drops its promises.
pub struct Signal(bool);

impl Unreliable {
    /// One for the whole process, since some methods have no client.
    pub fn probe() -> &'static Probe {
        static PROBE: LazyLock<Probe> = LazyLock::new(Probe::default);
        &PROBE
    }
}

fn enter<T>(method: &str, answer: T) -> Result<T> {
    Unreliable::probe().enter(method).map(|_| answer)
}

fn answer<T>(method: &str, answer: T) -> T {
    Unreliable::probe().enter_infallible(method);
    answer
}

fn pending<T>(method: &str, value: T) -> Result<Pending<T, Signal>> {
    Ok(Pending::new(value, Signal(Unreliable::probe().enter(method)?)))
}

impl Event for Signal {
    fn on_ready(&self, promise: Promise) {
        if !answer("on_ready", self.0) {
            promise.complete(Ok(()));
        }
    }
}

impl Client for Unreliable {
    type Device = Self;
    type Buffer = Self;
    type Executable = Self;
    type Event = Signal;

    const PLATFORM: &str = "unreliable";

    fn create(_: &CreateOptions) -> Result<Self> {
        enter("create", Self)
    }

    fn devices(&self) -> &[Self] {
        answer("devices", &[Self, Self])
    }

    fn upload(&self, _: HostArray, _: Placement) -> Result<Pending<Self, Signal>> {
        pending("upload", Self)
    }

    fn compile(&self, _: &Program) -> Result<Self> {
        enter("compile", Self)
    }

    fn allocate(&self, _: &TensorType, _: Placement) -> Result<Pending<Self, Signal>> {
        pending("allocate", Self)
    }

    fn copy(&self, _: &Self, _: Placement) -> Result<Pending<Self, Signal>> {
        pending("copy", Self)
    }

    fn view(&self, _: DeviceMemory, _: Placement) -> Result<Pending<Self, Signal>> {
        pending("view", Self)
    }

    fn deserialize(&self, _: &Program, _: &[u8]) -> Result<Self> {
        enter("deserialize", Self)
    }

    fn driver_version(&self) -> Option<String> {
        answer("driver_version", None)
    }

    fn attributes() -> NamedValues {
        answer("plugin attributes", NamedValues::new())
    }

    fn topology(_: &str, _: &NamedValues) -> Result<Topology> {
        Topology::from_device_count(enter("topology", "1")?, Self::PLATFORM)
    }

    fn compile_ahead(_: &Program, _: &Topology) -> Result<Option<Vec<u8>>> {
        enter("compile_ahead", None)
    }

    fn describe_ahead(_: &Program, _: &Topology, _: Option<&[u8]>, _: &mut Description) {
        answer("describe_ahead", ());
    }

    fn clear_memory_stats(&self, _: usize) {
        answer("clear_memory_stats", ());
    }
}

impl Device for Unreliable {
    fn kind(&self) -> &str {
        answer("kind", "unreliable")
    }

    fn attributes(&self) -> NamedValues {
        answer("attributes", NamedValues::new())
    }

    fn memory_kinds(&self) -> &[MemoryKind] {
        answer("memory_kinds", &[MemoryKind::Device])
    }

    fn health(&self) -> Option<Health> {
        answer("health", None)
    }

    fn in_flight_limit(&self) -> InFlightLimit {
        answer("in_flight_limit", InFlightLimit::default())
    }

    fn memory_stats(&self, _: &mut MemoryStats) {
        answer("memory_stats", ());
    }
}

impl Buffer<Signal> for Unreliable {
    fn download(&self, mut to: HostDestination) -> Result<Signal> {
        to.write(&[0; 4])?;
        Self::probe().enter("download").map(Signal)
    }

    fn host_view(&self) -> Option<&[u8]> {
        answer("host_view", None)
    }

    fn address(&self) -> Option<usize> {
        answer("address", Some(64))
    }
}

impl Executable<Self> for Unreliable {
    fn launch(&self, _: &Self, _: &mut Launch<Self, Signal>) -> Result<Pending<Vec<Self>, Signal>> {
        pending("launch", vec![Self])
    }

    fn load(&self, _: &Self, _: usize) -> Result<()> {
        enter("load", ())
    }

    fn describe(&self, _: &mut Description) {
        answer("describe", ());
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        enter("serialize", Some(vec![1]))
    }
}
