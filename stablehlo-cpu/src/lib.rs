//! Runs StableHLO programs on the CPU: quickly with an [`Engine`], or op by op as the
//! specification says with an [`Evaluator`].
//!
//! ```
//! use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor};
//! use stablehlo_ir::{BinaryOp, ElementType, Module, TensorType};
//!
//! let mut module = Module::new();
//! let vector = TensorType::new(ElementType::F32, [3]);
//! module.build_function("main", [vector.into()], |builder, x| {
//!     Ok(vec![builder.binary(BinaryOp::Multiply, x[0], x[0])?])
//! })?;
//!
//! let engine = Engine::new(&module, &Options::default())?;
//! let x = Tensor::from_slice(ElementType::F32, &[3], &[1f32, 2.0, 3.0])?;
//! let squares = engine.run(vec![x.into()], &LoneDevice)?.remove(0).into_tensor()?;
//! assert_eq!(squares.as_slice(), Some(&[1f32, 4.0, 9.0][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Two default features are slow to build. `faer` adds the `Eig`, `Eigh` and `Svd` custom calls, and `cranelift`
//! compiles hot loops over a few scalars.

#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("tensors are little-endian, and are read in place");

mod engine;
mod environment;
mod error;
mod evaluator;
mod ops;
mod options;
mod plan;
mod scalar;
mod simplify;
mod slots;
mod storage;
mod strided;
mod tensor;
mod value;

pub use engine::{Engine, Footprint, HotCode};
pub use environment::{Environment, ExternalCall, LoneDevice};
pub use error::{BoxError, Error, ErrorKind, Result};
pub use evaluator::Evaluator;
pub use options::Options;
pub use simplify::simplify;
pub use tensor::Tensor;
pub use value::Value;
