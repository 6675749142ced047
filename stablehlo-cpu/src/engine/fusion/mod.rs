//! Elementwise nodes that are computed together, a tile at a time.
//!
//! Each instruction runs one vector loop over a tile. Tiles are small enough for all that is
//! between the inputs and the outputs to stay in the cache.

mod batches;
mod calls;
mod compile;
mod compiled;
mod hot;
mod instruction;
mod program;
mod registers;
mod run;
mod tile;
mod tiling;

pub(super) use self::batches::{BATCH_BYTES, BatchedPut};
pub(super) use self::compile::{UNCACHED_BYTES, compile, fused_inputs, is_member};
pub(super) use self::compiled::Fusion;
