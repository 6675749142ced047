//! What a host asks to have compiled.

mod options;
mod partitioners;
mod per_device;
mod views;

pub use options::CompileOptions;
pub(crate) use partitioners::{Partitioners, TargetPartitioner};
pub use per_device::DeviceProgram;
pub use views::{Format, Program};
