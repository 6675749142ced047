//! Writes rare ops in terms of common ones.
//!
//! What is left is elementwise ops, ops that move data, `reduce`, `reduce_window`, `dot_general`,
//! `convolution`, `scatter`, `sort`, control flow, and collectives that only move bytes.

mod arrays;
mod batch_norm;
mod collectives;
mod custom_calls;
mod fourier;
mod linear_algebra;
mod pass;
mod random;
mod rules;
mod windows;
mod writer;

pub use pass::{can_decompose, decompose, decompose_functions, decomposed_alone};
pub use rules::DecomposeOptions;
