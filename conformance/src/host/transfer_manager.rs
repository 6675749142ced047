//! Buffers that exist before their data arrives.

use pjrt_abi::*;

use super::buffer::Buffer;
use super::client::Client;
use super::device::{Device, Memory};
use super::error::{Result, Status};
use super::event::Event;
use super::guarded::HostMemory;
use super::values::{self, Value};
use crate::array::{Array, Shape};

/// A `PJRT_AsyncHostToDeviceTransferManager`, destroyed when dropped.
pub struct TransferManager<'c> {
    client: &'c Client,
    raw: *mut PJRT_AsyncHostToDeviceTransferManager,
}

impl<'c> Memory<'c> {
    pub fn transfer_manager(self, shapes: &[&Shape]) -> Result<TransferManager<'c>> {
        let client = self.client;
        let spec = |shape: &&Shape| PJRT_ShapeSpec {
            dims: shape.dims.as_ptr(),
            num_dims: shape.dims.len(),
            element_type: shape.element.pjrt(),
            ..Versioned::new()
        };
        let mut specs: Vec<_> = shapes.iter().map(spec).collect();
        let raw = call_for_handle!(client.api, PJRT_Client_CreateBuffersForAsyncHostToDevice {
            client: client.raw,
            shape_specs: specs.as_mut_ptr(),
            num_shape_specs: specs.len(),
            memory: self.raw,
        } => transfer_manager)?;
        Ok(TransferManager { client, raw })
    }
}

impl<'c> TransferManager<'c> {
    pub fn buffer_count(&self) -> Result<usize> {
        let args = call!(self.client.api, PJRT_AsyncHostToDeviceTransferManager_BufferCount {
            transfer_manager: self.raw,
        } => buffer_count)?;
        Ok(args.buffer_count)
    }

    pub fn buffer_size(&self, index: i32) -> Result<usize> {
        let args = call!(self.client.api, PJRT_AsyncHostToDeviceTransferManager_BufferSize {
            transfer_manager: self.raw,
            buffer_index: index,
        } => buffer_size)?;
        Ok(args.buffer_size)
    }

    pub fn device(&self) -> Result<Device<'c>> {
        let raw = call_for_handle!(self.client.api, PJRT_AsyncHostToDeviceTransferManager_Device {
            transfer_manager: self.raw,
        } => device_out)?;
        Ok(Device { client: self.client, raw })
    }

    pub fn retrieve(&self, index: i32) -> Result<Buffer<'c>> {
        let api = self.client.api;
        let raw = call_for_handle!(api, PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer {
            transfer_manager: self.raw,
            buffer_index: index,
        } => buffer_out)?;
        Ok(Buffer { client: self.client, raw })
    }

    /// Sends part of a buffer, and waits until the plugin is done with it.
    pub fn send_bytes(&self, index: i32, offset: usize, bytes: &[u8], is_last: bool) -> Result<()> {
        let (api, source) = (self.client.api, HostMemory::holding(bytes));
        let args = call!(api, PJRT_AsyncHostToDeviceTransferManager_TransferData {
            transfer_manager: self.raw,
            buffer_index: index,
            data: source.pointer().cast(),
            offset: offset as i64,
            transfer_size: bytes.len() as i64,
            is_last_transfer: is_last.into(),
        } => done_with_h2d_transfer)?;
        let origin = "PJRT_AsyncHostToDeviceTransferManager_TransferData";
        Event::new(api, origin, args.done_with_h2d_transfer)?.lending(&source).wait()
    }

    /// Sends a whole buffer, and waits until the plugin is done with it.
    pub fn send_array(&self, index: i32, array: &Array) -> Result<()> {
        let (api, source) = (self.client.api, HostMemory::holding(&array.bytes));
        let args = call!(api, PJRT_AsyncHostToDeviceTransferManager_TransferLiteral {
            transfer_manager: self.raw,
            buffer_index: index,
            data: source.pointer().cast(),
            shape_dims: array.shape.dims.as_ptr(),
            shape_num_dims: array.shape.dims.len(),
            shape_element_type: array.shape.element.pjrt(),
        } => done_with_h2d_transfer)?;
        let origin = "PJRT_AsyncHostToDeviceTransferManager_TransferLiteral";
        Event::new(api, origin, args.done_with_h2d_transfer)?.lending(&source).wait()
    }

    pub fn fail(&self, index: i32, failure: &Status) -> Result<()> {
        let (code, message, size) = Status::fields(Some(failure));
        call!(
            self.client.api,
            PJRT_AsyncHostToDeviceTransferManager_SetBufferError {
                transfer_manager: self.raw,
                buffer_index: index,
                error_code: code,
                error_message: message,
                error_message_size: size,
            }
        )
        .map(drop)
    }

    pub fn add_metadata(&self, metadata: &[(String, Value)]) -> Result<()> {
        let metadata = values::write(metadata);
        call!(
            self.client.api,
            PJRT_AsyncHostToDeviceTransferManager_AddMetadata {
                transfer_manager: self.raw,
                transfer_metadata: metadata.as_ptr(),
                num_metadata: metadata.len(),
            }
        )
        .map(drop)
    }
}

impl Drop for TransferManager<'_> {
    fn drop(&mut self) {
        _ = call!(
            self.client.api,
            PJRT_AsyncHostToDeviceTransferManager_Destroy { transfer_manager: self.raw }
        );
    }
}
