//! A program after partitioning.

use stablehlo_ir::{Module, PartitionOptions, Partitioned, Sharding, Version, bytecode};

use super::CompileOptions;
use crate::Result;

/// What each device runs. It is the same on all of them; they differ in `partition_id`,
/// `replica_id` and their arguments.
#[derive(Debug)]
pub struct DeviceProgram(Partitioned);

impl DeviceProgram {
    pub(super) fn new(global: &Module, options: &CompileOptions) -> Result<Self> {
        let _span = tracing::debug_span!("partition").entered();
        stablehlo_ir::check_supported(global)?;
        let options = PartitionOptions::new(options.replicas, options.partitions)
            .open_params(options.open_parameters.clone())
            .open_results(options.open_results.clone());
        Ok(Self(stablehlo_ir::partition(global, &options)?))
    }

    /// Plain, verified StableHLO at per-device shapes, with no sharding annotation.
    pub fn module(&self) -> &Module {
        self.0.module()
    }

    /// The module as a portable artifact of `version`, for a backend with its own MLIR compiler.
    pub fn to_bytecode(&self, version: Version) -> Result<Vec<u8>> {
        Ok(bytecode::write(self.module(), version)?)
    }

    /// How each parameter of the whole program is split.
    pub fn parameter_shardings(&self) -> &[Sharding] {
        self.0.param_shardings()
    }

    /// How each result of the whole program is split.
    pub fn result_shardings(&self) -> &[Sharding] {
        self.0.result_shardings()
    }
}
