//! The one layer that issues work to a backend.
//!
//! It keeps the rules that [`Client`](crate::Client) and its traits promise to a vendor:
//!
//! - Whatever running work uses stays alive until that work has ended.
//! - Work starts once its inputs are ready, or once they exist if the device orders it itself.
//! - A donated buffer is handed over only if nothing else can use it.
//! - A lost device fails its unfinished and later work.
//! - The work in flight stays within the device's [`InFlightLimit`](crate::InFlightLimit).
//! - A panic becomes an error.
//!
//! The SDK's runtime calls backends through it. So should a wrapper around another backend, and a
//! test can drive a backend with it and no host:
//!
//! ```
//! use std::sync::Arc;
//!
//! use pjrt_plugin_sdk::issue::{DeviceExecutable, Input, Issuer, Job};
//! use pjrt_plugin_sdk::*;
//!
//! /// Runs a program from one array to another of the same type.
//! fn run<C: Client>(program: &Program, argument: HostArray) -> Result<Bytes> {
//!     let options = CreateOptions::default();
//!     let client = Arc::new(C::create(&options)?);
//!     let device = &Issuer::for_each_device(&client, &options)?[0];
//!     let executable = DeviceExecutable::compile(&client, program, None)?;
//!     executable.load(device.index())?;
//!
//!     let result = (argument.tensor_type().clone(), MemoryKind::Device);
//!     let input = Input::donated(device.upload(argument, MemoryKind::Device)?);
//!     let job = Job::new(device, &executable, LaunchContext::alone(0), [input], [result])?;
//!     job.start().results()[0].read()
//! }
//! ```

mod array;
mod executable;
mod in_flight;
mod issuer;
mod job;
mod reservation;
mod transfer;
mod usage;

pub use array::DeviceArray;
pub(crate) use array::{Contents, Progress};
pub use executable::DeviceExecutable;
pub use issuer::Issuer;
pub(crate) use job::Deferred;
pub use job::{Input, Job, Launched};
pub(crate) use reservation::Placeholder;
