//! Compiles StableHLO for a device that has only a driver and a kernel language.
//!
//! [`compile`] turns the program of one device into a [`Schedule`]: launches of
//! [kernels](kernel::Kernel), control flow, collectives and calls of a vendor's library. A
//! [`Dialect`](render::Dialect) turns each kernel into source text. The crate knows no driver, and
//! nothing of PJRT; `pjrt-kernel-backend` runs a schedule.
//!
//! ```
//! use stablehlo_codegen::{Options, Target, compile, render};
//!
//! let module = stablehlo_ir::load(
//!     b"func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
//!         %0 = stablehlo.multiply %x, %x : tensor<8xf32>
//!         %1 = stablehlo.tanh %0 : tensor<8xf32>
//!         return %1 : tensor<8xf32>
//!       }",
//! )?;
//! let schedule = compile(&module, &Options::new(&Target::default()))?;
//! assert_eq!(schedule.kernels.len(), 1);
//! assert!(render::WGSL.render(&schedule.kernels[0]).contains("@compute"));
//! # Ok::<(), stablehlo_ir::Error>(())
//! ```

#![forbid(unsafe_code)]

mod classify;
mod compile;
mod emit;
mod fuse;
pub mod kernel;
pub mod render;
mod scalar;
pub mod schedule;
mod support;
mod target;

pub use compile::{Options, compile};
pub use schedule::Schedule;
/// The steps that go from module to module.
pub use stablehlo_passes as passes;
pub use support::supports;
pub use target::{Target, Tuning};
