//! Calls that no wrapper would make.

use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use pjrt_abi::*;

use super::activity::Step;
use super::api::Api;
use super::buffer::Buffer;
use super::call::ErrorObject;
use super::client::Client;
use super::error::{Error, Result};
use super::loaded::Loaded;
use super::reading::non_null;

impl Api {
    /// The slots that the header lets destroy a null handle, less `PJRT_`.
    pub const NULL_DESTROYS: [&'static str; 10] = [
        "Error_Destroy",
        "Event_Destroy",
        "Client_Destroy",
        "Buffer_Destroy",
        "Executable_Destroy",
        "LoadedExecutable_Destroy",
        "ExecuteContext_Destroy",
        "TopologyDescription_Destroy",
        "CopyToDeviceStream_Destroy",
        "AsyncHostToDeviceTransferManager_Destroy",
    ];

    /// Calls a slot with a struct of the right size, in which every field is zero.
    pub fn call_with_zeros(&self, slot: &str) -> Result<()> {
        macro_rules! dispatch {
            ($($name:ident: $args:ident,)*) => {
                match slot {
                    "PJRT_Error_Destroy" => call!(self, PJRT_Error_Destroy {}).map(drop),
                    "PJRT_Error_Message" => call!(self, PJRT_Error_Message {}).map(drop),
                    $(stringify!($name) => call!(self, $name {}).map(drop),)*
                    _ => panic!("there is no slot {slot}"),
                }
            };
        }
        for_each_fallible_slot!(dispatch)
    }

    /// Calls `PJRT_Client_Devices` with a null pointer for its whole struct.
    pub fn call_without_arguments(&self) -> Result<()> {
        self.list_devices(null_mut())
    }

    fn list_devices(&self, args: *mut PJRT_Client_Devices_Args) -> Result<()> {
        const SLOT: &str = "PJRT_Client_Devices";
        let slot = self.table.PJRT_Client_Devices.ok_or(Error::Missing(SLOT))?;
        // SAFETY: `args` is whole or null, and whether the plugin checks it is the question.
        let error = self.step(Step::Call(SLOT), || unsafe { slot(args) })?;
        // SAFETY: a returned error belongs to the caller.
        unsafe { self.take_error(SLOT, error) }
    }
}

impl<'c> Loaded<'c> {
    /// Runs a program of one argument and one result, with null for its options.
    pub fn run_without_options(&self, argument: &Buffer) -> Result<Buffer<'c>> {
        let (client, inputs, mut output) = (self.client, [argument.raw], null_mut());
        let (input_lists, output_lists) = ([inputs.as_ptr()], [&raw mut output]);
        call!(
            client.api,
            PJRT_LoadedExecutable_Execute {
                executable: self.raw,
                argument_lists: input_lists.as_ptr(),
                num_devices: 1,
                num_args: 1,
                output_lists: output_lists.as_ptr(),
            }
        )?;
        Ok(Buffer { client, raw: non_null("PJRT_LoadedExecutable_Execute", output)? })
    }
}

impl Client {
    /// Lists the devices with arguments that are whole, but claim a size of 0.
    pub fn call_with_size_zero(&self) -> Result<()> {
        let mut args =
            PJRT_Client_Devices_Args { struct_size: 0, client: self.raw, ..Versioned::new() };
        self.api.list_devices(&raw mut args)
    }

    /// Destroys the client, and only then a buffer of it.
    pub fn destroy_before(self, buffer: impl FnOnce(&Self) -> Result<Buffer>) -> Result<()> {
        let (api, raw) = (self.api, ManuallyDrop::new(buffer(&self)?).raw);
        self.destroy()?;
        call!(api, PJRT_Buffer_Destroy { buffer: raw }).map(drop)
    }

    /// An error object, from looking up a device that cannot exist.
    pub fn provoke_error(&self) -> Result<ErrorObject<'_>> {
        const SLOT: &str = "PJRT_Client_LookupDevice";
        let api = self.api;
        let args = PJRT_Client_LookupDevice_Args {
            client: self.raw,
            id: i32::MAX - 1,
            ..Versioned::new()
        };
        match api.call_raw(SLOT, api.table.PJRT_Client_LookupDevice, args, &[])?.1 {
            raw if raw.is_null() => Err(Error::Broken(format!("{SLOT} found device {}", args.id))),
            raw => Ok(ErrorObject { api, raw }),
        }
    }
}
