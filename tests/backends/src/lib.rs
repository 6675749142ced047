//! Small backends of different kinds, through which the SDK is tested.
//!
//! - [`Synchronous`] does all its work within each call.
//! - [`StreamOrdered`] has fences of its own, and memory that the host cannot address.
//! - [`Observed`] wraps either, reports what it sees to a [`Probe`], and plants faults.
//! - [`Unreliable`] provides every method, and fails in any.
//! - [`Idle`] does nothing, for benchmarks.

#![forbid(unsafe_code)]

mod custom_calls;
mod driver;
mod idle;
mod observed;
mod partial;
mod probe;
mod stream_ordered;
mod synchronous;
mod unreliable;

pub use idle::Idle;
pub use observed::Observed;
use pjrt_plugin_sdk::{CreateOptions, NamedValues, Result};
pub use probe::{Fault, Probe};
pub use stream_ordered::StreamOrdered;
pub use synchronous::Synchronous;
pub use unreliable::Unreliable;

fn device_count(options: &CreateOptions) -> Result<usize> {
    Ok(options.setting("devices", "TEST_DEVICES", NamedValues::int)?.unwrap_or(4) as usize)
}
