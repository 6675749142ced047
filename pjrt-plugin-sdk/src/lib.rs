//! Write a PJRT plugin, through which JAX and PyTorch/XLA reach an accelerator, in safe Rust.
//!
//! Implement [`Client`] and the types that it names, and call [`export_plugin!`]:
//!
//! | Trait | Required methods |
//! |---|---|
//! | [`Client`] | `create`, `devices`, `upload`, `compile` |
//! | [`Device`] | `kind` |
//! | [`Buffer`] | `download` |
//! | [`Executable`] | `launch` |
//! | [`Event`] | `on_ready`, or use [`Completion`] |
//!
//! The SDK supplies the rest: the C API in all its versions, validation, the life of buffers and
//! events, reading StableHLO, turning a sharded program into a per-device one, and the means for
//! devices to exchange data. `docs/reliability.md` lists what it guarantees. [`parts`] has what most
//! drivers need beside the traits, and [`issue`] is how the SDK, or a wrapper, calls a backend.

#![deny(unsafe_code)]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("pjrt-plugin-sdk supports only 64-bit little-endian targets");

mod cluster;
mod collective;
mod completion;
mod create_options;
mod description;
mod device_memory;
mod diagnostics;
mod dump;
mod error;
mod export;
pub mod ffi;
mod health;
mod host_memory;
mod in_flight_limit;
pub mod issue;
mod launch;
mod macros;
mod memory_stats;
mod named_values;
mod panics;
pub mod parts;
mod pending;
mod placement;
mod program;
mod release;
mod runtime;
mod stored_values;
mod sync;
mod topology;
mod traits;
mod work_queue;
mod workers;
mod xla_data;

pub use bytes::Bytes;
pub use cluster::Cluster;
pub use collective::{Group, Inbox, NoTransport, Transport};
pub use completion::{Completion, Promise};
pub use create_options::CreateOptions;
pub use description::Description;
pub use device_memory::DeviceMemory;
pub use dump::Dump;
pub use error::{Code, Error, Result};
pub use health::Health;
pub use host_memory::{HostArray, HostDestination, Staged};
pub use in_flight_limit::InFlightLimit;
pub use launch::{Argument, HostChannels, Launch, LaunchContext, Peer};
pub use memory_stats::MemoryStats;
pub use named_values::{NamedValues, Value};
pub use pending::Pending;
/// The C declarations, for a plugin that [changes the table](export_plugin#changing-the-table).
pub use pjrt_abi as abi;
pub use placement::{MemoryKind, Placement};
pub use program::{CompileOptions, DeviceProgram, Format, Program};
use release::Release;
/// The programs that a backend compiles.
pub use stablehlo_ir as ir;
pub use stablehlo_ir::{ElementType, TensorType};
pub use topology::{DeviceDescription, Topology};
/// Spans made with this appear in the host's profiler, and events in `PJRT_SDK_LOG`.
pub use tracing;
pub use traits::{Buffer, Client, Device, Event, Executable};
pub use work_queue::WorkQueue;

#[doc(hidden)]
pub mod __private {
    pub use crate::export::{Export, Exported, get_api};
}
