//! An independent PJRT host that loads any plugin and checks it.
//!
//! The product is the `pjrt-conformance` command. The hidden modules are public for this
//! workspace's tests, and may change in any release.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod array;
mod case;
mod check;
mod checks;
mod cli;
mod commands;
mod context;
mod corpus;
mod describe;
mod execution;
mod failure;
#[doc(hidden)]
#[allow(unsafe_code, reason = "it calls the plugin")]
pub mod host;
mod level;
mod locate;
mod outcome;
mod program;
mod report;
mod runner;
mod suite;

pub use commands::main;
