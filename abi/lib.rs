//! The C layouts of PJRT 0.120, the interface between a framework and an accelerator's plugin.
//!
//! This crate only declares. To write a plugin use `pjrt-plugin-sdk`.
//!
//! - Names are those of the C API. The slot `PJRT_X` of [`PJRT_Api`] takes a `PJRT_X_Args`.
//! - Structs grow at their end, and start with the size that their writer knows: see [`Versioned`].
//!   End a struct expression with `..Versioned::new()`, and it will go on compiling as they do.
//! - A C enum is an integer with constants, since the other side may send values that we lack.
//! - Strings are a pointer and a length, with no terminator.

#![allow(missing_docs, reason = "a field means what its C name says")]
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

mod api;
mod array;
mod boolean;
mod buffer;
mod buffer_creation;
mod client;
mod compile;
mod device;
mod distributed;
mod error;
mod event;
mod executable;
mod execute;
mod extensions;
mod host_callback;
mod key_value;
mod loaded_executable;
mod memory;
mod plugin;
mod program;
mod slots;
mod topology;
mod transfer_manager;
mod versioned;
pub mod xla_ffi;

pub use api::*;
pub use array::*;
pub use boolean::*;
pub use buffer::*;
pub use buffer_creation::*;
pub use client::*;
pub use compile::*;
pub use device::*;
pub use distributed::*;
pub use error::*;
pub use event::*;
pub use executable::*;
pub use execute::*;
pub use extensions::*;
pub use host_callback::*;
pub use key_value::*;
pub use loaded_executable::*;
pub use memory::*;
pub use plugin::*;
pub use program::*;
pub use topology::*;
pub use transfer_manager::*;
pub use versioned::Versioned;
