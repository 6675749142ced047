//! The optimising engine, which gives the evaluator's answers quickly.
//!
//! Once its `rare_ops` are decomposed, `lower` turns a module into a `graph` of a few kinds of node, in which shape ops are only
//! strides. `schedule` groups elementwise nodes into `fusion`s and orders the rest, giving a
//! `routine`. Whatever has no node is left to the evaluator, an op at a time. Machine code is made
//! only for what turns out to be hot: for fusions, and in `native` for loops over a few scalars. Other
//! hot loops become `flat` lists of calls.

mod array;
mod context;
mod control;
mod flat;
mod footprint;
mod fusion;
mod graph;
mod lower;
mod mapper;
#[cfg(feature = "cranelift")]
mod native;
mod node_id;
mod origin;
mod packing;
mod planned;
mod rare_ops;
mod routine;
mod schedule;
mod tasks;
mod tiering;
mod views;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use stablehlo_cpu_kernels::{FloatMode, Threads};
use stablehlo_ir::{Module, Type};

use self::context::Context;
pub use self::routine::Footprint;
use self::routine::Routine;
pub use self::tiering::HotCode;
use self::tiering::Tiering;
use crate::environment::Environment;
use crate::error::Result;
use crate::options::Options;
use crate::value::{Value, check_types};

/// About what compiling takes.
const HOT_AFTER: Duration = Duration::from_micros(500);

/// Runs a program with fused vector loops, on several threads.
///
/// It takes what an [`Evaluator`](crate::Evaluator) takes. Integer results are the same. Floats
/// differ by the order of sums, and by up to 3 units in the last place in functions such as `exp`.
/// No result depends on the number of threads. Several threads may run it at once, and clones
/// share everything.
#[derive(Clone)]
pub struct Engine(Arc<Prepared>);

struct Prepared {
    routine: Routine,
    parameter_types: Vec<Type>,
    result_types: Vec<Type>,
    mode: FloatMode,
    threads: Threads,
    tiering: Tiering,
}

impl Engine {
    /// Checks a module and prepares it, in time proportional to its size. Whatever cannot be run
    /// is refused here, with the name and source location of the op.
    pub fn new(module: &Module, options: &Options) -> Result<Self> {
        let entry = options.checked_entry(module)?;
        let module = &*rare_ops::decomposed(module, options)?;
        let body = module[entry].body();
        let graph = lower::entry(module, body, options)?;
        Ok(Self(Arc::new(Prepared {
            routine: schedule::routine(&graph, module),
            parameter_types: module.types(module[body].params()),
            result_types: module.types(module[body].results()),
            mode: FloatMode::flushing(options.flush_subnormals),
            threads: options.thread_limit(),
            tiering: Tiering::new(options.hot_after.unwrap_or(HOT_AFTER)),
        })))
    }

    /// Runs the program on the calling thread, with help from a pool that the process shares.
    ///
    /// An argument whose memory nothing else shares may be updated in place and become a result.
    pub fn run(&self, arguments: Vec<Value>, environment: &dyn Environment) -> Result<Vec<Value>> {
        let Prepared { routine, parameter_types, result_types, mode, .. } = &*self.0;
        check_types("argument", &arguments, parameter_types)?;
        let mut values = Vec::with_capacity(arguments.len().max(4));
        arguments.into_iter().for_each(|argument| packing::unpack(argument, &mut values));
        let context = Context { environment, threads: self.0.threads, tiering: &self.0.tiering };
        mode.run(|| routine.run(&mut values, &mut Vec::new(), &context))?;
        Ok(packing::pack(result_types, &mut values.into_iter()))
    }

    /// How much of the program has become machine code in its runs so far; see
    /// [`Options::hot_after`]. None does where the system forbids new code.
    pub fn hot_code(&self) -> HotCode {
        self.0.tiering.hot_code()
    }

    /// Whether a run may wait for its [`Environment`].
    pub fn may_block(&self) -> bool {
        self.0.routine.may_block
    }

    /// What a run does with memory.
    pub fn footprint(&self) -> Footprint {
        self.0.routine.footprint
    }

    /// A rough guess at how long a run takes one thread. `None` if that depends on the values, or
    /// if the program uses its [`Environment`] and so may block.
    pub fn estimated_time(&self) -> Option<Duration> {
        let nanoseconds = self.0.routine.nanoseconds;
        (nanoseconds < usize::MAX).then(|| Duration::from_nanos(nanoseconds as u64))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("parameters", &self.0.parameter_types)
            .finish_non_exhaustive()
    }
}
