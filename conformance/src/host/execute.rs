//! Running a loaded executable.

use std::ptr::null_mut;

use pjrt_abi::*;

use super::api::Api;
use super::buffer::Buffer;
use super::callbacks::Callbacks;
use super::device::Device;
use super::error::{Error, Result};
use super::event::Event;
use super::loaded::Loaded;
use super::reading::non_null;

const SLOT: &str = "PJRT_LoadedExecutable_Execute";

/// The choices that a host has when it executes.
#[derive(Default)]
pub struct Launch<'a> {
    /// Runs on this device alone.
    pub device: Option<Device<'a>>,
    pub launch_id: i32,
    /// Arguments that must not be donated.
    pub keep: &'a [i64],
    pub without_events: bool,
    /// Host callbacks, for a program on one device.
    pub callbacks: Option<&'static Callbacks>,
    pub context: Option<&'a ExecuteContext>,
}

/// The outputs and the completion event of each device.
pub struct Launched<'c> {
    pub outputs: Vec<Vec<Buffer<'c>>>,
    pub events: Vec<Event>,
}

impl<'c> Launched<'c> {
    /// Waits for every device.
    pub fn finish(self) -> Result<Vec<Vec<Buffer<'c>>>> {
        let outcomes: Vec<_> = self.events.iter().map(Event::wait).collect();
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(self.outputs)
    }

    /// The one output of a program on one device, perhaps not yet ready, and its event.
    pub fn single(mut self) -> Result<(Buffer<'c>, Event)> {
        match (self.outputs.pop().map(<[_; 1]>::try_from), self.events.pop()) {
            (Some(Ok([output])), Some(event)) => Ok((output, event)),
            _ => Err(Error::Broken("a program with one result does not have one output".into())),
        }
    }
}

impl<'c> Loaded<'c> {
    /// Starts a program that has one result on one device.
    pub fn start(&self, arguments: &[&Buffer]) -> Result<(Buffer<'c>, Event)> {
        self.launch(&[arguments.to_vec()], &Launch::default())?.single()
    }

    /// Runs a program that has one result on one device.
    pub fn run(&self, arguments: &[&Buffer]) -> Result<Buffer<'c>> {
        let (output, done) = self.start(arguments)?;
        done.wait()?;
        Ok(output)
    }

    /// Starts the program with one list of arguments for each device.
    pub fn launch(&self, arguments: &[Vec<&Buffer>], launch: &Launch) -> Result<Launched<'c>> {
        /// Room for a plugin that writes more outputs than it announced.
        const SPARE: usize = 16;
        let (client, api) = (self.client, self.client.api);
        let count = *self.output_count.get_or_try_init(|| self.executable()?.output_count())?;
        let width = arguments.first().map_or(0, Vec::len);
        assert!(arguments.iter().all(|list| list.len() == width), "ragged argument lists");

        let handles = |list: &Vec<&Buffer>| list.iter().map(|buffer| buffer.raw).collect();
        let inputs: Vec<Vec<_>> = arguments.iter().map(handles).collect();
        let input_lists: Vec<_> = inputs.iter().map(|list| list.as_ptr()).collect();
        let mut outputs = vec![vec![null_mut(); count + SPARE]; arguments.len()];
        let output_lists: Vec<_> = outputs.iter_mut().map(|list| list.as_mut_ptr()).collect();
        let mut events = vec![null_mut(); arguments.len() + SPARE];

        let (mut sends, mut receives) = launch.callbacks.map(Callbacks::infos).unwrap_or_default();
        let mut send_lists = vec![sends.as_mut_ptr(); arguments.len()];
        let mut receive_lists = vec![receives.as_mut_ptr(); arguments.len()];
        let options = PJRT_ExecuteOptions {
            launch_id: launch.launch_id,
            non_donatable_input_indices: launch.keep.as_ptr(),
            num_non_donatable_input_indices: launch.keep.len(),
            send_callbacks: send_lists.as_mut_ptr(),
            num_send_ops: sends.len(),
            recv_callbacks: receive_lists.as_mut_ptr(),
            num_recv_ops: receives.len(),
            context: launch.context.map_or(null_mut(), |context| context.raw),
            ..Versioned::new()
        };
        api.nested("PJRT_ExecuteOptions", options, |options| {
            call!(
                api,
                PJRT_LoadedExecutable_Execute {
                    executable: self.raw,
                    options: options,
                    argument_lists: input_lists.as_ptr(),
                    num_devices: arguments.len(),
                    num_args: width,
                    output_lists: output_lists.as_ptr(),
                    device_complete_events: if launch.without_events {
                        null_mut()
                    } else {
                        events.as_mut_ptr()
                    },
                    execute_device: launch.device.map_or(null_mut(), |device| device.raw),
                }
            )
        })?;

        if outputs.iter().any(|list| list[count..].iter().any(|raw| !raw.is_null())) {
            let message =
                format!("{SLOT} wrote more than the {count} outputs of PJRT_Executable_NumOutputs");
            return Err(Error::Broken(message));
        }
        let own = |raw: &_| {
            Ok(Buffer { client, raw: non_null(&format!("{SLOT}, for an output,"), *raw)? })
        };
        let outputs = outputs.iter().map(|list| list[..count].iter().map(own).collect());
        let events = events.iter().take(if launch.without_events { 0 } else { arguments.len() });
        Ok(Launched {
            outputs: outputs.collect::<Result<_>>()?,
            events: events.map(|&raw| Event::new(api, SLOT, raw)).collect::<Result<_>>()?,
        })
    }
}

/// An execute context, destroyed when dropped.
pub struct ExecuteContext {
    api: &'static Api,
    raw: *mut PJRT_ExecuteContext,
}

impl Api {
    pub fn execute_context(&'static self) -> Result<ExecuteContext> {
        let raw = call_for_handle!(self, PJRT_ExecuteContext_Create {} => context)?;
        Ok(ExecuteContext { api: self, raw })
    }
}

impl Drop for ExecuteContext {
    fn drop(&mut self) {
        _ = call!(self.api, PJRT_ExecuteContext_Destroy { context: self.raw });
    }
}
