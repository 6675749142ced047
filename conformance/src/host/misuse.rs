//! Calls that no wrapper would make.

use pjrt_abi::*;

use super::error::ErrorObject;
use super::{Api, Client, Error, Result};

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
}

impl Client {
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
