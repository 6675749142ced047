//! Reads, checks, transforms and writes StableHLO programs without MLIR.

mod element_type;

pub use element_type::{ElementKind, ElementType};
