//! The inner loops of `stablehlo-cpu`, which is the crate to depend on: this API may change.
//!
//! All but [`Compound::call`] is safe. Arrays are passed as bytes, aligned for their elements, and a
//! wrong length panics. No result depends on the number of threads.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod compound;
mod contraction;
#[cfg(feature = "cranelift")]
pub mod cranelift;
mod elementwise;
#[allow(unsafe_code)]
mod float_mode;
mod fold;
#[allow(unsafe_code)]
mod heap;
mod interleave;
mod layout;
#[allow(unsafe_code)]
mod machine_code;
#[allow(unsafe_code)]
mod os;
mod scratch;
mod short_runs;
#[allow(unsafe_code)]
mod simd;
mod sort;
mod threads;
mod transfer;
#[allow(unsafe_code)]
mod unchecked;
mod windows;

pub use compound::{Compound, Cursor, Shape, Source};
pub use contraction::{Arithmetic, Contraction, Index, Role};
pub use elementwise::{
    Formula, Function, Kind, Map, Operand, Operation, Primitive, Rounding, Term, counter,
    elementwise, find_nans,
};
pub use float_mode::FloatMode;
pub use fold::{Combiner, Fold, SEQUENTIAL_ROW};
pub use heap::Block;
pub use interleave::{MAX_INTERLEAVED, interleave, interleaved_starts};
pub use layout::{Axis, Layout, fill};
pub use machine_code::MachineCode;
pub use scratch::with_scratch;
pub use simd::{has_fma, vectorised};
pub use sort::Ranking;
pub use threads::Threads;
pub use transfer::Transfer;
pub use windows::Windows;
