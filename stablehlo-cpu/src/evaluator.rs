//! The entry point: prepares a module once, and runs it any number of times.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use stablehlo_ir::{Module, Type};

use crate::environment::Environment;
use crate::error::Result;
use crate::plan::{self, Routine};
use crate::value::{Value, check_types};

/// How an [`Evaluator`] runs a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) flush_subnormals: bool,
    pub(crate) drop_partial_windows: bool,
    pub(crate) external_targets: BTreeSet<String>,
    entry: Option<String>,
}

impl Options {
    /// Whether elementwise arithmetic and reductions take subnormal numbers as zero, as XLA's CPU
    /// backend does. By default they are kept, as IEEE 754 says.
    #[must_use]
    pub fn flush_subnormals(mut self, flush: bool) -> Self {
        self.flush_subnormals = flush;
        self
    }

    /// Whether `scatter` skips all of a window that is partly out of bounds, as XLA does and as
    /// JAX's gradients assume. By default the part inside is applied, as the specification says.
    #[must_use]
    pub fn drop_partial_windows(mut self, drop: bool) -> Self {
        self.drop_partial_windows = drop;
        self
    }

    /// Leaves a custom-call target to [`Environment::custom_call`], even if it is built in.
    #[must_use]
    pub fn custom_call_target(mut self, name: impl Into<String>) -> Self {
        self.external_targets.insert(name.into());
        self
    }

    /// Runs this function instead of [`Module::main`].
    #[must_use]
    pub fn entry(mut self, function: impl Into<String>) -> Self {
        self.entry = Some(function.into());
        self
    }
}

/// Runs a program one op at a time, as the specification describes it.
///
/// The module should come from [`stablehlo_ir::load`], which expands CHLO and the `dynamic_*` ops,
/// and be the program of one device: partition a sharded one first. Several threads may run it
/// at once, and clones share everything.
#[derive(Clone)]
pub struct Evaluator {
    routine: Arc<Routine>,
    parameter_types: Arc<[Type]>,
}

impl Evaluator {
    /// Checks a module and prepares it. Whatever cannot be run is refused here, with the name and
    /// source location of the op.
    pub fn new(module: &Module, options: &Options) -> Result<Self> {
        stablehlo_ir::verify(module)?;
        let entry = match &options.entry {
            Some(name) => module.function(name)?,
            None => module.main()?,
        };
        let parameter_types = module.types(module[module[entry].body()].params());
        parameter_types.iter().try_for_each(Type::check_supported)?;
        Ok(Self {
            routine: plan::function(module, entry, options)?,
            parameter_types: parameter_types.into(),
        })
    }

    /// Runs the program on the calling thread.
    ///
    /// An argument whose memory nothing else shares may be updated in place and become a result.
    pub fn run(&self, arguments: Vec<Value>, environment: &dyn Environment) -> Result<Vec<Value>> {
        check_types("argument", &arguments, &self.parameter_types)?;
        self.routine.run(arguments, environment)
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator")
            .field("parameters", &self.parameter_types)
            .finish_non_exhaustive()
    }
}
