//! An independent PJRT host that loads any plugin and checks it.
//!
//! The product is the `pjrt-conformance` command. The hidden modules are public for this
//! workspace's tests, and may change in any release.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod array;
mod check;
mod checks;
mod cli;
mod commands;
mod context;
mod corpus;
mod describe;
#[doc(hidden)]
#[allow(unsafe_code, reason = "it calls the plugin")]
pub mod host;
mod locate;
mod program;
mod report;
mod runner;

pub use commands::main;
