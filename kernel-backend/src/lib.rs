//! Makes a whole PJRT backend from a driver and a kernel language.
//!
//! Implement [`Driver`], and export [`Plugin`] of it:
//!
//! ```text
//! pjrt_plugin_sdk::export_plugin!(pjrt_kernel_backend::Plugin<MyDriver>);
//! ```
//!
//! [`codegen`] compiles each program to kernels, and this crate queues them. It also caches memory
//! and kernels, reuses donated buffers, and carries collectives through the host.
//! `docs/compiler-kit.md` walks through a whole driver.

#![forbid(unsafe_code)]

mod array;
mod client;
mod device;
mod driver;
mod exchange;
mod executable;
mod queue;
mod run;

pub use array::KernelBuffer;
pub use client::KernelClient;
pub use device::KernelDevice;
pub use driver::Driver;
pub use executable::KernelExecutable;
pub use stablehlo_codegen as codegen;

/// The backend of the driver `D`, with host fallback for what its device cannot compute.
pub type Plugin<D> = pjrt_host_fallback::WithFallback<KernelClient<D>>;
