//! The devices of a client, and their memories.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

use pjrt_abi::*;

use super::client::Client;
use super::description::Description;
use super::error::{Error, Result, Status};
use super::reading::{non_null, read_prefix, required};
use super::values::{self, NamedValues};

/// A device, owned by its client.
#[derive(Clone, Copy)]
pub struct Device<'c> {
    pub(super) client: &'c Client,
    pub(super) raw: *mut PJRT_Device,
}

/// A memory space, owned by its client.
#[derive(Clone, Copy)]
pub struct Memory<'c> {
    pub(super) client: &'c Client,
    pub(super) raw: *mut PJRT_Memory,
}

thread_safe!(Device<'_>, Memory<'_>);

/// Hosts tell these objects apart by address.
macro_rules! compared_by_address {
    ($($wrapper:ident),+) => {$(
        impl PartialEq for $wrapper<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }

        impl fmt::Debug for $wrapper<'_> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}({:p})", stringify!($wrapper), self.raw)
            }
        }
    )+};
}
compared_by_address!(Device, Memory);

/// The allocator statistics that can be checked against each other.
pub struct MemoryStats {
    pub in_use: i64,
    pub peak: Option<i64>,
    pub limit: Option<i64>,
}

impl Client {
    /// All devices, those of other processes included.
    pub fn all_devices(&self) -> Result<Vec<Device<'_>>> {
        self.wrap_devices(call_for_list!(self.api, PJRT_Client_Devices { client: self.raw }
            => devices, num_devices)?)
    }

    /// The devices that this client can use.
    pub fn devices(&self) -> Result<Vec<Device<'_>>> {
        self.wrap_devices(
            call_for_list!(self.api, PJRT_Client_AddressableDevices { client: self.raw }
            => addressable_devices, num_addressable_devices)?,
        )
    }

    pub fn first_device(&self) -> Result<Device<'_>> {
        let first = self.devices()?.into_iter().next();
        first.ok_or_else(|| Error::Broken("the client has no addressable device".into()))
    }

    pub fn lookup_device(&self, id: i32) -> Result<Device<'_>> {
        let raw = call_for_handle!(self.api, PJRT_Client_LookupDevice { client: self.raw, id: id }
            => device)?;
        Ok(Device { client: self, raw })
    }

    pub fn lookup_addressable_device(&self, hardware_id: i32) -> Result<Device<'_>> {
        let raw = call_for_handle!(self.api, PJRT_Client_LookupAddressableDevice {
            client: self.raw,
            local_hardware_id: hardware_id,
        } => addressable_device)?;
        Ok(Device { client: self, raw })
    }

    pub fn memories(&self) -> Result<Vec<Memory<'_>>> {
        self.wrap_memories(
            call_for_list!(self.api, PJRT_Client_AddressableMemories { client: self.raw }
            => addressable_memories, num_addressable_memories)?,
        )
    }

    pub(super) fn wrap_devices(&self, list: Vec<*mut PJRT_Device>) -> Result<Vec<Device<'_>>> {
        let wrap = |raw| Ok(Device { client: self, raw: non_null("a list of devices", raw)? });
        list.into_iter().map(wrap).collect()
    }

    fn wrap_memories(&self, list: Vec<*mut PJRT_Memory>) -> Result<Vec<Memory<'_>>> {
        let wrap = |raw| Ok(Memory { client: self, raw: non_null("a list of memories", raw)? });
        list.into_iter().map(wrap).collect()
    }
}

impl<'c> Device<'c> {
    pub fn client(self) -> &'c Client {
        self.client
    }

    pub fn description(self) -> Result<Description<'c>> {
        let api = self.client.api;
        let raw = call_for_handle!(api, PJRT_Device_GetDescription { device: self.raw }
            => device_description)?;
        Ok(Description { api, raw, owner: PhantomData })
    }

    pub fn id(self) -> Result<i32> {
        self.description()?.id()
    }

    pub fn is_addressable(self) -> Result<bool> {
        let args = call!(self.client.api, PJRT_Device_IsAddressable { device: self.raw }
            => is_addressable)?;
        Ok(args.is_addressable.into())
    }

    pub fn hardware_id(self) -> Result<i32> {
        let args = call!(self.client.api, PJRT_Device_LocalHardwareId { device: self.raw }
            => local_hardware_id)?;
        Ok(args.local_hardware_id)
    }

    pub fn memories(self) -> Result<Vec<Memory<'c>>> {
        let list = call_for_list!(self.client.api, PJRT_Device_AddressableMemories {
            device: self.raw,
        }
            => memories, num_memories)?;
        self.client.wrap_memories(list)
    }

    pub fn default_memory(self) -> Result<Memory<'c>> {
        let raw = call_for_handle!(self.client.api, PJRT_Device_DefaultMemory { device: self.raw }
            => memory)?;
        Ok(Memory { client: self.client, raw })
    }

    pub fn attributes(self) -> Result<NamedValues> {
        let api = self.client.api;
        let args = call!(api, PJRT_Device_GetAttributes { device: self.raw }
            => num_attributes, attributes_deleter)?;
        // SAFETY: the attributes live until the deleter is called.
        let attributes = unsafe { values::read(args.attributes, args.num_attributes) }?;
        let deleter = required("PJRT_Device_GetAttributes", "deleter", args.attributes_deleter)?;
        // SAFETY: this is the one call to the deleter, with its own object.
        let delete = || unsafe { deleter(args.device_attributes) };
        api.outside_table("the deleter of PJRT_Device_GetAttributes", delete)?;
        Ok(attributes)
    }

    pub fn memory_stats(self) -> Result<MemoryStats> {
        let stats =
            call!(self.client.api, PJRT_Device_MemoryStats { device: self.raw } => bytes_in_use)?;
        Ok(MemoryStats {
            in_use: stats.bytes_in_use,
            peak: bool::from(stats.peak_bytes_in_use_is_set).then_some(stats.peak_bytes_in_use),
            limit: bool::from(stats.bytes_limit_is_set).then_some(stats.bytes_limit),
        })
    }

    pub fn clear_memory_stats(self) -> Result<()> {
        call!(self.client.api, PJRT_Device_ClearMemoryStats { device: self.raw }).map(drop)
    }

    /// Tries to fail an unfinished execution, and says whether it did.
    pub fn poison(self, launch_id: i32, failure: &Status) -> Result<bool> {
        let (code, message, size) = Status::fields(Some(failure));
        let args = call!(self.client.api, PJRT_Device_PoisonExecution {
            device: self.raw,
            launch_id: launch_id,
            error_code: code,
            error_message: message,
            error_message_size: size,
        } => poisoned)?;
        Ok(args.poisoned.into())
    }

    /// Creates a tracking event and destroys it. A device that tracks nothing gives null.
    pub fn track(self, description: &str) -> Result<()> {
        let api = self.client.api;
        let created = call!(api, PJRT_Device_CreateAsyncTrackingEvent {
            device: self.raw,
            description: description.as_ptr().cast(),
            description_size: description.len(),
        } => event)?;
        call!(api, PJRT_AsyncTrackingEvent_Destroy { event: created.event }).map(drop)
    }
}

impl<'c> Memory<'c> {
    pub fn id(self) -> Result<i32> {
        Ok(call!(self.client.api, PJRT_Memory_Id { memory: self.raw } => id)?.id)
    }

    pub fn kind(self) -> Result<String> {
        call_for_text!(self.client.api, PJRT_Memory_Kind { memory: self.raw } => kind, kind_size)
    }

    pub fn kind_id(self) -> Result<i32> {
        Ok(call!(self.client.api, PJRT_Memory_Kind_Id { memory: self.raw } => kind_id)?.kind_id)
    }

    pub fn debug_string(self) -> Result<String> {
        call_for_text!(self.client.api, PJRT_Memory_DebugString { memory: self.raw }
            => debug_string, debug_string_size)
    }

    pub fn short_string(self) -> Result<String> {
        call_for_text!(self.client.api, PJRT_Memory_ToString { memory: self.raw }
            => to_string, to_string_size)
    }

    pub fn devices(self) -> Result<Vec<Device<'c>>> {
        let list = call_for_list!(self.client.api, PJRT_Memory_AddressableByDevices {
            memory: self.raw,
        }
            => devices, num_devices)?;
        self.client.wrap_devices(list)
    }

    /// Attaches a counter under `key`; the data's destructor adds one to it.
    pub fn set_user_data(self, key: &'static u8, counter: &'static AtomicUsize) -> Result<()> {
        unsafe extern "C" fn count(counter: *mut c_void) {
            // SAFETY: the data is the counter below, which lives for ever.
            unsafe { &*counter.cast::<AtomicUsize>() }.fetch_add(1, Ordering::SeqCst);
        }
        let set = required(Self::TABLE, "set_user_data", self.table()?.set_user_data)?;
        let (key, data) = (std::ptr::from_ref(key).cast(), counter.as_ptr().cast());
        // SAFETY: the function belongs to this live memory.
        self.client
            .api
            .outside_table(Self::TABLE, || unsafe { set(self.raw, key, data, Some(count)) })
    }

    /// The address of what is attached under `key`, or zero.
    pub fn user_data(self, key: &'static u8) -> Result<usize> {
        let get = required(Self::TABLE, "get_user_data", self.table()?.get_user_data)?;
        let key = std::ptr::from_ref(key).cast();
        // SAFETY: the function belongs to this live memory.
        self.client.api.outside_table(Self::TABLE, || unsafe { get(self.raw, key) }.addr())
    }

    const TABLE: &'static str = "the function table of PJRT_Memory";

    fn table(self) -> Result<PJRT_Memory_FunctionTable> {
        self.client.api.outside_table(Self::TABLE, || {
            // SAFETY: the caller has seen from the plugin's version that memories start with a
            // table, and a table starts with its size.
            unsafe {
                let table = required("PJRT_Memory", "function table", (*self.raw).vtable.as_ref())?;
                Ok(read_prefix(table))
            }
        })?
    }
}
