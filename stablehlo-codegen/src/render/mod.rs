//! Kernels as source text.
//!
//! One writer serves every language that has C's statements. A [`Dialect`] is a table of the
//! places where they differ, so a new one is about as long as [`OPENCL_C`].

mod dialect;
mod opencl;
mod wgsl;
mod writer;

pub use dialect::{Dialect, ENTRY_POINT};
pub use opencl::OPENCL_C;
pub use wgsl::WGSL;
