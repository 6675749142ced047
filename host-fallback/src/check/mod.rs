//! The checking mode: holds what the device computed against what the host does.

mod compare;
mod reproducer;

use std::sync::Arc;

use pjrt_plugin_sdk::{Error, LaunchContext, Result};

use crate::artifact::Artifacts;
use crate::compiled::{Backend, Compiled, DevicePiece};
use crate::datum::Datum;
use crate::link::Link;
use crate::plan::Grain;
use crate::run::Run;
use crate::settings::TOLERANCE_VARIABLE;
use crate::{HostBuffer, PartialClient};

/// One run of a piece on both sides.
pub(crate) struct Trial {
    pub(crate) arguments: Vec<HostBuffer>,
    pub(crate) expected: Vec<HostBuffer>,
    pub(crate) actual: Vec<HostBuffer>,
}

impl Trial {
    /// Fails if the sides differ, naming the first op that differs when it runs alone.
    pub(crate) fn judge<C: PartialClient>(
        &self,
        piece: &DevicePiece<C>,
        backend: &Arc<Backend<C>>,
        link: &Arc<Link<C>>,
        context: &LaunchContext,
    ) -> Result<()> {
        let Some(settings) = &backend.settings.check else { return Ok(()) };
        let mut pairs = self.actual.iter().zip(&self.expected).enumerate();
        let Some((result, difference)) = pairs.find_map(|(result, (actual, expected))| {
            Some((result, compare::first_difference(actual, expected, settings.tolerance)?))
        }) else {
            return Ok(());
        };

        let culprit = match &piece.sites[..] {
            [op] => op.to_string(),
            ops => {
                self.run_op_by_op(piece, backend, link, context)?;
                format!(
                    "a piece of {} ops, from {} on. Each is right alone, so either they are \
                     combined wrongly or rounding adds up (see {TOLERANCE_VARIABLE})",
                    ops.len(),
                    ops[0]
                )
            }
        };
        let saved = match reproducer::save(&settings.reproducers, &piece.program, self) {
            Ok(path) => format!("reproducer: {}", path.display()),
            Err(error) => format!("no reproducer was saved: {}", error.message()),
        };
        Err(Error::internal(format_args!(
            "{} differs from the host in {culprit}\n  result {result}, {difference}\n  {saved}",
            C::PLATFORM
        )))
    }

    /// Each op is then a piece, and is judged in its turn.
    fn run_op_by_op<C: PartialClient>(
        &self,
        piece: &DevicePiece<C>,
        backend: &Arc<Backend<C>>,
        link: &Arc<Link<C>>,
        context: &LaunchContext,
    ) -> Result<()> {
        let grain = Grain { device_ops: true, ..Grain::default() };
        let compiled = Compiled::new(backend, &piece.program, grain, &Artifacts::default())?;
        compiled.load(link.device)?;
        let arguments = self.arguments.iter().map(|array| Datum::on_host(array.0.clone(), None));
        let mut run = Run::new(&compiled, link, context);
        run.block(&compiled.main, arguments.collect())?;
        run.finish().wait()
    }
}
