//! What a vendor implements.

mod buffer;
mod client;
mod device;
mod event;
mod executable;

pub use buffer::Buffer;
pub use client::Client;
pub use device::Device;
pub use event::Event;
pub use executable::Executable;
