//! The C API: struct sizes, handles, panics and errors. With the calls into MPI and the
//! guards over lent memory, this is all of the SDK's `unsafe`.
//!
//! A slot's `unsafe` rests on one contract, called "the host's contract" below: each pointer in the
//! arguments is null, or is what PJRT says it is, for as long as PJRT says. Handles are ones that
//! this plugin made and that have not been destroyed. Every `unsafe fn` that takes a slot's
//! arguments requires just that.

#![allow(unsafe_code)]

mod array;
mod attributes;
mod buffer;
mod buffer_creation;
mod buffer_reading;
mod client;
mod compile;
mod device;
mod error;
mod event;
mod executable;
mod execute;
mod extensions;
mod guard;
mod handle;
mod host_callbacks;
mod host_store;
mod layout;
mod loaded_executable;
mod memory;
mod named_values;
mod plugin;
mod raw;
mod table;
mod topology;
mod transfer_manager;
mod versioned;

pub use plugin::{Export, Exported};
pub use table::get_api;
