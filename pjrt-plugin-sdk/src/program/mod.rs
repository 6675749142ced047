//! What a host asks to have compiled.

mod options;
mod per_device;
mod views;

pub use options::CompileOptions;
pub use per_device::DeviceProgram;
pub use views::{Format, Program};
