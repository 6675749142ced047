//! What an executable may say about itself.

use stablehlo_ir::Sharding;

use crate::NamedValues;

/// The argument of [`Executable::describe`](crate::Executable::describe). What is left empty comes
/// from the program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Description {
    /// The name in profiles and errors.
    pub name: Option<String>,
    /// A string that is equal only for executables that behave alike, in every process.
    pub fingerprint: Option<String>,
    /// How each parameter is split, for a backend that partitions for itself. Set it together
    /// with `result_shardings`; the SDK's partitioner then need not run.
    pub parameter_shardings: Option<Vec<Sharding>>,
    /// How each result is split.
    pub result_shardings: Option<Vec<Sharding>>,
    /// The bytes of machine code.
    pub code_size: Option<u64>,
    /// The bytes of device memory that a launch needs beside its arguments and results.
    pub scratch_size: Option<u64>,
    /// Estimates such as `flops`, added to the SDK's or replacing them.
    pub costs: NamedValues,
}
