//! Descriptions of devices.

use std::marker::PhantomData;

use pjrt_abi::*;

use super::api::Api;
use super::error::Result;
use super::values::{self, NamedValues};

/// What is known of a device without touching it. A client or a topology owns it.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub(super) api: &'static Api,
    pub(super) raw: *mut PJRT_DeviceDescription,
    pub(super) owner: PhantomData<&'a ()>,
}

impl Description<'_> {
    pub fn id(self) -> Result<i32> {
        Ok(call!(self.api, PJRT_DeviceDescription_Id { device_description: self.raw } => id)?.id)
    }

    pub fn process_index(self) -> Result<i32> {
        let args = call!(self.api, PJRT_DeviceDescription_ProcessIndex {
            device_description: self.raw,
        }
            => process_index)?;
        Ok(args.process_index)
    }

    pub fn attributes(self) -> Result<NamedValues> {
        let args = call!(self.api, PJRT_DeviceDescription_Attributes {
            device_description: self.raw,
        }
            => num_attributes)?;
        // SAFETY: the attributes live as long as the description.
        unsafe { values::read(args.attributes, args.num_attributes) }
    }

    pub fn kind(self) -> Result<String> {
        call_for_text!(self.api, PJRT_DeviceDescription_Kind { device_description: self.raw }
            => device_kind, device_kind_size)
    }

    pub fn debug_string(self) -> Result<String> {
        call_for_text!(self.api, PJRT_DeviceDescription_DebugString { device_description: self.raw }
            => debug_string, debug_string_size)
    }

    pub fn short_string(self) -> Result<String> {
        call_for_text!(self.api, PJRT_DeviceDescription_ToString { device_description: self.raw }
            => to_string, to_string_size)
    }
}
