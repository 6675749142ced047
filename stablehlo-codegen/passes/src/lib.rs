//! Passes from a verified StableHLO module to an equal one that is easier to compile.
//!
//! Each can be used alone: by the compiler kit, by the CPU engine, by the host fallback before it
//! splits a program, or by a backend that has a library of kernels.

#![forbid(unsafe_code)]

mod decompose;
mod fold;
mod inline;
mod select;
mod simplify;

pub use decompose::{
    DecomposeOptions, can_decompose, decompose, decompose_functions, decomposed_alone,
};
pub use fold::Evaluate;
pub use inline::inline;
pub use select::Selector;
pub use simplify::{drop_barriers, simplify};
