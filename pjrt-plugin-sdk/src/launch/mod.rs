//! One run of a program on one device.

mod assignment;
mod context;
mod host_channels;
mod request;

pub(crate) use assignment::Assignment;
pub use assignment::Peer;
pub use context::LaunchContext;
pub(crate) use context::UserData;
pub use host_channels::HostChannels;
pub(crate) use host_channels::{HostCallbacks, SendSizes, is_in_host_callback};
pub use request::{Argument, Launch};
pub(crate) use request::{INLINE_ARGUMENTS, Results};
