//! Reads, checks, transforms and writes StableHLO programs without MLIR.

#![forbid(unsafe_code)]

mod attribute;
mod builder;
pub mod bytecode;
mod chlo;
mod difference;
mod display;
mod dynamic;
mod element_type;
mod error;
mod infer;
mod literal;
mod load;
mod location;
mod module;
mod narrow_float;
pub mod op;
mod partition;
mod rewrite;
pub mod sdy;
mod sharding;
mod signature;
pub mod text;
mod types;
mod verify;
mod version;

pub use attribute::{Attribute, Attributes};
pub use builder::Builder;
pub use element_type::{ElementKind, ElementType};
pub use error::{Error, ErrorKind, Result};
pub use literal::{Literal, NativeElement};
pub use load::{legalize, load, read};
pub use location::Location;
pub use module::{
    Definition, Function, FunctionId, MAX_NESTING, Module, OpId, Operation, Region, RegionId, Value,
};
pub use narrow_float::NarrowFloat;
pub use op::{BinaryOp, Op, UnaryOp};
pub use partition::{PartitionOptions, Partitioned, partition};
pub use sharding::{Sharding, Tiling};
pub use signature::{Port, Signature};
pub use types::{FunctionType, QuantizedType, ShapedType, TensorType, Type};
pub use verify::{check_supported, verify};
pub use version::Version;
