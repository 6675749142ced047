//! Writes the kernels of a fused group.

mod elements;
mod grid;
mod group;
mod index;
mod launcher;
mod map;
mod memory;
mod operands;
mod product;
mod reduction;
mod sort;
mod tiling;
mod update;

pub(crate) use group::emit;
pub(crate) use launcher::Launcher;
pub(crate) use memory::Stored;
