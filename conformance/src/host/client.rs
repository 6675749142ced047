//! Clients.

use pjrt_abi::*;

use super::call::non_null;
use super::{Api, Device, Error, HostMemory, Memory, Result, Value, values};

/// A client, destroyed when dropped.
pub struct Client {
    pub(super) api: &'static Api,
    pub(super) raw: *mut PJRT_Client,
}

thread_safe!(Client);

impl Client {
    pub fn create(api: &'static Api, options: &[(String, Value)]) -> Result<Self> {
        let options = values::write(options);
        let raw = call_for_handle!(api, PJRT_Client_Create {
            create_options: options.as_ptr(),
            num_options: options.len(),
        } => client)?;
        Ok(Self { api, raw })
    }

    /// Creates a client as single-process JAX and PyTorch/XLA do: with junk for its callbacks.
    pub fn create_with_junk_callbacks(
        api: &'static Api,
        options: &[(String, Value)],
    ) -> Result<Self> {
        let options = values::write(options);
        let mut args = PJRT_Client_Create_Args {
            create_options: options.as_ptr(),
            num_options: options.len(),
            ..Versioned::new()
        };
        // SAFETY: any address but zero is a valid function pointer until it is called.
        unsafe {
            (&raw mut args.kv_get_callback).cast::<usize>().write(0x1);
            (&raw mut args.kv_put_callback).cast::<usize>().write(0x4);
            (&raw mut args.kv_try_get_callback).cast::<usize>().write(0x6);
        }
        let args = api.call("PJRT_Client_Create", api.table.PJRT_Client_Create, args, &[])?;
        Ok(Self { api, raw: non_null("PJRT_Client_Create", args.client)? })
    }

    /// Destroys the client, with the outcome that dropping it would hide.
    pub fn destroy(self) -> Result<()> {
        let client = std::mem::ManuallyDrop::new(self);
        call!(client.api, PJRT_Client_Destroy { client: client.raw }).map(drop)
    }

    pub fn platform_name(&self) -> Result<String> {
        call_for_text!(self.api, PJRT_Client_PlatformName { client: self.raw }
            => platform_name, platform_name_size)
    }

    pub fn platform_version(&self) -> Result<String> {
        call_for_text!(self.api, PJRT_Client_PlatformVersion { client: self.raw }
            => platform_version, platform_version_size)
    }

    /// Whether the platform's name and version still read the same after `work`, as they must
    /// for the client's whole life.
    pub fn strings_survive(&self, work: impl FnOnce()) -> Result<bool> {
        let name = call!(self.api, PJRT_Client_PlatformName { client: self.raw })?;
        let version = call!(self.api, PJRT_Client_PlatformVersion { client: self.raw })?;
        let strings = [
            (name.platform_name, name.platform_name_size),
            (version.platform_version, version.platform_version_size),
        ];
        // SAFETY: the strings live as long as the client.
        let read =
            || strings.map(|(start, size)| unsafe { super::call::list("", start, size) }.ok());
        let before = read();
        work();
        Ok(read() == before)
    }

    pub fn process_index(&self) -> Result<i32> {
        Ok(call!(self.api, PJRT_Client_ProcessIndex { client: self.raw } => process_index)?
            .process_index)
    }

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

    /// Has the plugin fill an array of `capacity` ids, whose other entries stay at -1.
    pub fn default_assignment(
        &self,
        replicas: usize,
        partitions: usize,
        capacity: usize,
    ) -> Result<Vec<i32>> {
        let ids = HostMemory::holding(&vec![0xFF; capacity * size_of::<i32>()]);
        call!(
            self.api,
            PJRT_Client_DefaultDeviceAssignment {
                client: self.raw,
                num_replicas: replicas as i32,
                num_partitions: partitions as i32,
                default_assignment_size: capacity,
                default_assignment: ids.pointer().cast(),
            }
        )?;
        Ok(ids.read()?.as_chunks().0.iter().copied().map(i32::from_ne_bytes).collect())
    }

    /// Tells the client that its own process, the only one, is connected.
    pub fn update_process_info(&self) -> Result<()> {
        let mut info =
            PJRT_ProcessInfo { state: PJRT_ProcessState::kConnected, ..Versioned::new() };
        call!(
            self.api,
            PJRT_Client_UpdateGlobalProcessInfo {
                client: self.raw,
                process_infos: &raw mut info,
                num_process_infos: 1,
            }
        )
        .map(drop)
    }

    pub fn dma_map(&self, memory: &HostMemory) -> Result<()> {
        // Nothing guarantees that the memory is unmapped again.
        std::mem::forget(memory.clone());
        let data = memory.pointer().cast();
        call!(self.api, PJRT_Client_DmaMap { client: self.raw, data: data, size: memory.size() })
            .map(drop)
    }

    pub fn dma_unmap(&self, memory: &HostMemory) -> Result<()> {
        call!(self.api, PJRT_Client_DmaUnmap { client: self.raw, data: memory.pointer().cast() })
            .map(drop)
    }

    pub(super) fn wrap_devices(&self, list: Vec<*mut PJRT_Device>) -> Result<Vec<Device<'_>>> {
        let wrap = |raw| Ok(Device { client: self, raw: non_null("a list of devices", raw)? });
        list.into_iter().map(wrap).collect()
    }

    pub(super) fn wrap_memories(&self, list: Vec<*mut PJRT_Memory>) -> Result<Vec<Memory<'_>>> {
        let wrap = |raw| Ok(Memory { client: self, raw: non_null("a list of memories", raw)? });
        list.into_iter().map(wrap).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = call!(self.api, PJRT_Client_Destroy { client: self.raw });
    }
}
