//! `stablehlo-cpu` in the terms of `pjrt-plugin-sdk`.
//!
//! A [`HostProgram`] runs a per-device program on [`HostBuffer`]s, with the collectives and host
//! callbacks of its launch, with the vendor's [`CustomCalls`], and with the host's
//! [native handlers](pjrt_plugin_sdk::ffi). The reference plugin runs whole
//! programs with it, and the host fallback the ops that a device lacks.

#![forbid(unsafe_code)]

mod custom_calls;
mod error;
mod handlers;
mod host_buffer;
mod host_program;
mod host_value;

pub use custom_calls::{CustomCall, CustomCalls};
pub use host_buffer::HostBuffer;
pub use host_program::{HostOptions, HostProgram};
pub use host_value::{HostValue, buffer_type};
