//! Sizes past which a program is refused, all well above real use.
//!
//! Constants are bounded only by memory, and a tensor's bytes by what an `isize` can count.

use crate::error::{Error, Result};

/// The ops of a program, returns included. To be partitioned, it must also have no more than this
/// with its calls inlined.
pub const MAX_OPS: usize = 1 << 22;

/// The parameters and results of all regions and ops together.
pub const MAX_VALUES: usize = 1 << 24;

/// The dimensions of a tensor.
pub const MAX_RANK: usize = 256;

/// The nesting of regions, types or attributes.
pub const MAX_NESTING: usize = 100;

/// The nesting of calls and regions together, so that a backend can recurse on them.
pub const MAX_CALL_DEPTH: usize = 256;

/// The devices of a program, a mesh or a sharding.
pub const MAX_DEVICES: usize = 1 << 20;

/// Refuses a tensor of more than [`MAX_RANK`] dimensions.
pub fn check_rank(rank: usize) -> Result<()> {
    if rank > MAX_RANK {
        return Err(Error::unsupported(format!(
            "a tensor has {rank} dimensions, but the limit is {MAX_RANK}"
        )));
    }
    Ok(())
}

/// Counts what a reader meets, ahead of making it.
#[derive(Default)]
pub(crate) struct Tally {
    ops: usize,
    values: usize,
}

impl Tally {
    pub(crate) fn add_ops(&mut self, count: usize) -> Result<()> {
        add(&mut self.ops, count, MAX_OPS, "ops")
    }

    pub(crate) fn add_values(&mut self, count: usize) -> Result<()> {
        add(&mut self.values, count, MAX_VALUES, "values")
    }
}

fn add(total: &mut usize, count: usize, limit: usize, what: &str) -> Result<()> {
    *total = total.saturating_add(count);
    if *total > limit {
        return Err(Error::unsupported(format!("the program has more than {limit} {what}")));
    }
    Ok(())
}
