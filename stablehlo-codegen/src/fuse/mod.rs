//! Decides which values go to memory, and so which ops share a kernel.
//!
//! [`producers`] goes backwards, and computes a value inside its readers where that is no more
//! work. [`consumers`] then goes forwards, and moves a group into an earlier one of its size.

mod consumers;
mod cost;
mod group;
mod producers;

pub(crate) use consumers::fuse;
pub(crate) use group::{Group, Region, Unit};
