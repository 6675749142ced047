//! One run of a piece on both sides, and the verdict on it.

use pjrt_plugin_sdk::{Error, LaunchContext, Result};

use super::{compare, numbers, reproducer};
use crate::compiled::DevicePiece;
use crate::settings::{CheckSettings, TOLERANCE_VARIABLE};
use crate::{HostBuffer, HostProgram, PartialClient};

/// Each pattern of signs moves the arguments both ways. One alone could leave a sum unchanged.
const SIGN_PATTERNS: u64 = 2;

pub(crate) struct Trial<'a> {
    oracle: &'a HostProgram,
    context: &'a LaunchContext,
    arguments: Vec<HostBuffer>,
    expected: Vec<HostBuffer>,
    actual: Vec<HostBuffer>,
}

impl<'a> Trial<'a> {
    /// Runs the host's side.
    pub(crate) fn new(
        oracle: &'a HostProgram,
        context: &'a LaunchContext,
        arguments: Vec<HostBuffer>,
        actual: Vec<HostBuffer>,
    ) -> Result<Self> {
        let expected = oracle.run(arguments.clone(), context)?;
        Ok(Self { oracle, context, arguments, expected, actual })
    }

    /// Fails if the sides differ by more than rounding explains. `check_op_by_op` fails with the
    /// first op that does so alone.
    pub(crate) fn judge<C: PartialClient>(
        &self,
        piece: &DevicePiece<C>,
        settings: &CheckSettings,
        check_op_by_op: impl FnOnce(&[HostBuffer]) -> Result<()>,
    ) -> Result<()> {
        let difference = |nearby: &[Vec<HostBuffer>]| {
            self.actual.iter().zip(&self.expected).enumerate().find_map(
                |(result, (actual, expected))| {
                    let nearby: Vec<_> = nearby.iter().map(|results| &results[result]).collect();
                    let found =
                        compare::first_difference(actual, expected, &nearby, settings.tolerance)?;
                    Some(format!("result {result}, {found}"))
                },
            )
        };
        if difference(&[]).is_none() {
            return Ok(());
        }
        let (culprit, nearby) = match &piece.sites[..] {
            // Any other op rounds once, and a step such as `floor` must be right at its very edge.
            [op] if !op.sums_floats => (op.to_string(), Vec::new()),
            [op] => (op.to_string(), self.nearby_results(settings)?),
            ops => {
                check_op_by_op(&self.arguments)?;
                let culprit = format!(
                    "a piece of {} ops, from {} on. Each is right alone, so either they are \
                     combined wrongly or rounding adds up (see {TOLERANCE_VARIABLE})",
                    ops.len(),
                    ops[0]
                );
                (culprit, self.nearby_results(settings)?)
            }
        };
        let Some(difference) = difference(&nearby) else { return Ok(()) };
        let saved = reproducer::save(
            &settings.reproducers,
            &piece.program,
            &self.arguments,
            &self.expected,
        );
        let saved = match saved {
            Ok(path) => format!("reproducer: {}", path.display()),
            Err(error) => format!("no reproducer was saved: {}", error.message()),
        };
        Err(Error::internal(format_args!(
            "{} differs from the host in {culprit}\n  {difference}\n  {saved}",
            C::PLATFORM
        )))
    }

    /// The host's results for arguments that are off by the tolerance. They show where a sum
    /// cancels or a step magnifies rounding, which the size of a result does not.
    fn nearby_results(&self, settings: &CheckSettings) -> Result<Vec<Vec<HostBuffer>>> {
        // A loop might never end on other arguments.
        if self.oracle.estimated_time().is_none() {
            return Ok(Vec::new());
        }
        let runs = (0..SIGN_PATTERNS).flat_map(|pattern| [(pattern, 1.0), (pattern, -1.0)]);
        let runs = runs.map(|(pattern, direction)| {
            let arguments = self.arguments.iter().zip(0..).map(|(array, index)| {
                numbers::perturbed(array, (pattern, index), direction, settings.tolerance)
            });
            self.oracle.run(arguments.collect::<Result<Vec<_>>>()?, self.context)
        });
        runs.collect()
    }
}
