//! Runs on the host's CPU what a PJRT backend cannot run.
//!
//! [`HostProgram`] runs a whole per-device program on [`HostBuffer`]s, with the collectives and
//! host callbacks of its launch, and with the vendor's [`CustomCalls`].

#![forbid(unsafe_code)]

mod custom_calls;
mod host_buffer;
mod host_program;

pub use custom_calls::{CustomCall, CustomCalls};
pub use host_buffer::HostBuffer;
pub use host_program::HostProgram;

use pjrt_plugin_sdk::{Code, Error};
use stablehlo_cpu::ErrorKind;

fn from_cpu(error: stablehlo_cpu::Error) -> Error {
    let code = match error.kind() {
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::Unimplemented => Code::Unimplemented,
        ErrorKind::OutOfMemory => Code::ResourceExhausted,
        _ => Code::Internal,
    };
    match error.into_environment_error() {
        Ok(cause) => cause.downcast().map_or_else(Error::internal, |ours| *ours),
        Err(error) => Error::new(code, error),
    }
}
