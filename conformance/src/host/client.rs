//! Clients.

use pjrt_abi::*;

use super::api::Api;
use super::error::Result;
use super::guarded::HostMemory;
use super::reading::non_null;
use super::values::{self, Value};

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
            || strings.map(|(start, size)| unsafe { super::reading::list("", start, size) }.ok());
        let before = read();
        work();
        Ok(read() == before)
    }

    pub fn process_index(&self) -> Result<i32> {
        Ok(call!(self.api, PJRT_Client_ProcessIndex { client: self.raw } => process_index)?
            .process_index)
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
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = call!(self.api, PJRT_Client_Destroy { client: self.raw });
    }
}
