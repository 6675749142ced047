//! Runs on the host's CPU what a PJRT backend cannot run.
//!
//! A backend implements [`PartialClient`] to say which ops it takes, and exports
//! [`WithFallback`] around itself. Each program is then split into the largest pieces that the
//! backend can run, and the host runs the rest. These settings are for users of such a plugin:
//!
//! | Variable | Effect |
//! |---|---|
//! | `PJRT_FALLBACK_REPORT=FILE` | Lists what fell back and what that cost, most costly first. |
//! | `PJRT_FALLBACK_STRICT=1` | Makes any fallback an error. |
//! | `PJRT_FALLBACK_CHECK=1` | Repeats each piece on the host, and names the first op that differs. |
//!
//! `docs/host-fallback.md` has the details.
//!
//! The host's half can be used alone: [`HostProgram`] runs a whole per-device program on
//! [`HostBuffer`]s, with the collectives and host callbacks of its launch, and with the vendor's
//! [`CustomCalls`].

#![forbid(unsafe_code)]

mod artifact;
mod buffer;
mod check;
mod client;
mod compiled;
mod custom_calls;
mod datum;
mod executable;
mod host_buffer;
mod host_program;
mod link;
mod partial_client;
mod plan;
mod report;
mod run;
mod settings;
mod site;

pub use buffer::FallbackBuffer;
pub use client::WithFallback;
pub use custom_calls::{CustomCall, CustomCalls};
pub use executable::FallbackExecutable;
pub use host_buffer::HostBuffer;
pub use host_program::HostProgram;
pub use partial_client::{Candidate, PartialClient};

use pjrt_plugin_sdk::{Code, Error};
use stablehlo_cpu::ErrorKind;

fn from_cpu(error: stablehlo_cpu::Error) -> Error {
    let code = match error.kind() {
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::Unsupported => Code::Unimplemented,
        ErrorKind::OutOfMemory => Code::ResourceExhausted,
        _ => Code::Internal,
    };
    match error.into_environment_error() {
        Ok(cause) => cause.downcast().map_or_else(Error::internal, |ours| *ours),
        Err(error) => Error::new(code, error),
    }
}
