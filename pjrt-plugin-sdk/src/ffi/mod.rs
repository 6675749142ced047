//! Native functions that a host registers for custom calls, as `jax.ffi.register_ffi_target` does.
//!
//! `pjrt-cpu-backend` and the host fallback run them on the CPU with no help. A backend uses this
//! module only to run one on its own stream: it finds the [`Handler`] when it compiles, makes a
//! [`Call`] of each op, and calls [`Call::run_on_stream`] at each launch.

#![allow(unsafe_code)]

mod api;
mod attributes;
mod call;
mod handler;
mod invocation;
mod outcome;
mod types;

pub use call::Call;
pub use handler::Handler;
pub(crate) use handler::register_stage;
pub(crate) use invocation::Stage;
pub(crate) use types::register_type;
