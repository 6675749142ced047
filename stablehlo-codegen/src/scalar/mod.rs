//! Elementwise ops on every element type, in words and floats.
//!
//! An element travels as the bits that it has in memory, so moving one is the same for all types.
//! An op unpacks its operands, computes and packs its result, and the builder folds what cancels.

mod complex;
mod convert;
mod element;
mod exponential;
mod float;
mod integer;
mod narrow_float;
mod ops;
mod trigonometry;
mod wide;

pub(crate) use convert::convert;
pub(crate) use element::Element;
pub(crate) use ops::{apply, binary, cost, has_loop, is_exact_on};
pub(crate) use wide::Wide;
