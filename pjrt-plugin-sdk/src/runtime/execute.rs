//! Checks a host's request to execute, and turns it into one job for each device.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::buffer::{BufferState, Gone};
use super::contents::{Contents, ContentsList, Reservation};
use super::device::LocalDevice;
use super::exchange::Roster;
use super::job::{Input, Inputs, Job};
use super::loaded::{Loaded, Target};
use crate::error::require;
use crate::launch::INLINE_ARGUMENTS;
use crate::{Completion, Group, HostChannels, LaunchContext, NamedValues, Result};

pub(crate) struct Execution<'a> {
    /// Set if the host launches this device alone.
    pub(crate) device: Option<&'a Arc<LocalDevice>>,
    /// Parameters that are not to be donated, whatever the program says.
    pub(crate) undonated: &'a [i64],
    pub(crate) options: Option<Arc<NamedValues>>,
}

/// What one device is given.
pub(crate) struct Row<'a> {
    pub(crate) arguments: SmallVec<[&'a BufferState; INLINE_ARGUMENTS]>,
    pub(crate) host: HostChannels,
}

/// The results on one device.
pub(crate) struct Outputs {
    pub(crate) buffers: SmallVec<[BufferState; 1]>,
    pub(crate) done: Completion,
}

impl Loaded {
    /// Checks the size of the rows, before they are read from the host.
    pub(crate) fn check_counts(
        &self,
        device: Option<&Arc<LocalDevice>>,
        rows: usize,
        arguments: usize,
    ) -> Result<()> {
        let (name, devices) = (&self.compiled.name, self.targets_for(device)?.len());
        require!(
            rows == devices,
            "{name} runs on {devices} devices here, but was given arguments for {rows}"
        );
        let expected = self.compiled.interface.parameters.len();
        require!(
            rows == 0 || arguments == expected,
            "{name} takes {expected} arguments, but was given {arguments}"
        );
        Ok(())
    }

    /// An error means that nothing was started or donated. What goes wrong after that fails the
    /// outputs, since it may as well happen after this has returned.
    pub(crate) fn execute(
        &self,
        rows: &[Row],
        execution: Execution,
    ) -> Result<SmallVec<[Outputs; 1]>> {
        let Execution { device, undonated, options } = execution;
        let kernel = self.kernel()?;
        let targets = self.targets_for(device)?;

        let mut jobs = SmallVec::<[Job; 1]>::new();
        for (row, target) in rows.iter().zip(targets) {
            let context = LaunchContext {
                device: target.device.index,
                position: target.position,
                replica_count: self.compiled.program.replica_count(),
                partition_count: self.compiled.program.partition_count(),
                group: Group::none(),
                host: row.host.clone(),
                options: options.clone(),
            };
            jobs.push(Job {
                inputs: self.check_arguments(&row.arguments, target, undonated)?,
                context,
                kernel: kernel.clone(),
                compiled: self.compiled.clone(),
                stream_ordered: self.runtime.plugin.stream_ordered,
                device: target.device.clone(),
            });
        }
        if self.roster.is_some() {
            jobs.iter().try_for_each(|job| job.device.lane().map(drop))?;
        }
        donate(rows, &jobs)?;

        Ok(match &self.roster {
            Some(roster) => self.start_together(jobs, roster),
            None => jobs.into_iter().map(|job| self.start_alone(job)).collect(),
        })
    }

    fn check_arguments(
        &self,
        arguments: &[&BufferState],
        target: &Target,
        undonated: &[i64],
    ) -> Result<Inputs> {
        let (name, parameters) = (&self.compiled.name, &self.compiled.interface.parameters);
        let mut inputs = Inputs::with_capacity(parameters.len());
        for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            let contents = check_argument(argument, &parameter.ty, &target.device)
                .map_err(|error| error.context(format_args!("argument {index} of {name}")))?;
            inputs.push(Input { contents, donated: parameter.donated });
        }
        for index in undonated.iter().filter_map(|&index| usize::try_from(index).ok()) {
            if let Some(input) = inputs.get_mut(index) {
                input.donated = false;
            }
        }
        Ok(inputs)
    }

    /// Starts a job that meets no other: here if its inputs allow, and otherwise once they do.
    fn start_alone(&self, job: Job) -> Outputs {
        let (device, gate) = (job.device.clone(), job.gate());
        if let Some(outcome) = gate.outcome() {
            let issued = job.run(outcome);
            let done = issued.done.clone();
            let contents = Contents::of(issued, &device, self.compiled.interface.footprints());
            return self.outputs(&device, contents, done);
        }
        let (reservation, outputs) = self.reserve(&device);
        gate.then(move |outcome| reservation.fulfil(job.run(outcome)));
        outputs
    }

    /// Starts jobs with collectives, each on its device's lane.
    ///
    /// None starts before the inputs of all are there. Otherwise one could occupy its device while
    /// another's input still needs that device.
    fn start_together(
        &self,
        jobs: SmallVec<[Job; 1]>,
        roster: &Arc<Roster>,
    ) -> SmallVec<[Outputs; 1]> {
        let gate = Completion::all(jobs.iter().map(Job::gate));
        let ids: Vec<usize> = jobs.iter().map(|job| job.device.id).collect();

        let _one_order_on_all_lanes = self.runtime.launch_order.lock();
        let seats = self.runtime.exchange.seat(roster, &ids);
        let started = jobs.into_iter().zip(seats).map(|(mut job, seat)| {
            job.context.group = Group::new(seat);
            let (device, gate) = (job.device.clone(), job.device.unless_lost(gate.clone()));
            let (reservation, outputs) = self.reserve(&device);
            let lane = device.lane().expect("it was started before anything was donated");
            lane.detach(move || reservation.fulfil(job.run(gate.wait())));
            outputs
        });
        started.collect()
    }

    fn reserve(&self, device: &Arc<LocalDevice>) -> (Reservation, Outputs) {
        let footprints = self.compiled.interface.footprints();
        let (reservation, contents, done) = Reservation::new(device, footprints);
        (reservation, self.outputs(device, contents, done))
    }

    fn outputs(
        &self,
        device: &Arc<LocalDevice>,
        contents: ContentsList,
        done: Completion,
    ) -> Outputs {
        let results = self.compiled.interface.results.iter().zip(contents);
        let buffers = results.map(|(result, contents)| {
            BufferState::new(result.ty.clone(), device, result.memory, contents)
        });
        Outputs { buffers: buffers.collect(), done }
    }
}

fn check_argument(
    argument: &BufferState,
    expected: &super::ValueType,
    device: &Arc<LocalDevice>,
) -> Result<Arc<Contents>> {
    require!(expected.accepts(&argument.ty), "expected a {expected}, but got a {}", argument.ty);
    let (given, expected) = (argument.device.id, device.id);
    require!(given == expected, "the buffer is on device {given}, not on device {expected}");
    require!(Arc::ptr_eq(&argument.device, device), "the buffer belongs to another client");
    argument.contents()
}

/// Takes the donated arguments from the host, unless one of them is also passed elsewhere.
fn donate(rows: &[Row], jobs: &[Job]) -> Result<()> {
    if !jobs.iter().any(|job| job.inputs.iter().any(|input| input.donated)) {
        return Ok(());
    }
    for job in jobs.iter().filter(|job| job.inputs.len() > 1) {
        let mut last_use = HashMap::with_capacity(job.inputs.len());
        for (index, input) in job.inputs.iter().enumerate() {
            if let Some(earlier) = last_use.insert(Arc::as_ptr(&input.contents), index) {
                require!(
                    !input.donated && !job.inputs[earlier].donated,
                    "arguments {earlier} and {index} are one buffer, which cannot be donated and \
                     also passed again in the same call"
                );
            }
        }
    }
    for (row, job) in rows.iter().zip(jobs) {
        let donated = row.arguments.iter().zip(&job.inputs).filter(|(_, input)| input.donated);
        donated.for_each(|(buffer, _)| buffer.give_up(Gone::Donated));
    }
    Ok(())
}
