//! Runs StableHLO programs on the CPU.
//!
//! ```
//! use stablehlo_cpu::{Evaluator, LoneDevice, Options, Tensor};
//! use stablehlo_ir::{BinaryOp, ElementType, Module, TensorType};
//!
//! let mut module = Module::new();
//! let vector = TensorType::new(ElementType::F32, [3]);
//! module.build_function("main", [vector.into()], |builder, x| {
//!     Ok(vec![builder.binary(BinaryOp::Multiply, x[0], x[0])?])
//! })?;
//!
//! let evaluator = Evaluator::new(&module, &Options::default())?;
//! let x = Tensor::from_slice(ElementType::F32, &[3], &[1f32, 2.0, 3.0])?;
//! let squares = evaluator.run(vec![x.into()], &LoneDevice)?.remove(0).into_tensor()?;
//! assert_eq!(squares.as_slice(), Some(&[1f32, 4.0, 9.0][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `faer` adds the `Eigh` custom call and speeds up large matrix products.

#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("tensors are little-endian, and are read in place");

mod environment;
mod error;
mod evaluator;
mod ops;
mod plan;
mod scalar;
mod storage;
mod strided;
mod tensor;
mod value;

pub use environment::{Environment, ExternalCall, LoneDevice};
pub use error::{BoxError, Error, ErrorKind, Result};
pub use evaluator::{Evaluator, Options};
pub use tensor::Tensor;
pub use value::Value;
