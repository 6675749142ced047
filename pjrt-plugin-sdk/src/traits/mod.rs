//! What a vendor implements.

mod buffer;
mod client;
mod device;
mod event;

pub use buffer::Buffer;
pub use client::{Client, Executable};
pub use device::Device;
pub use event::Event;
