//! Moving arrays between the host and a device.

use std::ptr::null_mut;

use pjrt_abi::*;

use super::buffer::Buffer;
use super::device::{Device, Memory};
use super::error::Result;
use super::event::Event;
use super::guarded::HostMemory;
use super::reading::non_null;
use crate::array::{Array, Shape};

pub use pjrt_abi::PJRT_HostBufferSemantics as Semantics;

/// A transfer to a device, with every choice that the C API offers open.
pub struct Upload<'c> {
    pub source: HostMemory,
    /// Where in `source` the first element is.
    pub offset: usize,
    pub shape: Shape,
    /// Byte strides, or none for a dense array.
    pub strides: Vec<i64>,
    pub semantics: Semantics,
    pub device: Device<'c>,
    /// If set, the call names this memory and no device.
    pub memory: Option<Memory<'c>>,
    /// The layout on the device, from minor to major.
    pub layout: Option<Vec<i64>>,
}

impl<'c> Upload<'c> {
    /// The transfer as real hosts make it: to a memory, with explicit strides.
    pub fn new(array: &Array, device: Device<'c>) -> Self {
        Self {
            source: HostMemory::holding(&array.bytes),
            offset: 0,
            shape: array.shape.clone(),
            strides: array.shape.strides(),
            semantics: Semantics::kImmutableUntilTransferCompletes,
            device,
            memory: device.default_memory().ok(),
            layout: None,
        }
    }

    /// Gives the buffer, and the event that hands `source` back.
    pub fn start(&self) -> Result<(Buffer<'c>, Event)> {
        self.start_as(self.shape.element.pjrt())
    }

    /// As [`Self::start`], claiming an element type of any value.
    pub fn start_as(&self, element: PJRT_Buffer_Type) -> Result<(Buffer<'c>, Event)> {
        const SLOT: &str = "PJRT_Client_BufferFromHostBuffer";
        let client = self.device.client;
        let mut layout = self.layout.as_deref().map(tiled_layout);
        let args = call!(client.api, PJRT_Client_BufferFromHostBuffer {
            client: client.raw,
            data: self.source.pointer().wrapping_add(self.offset).cast(),
            r#type: element,
            dims: self.shape.dims.as_ptr(),
            num_dims: self.shape.dims.len(),
            byte_strides: self.strides.first().map_or(std::ptr::null(), |_| self.strides.as_ptr()),
            num_byte_strides: self.strides.len(),
            host_buffer_semantics: self.semantics,
            device: if self.memory.is_some() { null_mut() } else { self.device.raw },
            memory: self.memory.map_or(null_mut(), |memory| memory.raw),
            device_layout: layout.as_mut().map_or(null_mut(), std::ptr::from_mut),
        } => done_with_host_buffer, buffer)?;
        let done = Event::new(client.api, SLOT, args.done_with_host_buffer)?.lending(&self.source);
        Ok((Buffer { client, raw: non_null(SLOT, args.buffer)? }, done))
    }

    /// Makes the transfer, and waits until the plugin is done with `source`.
    pub fn finish(&self) -> Result<Buffer<'c>> {
        let (buffer, done) = self.start()?;
        done.wait()?;
        Ok(buffer)
    }
}

impl<'c> Device<'c> {
    pub fn upload(self, array: &Array) -> Result<Buffer<'c>> {
        Upload::new(array, self).finish()
    }
}

/// A layout without tiles, which points into `minor_to_major`.
pub(super) fn tiled_layout(minor_to_major: &[i64]) -> PJRT_Buffer_MemoryLayout {
    let tiled = PJRT_Buffer_MemoryLayout_Tiled {
        minor_to_major: minor_to_major.as_ptr(),
        minor_to_major_size: minor_to_major.len(),
        ..Versioned::new()
    };
    PJRT_Buffer_MemoryLayout { value: PJRT_Buffer_MemoryLayout_Union { tiled }, ..Versioned::new() }
}

impl Buffer<'_> {
    /// Reads the buffer as real hosts do: with an explicit row-major layout.
    pub fn download(&self) -> Result<Array> {
        let shape = self.shape()?;
        let row_major: Vec<i64> = (0..shape.dims.len() as i64).rev().collect();
        let destination = HostMemory::blank(shape.byte_size());
        self.start_download(&destination, Some(&row_major))?.wait()?;
        Ok(Array { shape, bytes: destination.read()? })
    }

    pub fn start_download(
        &self,
        destination: &HostMemory,
        minor_to_major: Option<&[i64]>,
    ) -> Result<Event> {
        let api = self.api();
        let start = |layout| {
            call!(api, PJRT_Buffer_ToHostBuffer {
                src: self.raw,
                host_layout: layout,
                dst: destination.pointer().cast(),
                dst_size: destination.size(),
            } => event)
        };
        let args = match minor_to_major {
            Some(order) => api.nested("PJRT_Buffer_MemoryLayout", tiled_layout(order), start),
            None => start(null_mut()),
        }?;
        Ok(Event::new(api, "PJRT_Buffer_ToHostBuffer", args.event)?.lending(destination))
    }

    /// The size that the plugin asks of a download's destination.
    pub fn download_size(&self) -> Result<usize> {
        Ok(call!(self.api(), PJRT_Buffer_ToHostBuffer { src: self.raw })?.dst_size)
    }

    pub fn copy_raw(&self, offset: usize, destination: &HostMemory) -> Result<Event> {
        let args = call!(self.api(), PJRT_Buffer_CopyRawToHost {
            buffer: self.raw,
            dst: destination.pointer().cast(),
            offset: offset as i64,
            transfer_size: destination.size() as i64,
        } => event)?;
        Ok(Event::new(self.api(), "PJRT_Buffer_CopyRawToHost", args.event)?.lending(destination))
    }

    /// As [`Self::copy_raw`], naming the destination only after the call.
    pub fn copy_raw_later(&self, offset: usize, destination: &HostMemory) -> Result<Event> {
        const SLOT: &str = "PJRT_Buffer_CopyRawToHostFuture";
        let api = self.api();
        let args = call!(api, PJRT_Buffer_CopyRawToHostFuture {
            buffer: self.raw,
            offset: offset as i64,
            transfer_size: destination.size() as i64,
        } => event)?;
        let event = Event::new(api, SLOT, args.event)?.lending(destination);
        let callback = super::reading::required(SLOT, "callback", args.future_ready_callback)?;
        let mut ready = PJRT_Buffer_CopyRawToHostFuture_Callback_Args {
            callback_data: args.callback_data,
            dst: destination.pointer().cast(),
            ..Versioned::new()
        };
        // SAFETY: this is the one call to the callback, and the event keeps the destination alive.
        api.outside_table("future_ready_callback", || unsafe { callback(&mut ready) })?;
        Ok(event)
    }
}
