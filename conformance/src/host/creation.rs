//! Buffers that do not come from a host array.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::buffer::{Buffer, Pinned};
use super::device::Memory;
use super::error::{Result, Status};
use super::reading::non_null;
use crate::array::Shape;

impl<'c> Memory<'c> {
    pub fn uninitialized_buffer(self, shape: &Shape) -> Result<Buffer<'c>> {
        let client = self.client;
        let raw = call_for_handle!(client.api, PJRT_Client_CreateUninitializedBuffer {
            client: client.raw,
            shape_dims: shape.dims.as_ptr(),
            shape_num_dims: shape.dims.len(),
            shape_element_type: shape.element.pjrt(),
            memory: self.raw,
        } => buffer)?;
        Ok(Buffer { client, raw })
    }

    pub fn error_buffer(self, shape: &Shape, failure: &Status) -> Result<Buffer<'c>> {
        let client = self.client;
        let (code, message, size) = Status::fields(Some(failure));
        let raw = call_for_handle!(client.api, PJRT_Client_CreateErrorBuffer {
            client: client.raw,
            error_code: code,
            error_message: message,
            error_message_size: size,
            shape_dims: shape.dims.as_ptr(),
            shape_num_dims: shape.dims.len(),
            shape_element_type: shape.element.pjrt(),
            memory: self.raw,
        } => buffer)?;
        Ok(Buffer { client, raw })
    }

    /// A buffer without contents, and the function that gives it another buffer's.
    pub fn alias_buffer(
        self,
        shape: &Shape,
    ) -> Result<(Buffer<'c>, impl FnOnce(&Buffer) -> Result<()> + use<'c>)> {
        let client = self.client;
        let alias = call!(client.api, PJRT_Client_CreateAliasBuffer {
            client: client.raw,
            memory: self.raw,
            shape_dims: shape.dims.as_ptr(),
            shape_num_dims: shape.dims.len(),
            shape_element_type: shape.element.pjrt(),
        } => alias_buffer, fulfill_alias_buffer_cb)?;
        let raw = non_null("PJRT_Client_CreateAliasBuffer", alias.alias_buffer)?;
        let fulfill = move |contents: &Buffer| {
            call!(
                client.api,
                PJRT_Client_FulfillAliasBuffer {
                    client: client.raw,
                    buffer: contents.raw,
                    error_message: c"".as_ptr(),
                    fulfill_alias_buffer_cb: alias.fulfill_alias_buffer_cb,
                }
            )
            .map(drop)
        };
        Ok((Buffer { client, raw }, fulfill))
    }
}

impl Pinned<'_> {
    /// A second buffer over this memory. The plugin adds one to `released` when it lets go of it.
    pub fn view(&self, released: &'static AtomicUsize) -> Result<Buffer<'_>> {
        unsafe extern "C" fn count(_: *mut c_void, released: *mut c_void) {
            // SAFETY: the argument is the counter below, which lives for ever.
            unsafe { &*released.cast::<AtomicUsize>() }.fetch_add(1, Ordering::SeqCst);
        }
        let client = self.buffer.client;
        let row_major: Vec<i64> = (0..self.shape.dims.len() as i64).rev().collect();
        let mut layout = super::transfer::tiled_layout(&row_major);
        let raw = call_for_handle!(client.api, PJRT_Client_CreateViewOfDeviceBuffer {
            client: client.raw,
            device_buffer_ptr: self.address,
            dims: self.shape.dims.as_ptr(),
            num_dims: self.shape.dims.len(),
            element_type: self.shape.element.pjrt(),
            layout: &raw mut layout,
            device: self.buffer.device()?.raw,
            memory: self.buffer.memory()?.raw,
            on_delete_callback: Some(count),
            on_delete_callback_arg: released.as_ptr().cast(),
        } => buffer)?;
        Ok(Buffer { client, raw })
    }
}
