//! Buffers.

use pjrt_abi::*;

use super::api::Api;
use super::client::Client;
use super::device::{Device, Memory};
use super::error::{Error, Result, Status};
use super::event::Event;
use super::reading::list;
use crate::array::{ElementType, Shape};

/// A buffer, destroyed when dropped.
pub struct Buffer<'c> {
    pub(super) client: &'c Client,
    pub(super) raw: *mut PJRT_Buffer,
}

thread_safe!(Buffer<'_>);

impl<'c> Buffer<'c> {
    pub(super) fn api(&self) -> &'static Api {
        self.client.api
    }

    fn sibling(&self, raw: *mut PJRT_Buffer) -> Self {
        Self { client: self.client, raw }
    }

    /// Destroys the buffer, with the outcome that dropping it would hide.
    pub fn destroy(self) -> Result<()> {
        let buffer = std::mem::ManuallyDrop::new(self);
        call!(buffer.api(), PJRT_Buffer_Destroy { buffer: buffer.raw }).map(drop)
    }

    pub fn shape(&self) -> Result<Shape> {
        let code =
            call!(self.api(), PJRT_Buffer_ElementType { buffer: self.raw } => r#type)?.r#type;
        let dims = call_for_list!(self.api(), PJRT_Buffer_Dimensions { buffer: self.raw }
            => dims, num_dims)?;
        checked_shape(code, dims)
    }

    pub fn unpadded_dims(&self) -> Result<Vec<i64>> {
        call_for_list!(self.api(), PJRT_Buffer_UnpaddedDimensions { buffer: self.raw }
            => unpadded_dims, num_dims)
    }

    pub fn dynamic_dims(&self) -> Result<Vec<usize>> {
        call_for_list!(self.api(), PJRT_Buffer_DynamicDimensionIndices { buffer: self.raw }
            => dynamic_dim_indices, num_dynamic_dims)
    }

    /// The dimensions from minor to major, by the slot that the Layouts extension replaced.
    pub fn minor_to_major(&self) -> Result<Vec<i64>> {
        const SLOT: &str = "PJRT_Buffer_GetMemoryLayout";
        let layout = call!(self.api(), PJRT_Buffer_GetMemoryLayout { buffer: self.raw })?.layout;
        // SAFETY: the tag names the union's live field, whose list lives as long as the buffer.
        unsafe {
            if layout.r#type == PJRT_Buffer_MemoryLayout_Type::Tiled {
                let tiled = layout.value.tiled;
                return list(SLOT, tiled.minor_to_major, tiled.minor_to_major_size);
            }
            let strided = layout.value.strides;
            let strides = list(SLOT, strided.byte_strides, strided.num_byte_strides)?;
            let mut order: Vec<i64> = (0..strides.len() as i64).collect();
            order.sort_by_key(|&axis| strides[axis as usize]);
            Ok(order)
        }
    }

    pub fn size_on_device(&self) -> Result<usize> {
        let args = call!(self.api(), PJRT_Buffer_OnDeviceSizeInBytes { buffer: self.raw }
            => on_device_size_in_bytes)?;
        Ok(args.on_device_size_in_bytes)
    }

    pub fn device(&self) -> Result<Device<'c>> {
        let raw = call_for_handle!(self.api(), PJRT_Buffer_Device { buffer: self.raw } => device)?;
        Ok(Device { client: self.client, raw })
    }

    pub fn memory(&self) -> Result<Memory<'c>> {
        let raw = call_for_handle!(self.api(), PJRT_Buffer_Memory { buffer: self.raw } => memory)?;
        Ok(Memory { client: self.client, raw })
    }

    pub fn delete(&self) -> Result<()> {
        call!(self.api(), PJRT_Buffer_Delete { buffer: self.raw }).map(drop)
    }

    pub fn is_deleted(&self) -> Result<bool> {
        Ok(call!(self.api(), PJRT_Buffer_IsDeleted { buffer: self.raw } => is_deleted)?
            .is_deleted
            .into())
    }

    pub fn is_on_cpu(&self) -> Result<bool> {
        Ok(call!(self.api(), PJRT_Buffer_IsOnCpu { buffer: self.raw } => is_on_cpu)?
            .is_on_cpu
            .into())
    }

    pub fn ready_event(&self) -> Result<Event> {
        let args = call!(self.api(), PJRT_Buffer_ReadyEvent { buffer: self.raw } => event)?;
        Event::new(self.api(), "PJRT_Buffer_ReadyEvent", args.event)
    }

    pub fn copy_to_device(&self, device: Device) -> Result<Self> {
        call_for_handle!(self.api(), PJRT_Buffer_CopyToDevice {
            buffer: self.raw,
            dst_device: device.raw,
        }
            => dst_buffer)
        .map(|raw| self.sibling(raw))
    }

    pub fn copy_to_memory(&self, memory: Memory) -> Result<Self> {
        call_for_handle!(self.api(), PJRT_Buffer_CopyToMemory {
            buffer: self.raw,
            dst_memory: memory.raw,
        }
            => dst_buffer)
        .map(|raw| self.sibling(raw))
    }

    pub fn bitcast(&self, shape: &Shape) -> Result<Self> {
        call_for_handle!(self.api(), PJRT_Buffer_Bitcast {
            buffer: self.raw,
            element_type: shape.element.pjrt(),
            dims: shape.dims.as_ptr(),
            num_dims: shape.dims.len(),
        } => out_buffer)
        .map(|raw| self.sibling(raw))
    }

    pub fn unsafe_pointer(&self) -> Result<usize> {
        let args =
            call!(self.api(), PJRT_Buffer_UnsafePointer { buffer: self.raw } => buffer_pointer)?;
        Ok(args.buffer_pointer)
    }

    pub fn add_external_reference(&self) -> Result<()> {
        call!(self.api(), PJRT_Buffer_IncreaseExternalReferenceCount { buffer: self.raw }).map(drop)
    }

    pub fn drop_external_reference(&self) -> Result<()> {
        call!(self.api(), PJRT_Buffer_DecreaseExternalReferenceCount { buffer: self.raw }).map(drop)
    }

    /// Takes an external reference and the address of the buffer's memory.
    pub fn pin(&self) -> Result<Pinned<'_>> {
        let (shape, on_cpu) = (self.shape()?, self.is_on_cpu()?);
        self.add_external_reference()?;
        let mut pinned = Pinned { buffer: self, address: std::ptr::null_mut(), shape, on_cpu };
        pinned.address = call_for_handle!(self.api(), PJRT_Buffer_OpaqueDeviceMemoryDataPointer {
            buffer: self.raw,
        } => device_memory_ptr)?;
        Ok(pinned)
    }

    /// Donates the buffer to a new one, which is ready once the returned function has been called.
    pub fn donate_with_dependency(&self) -> Result<(Self, impl Release)> {
        const SLOT: &str = "PJRT_Buffer_DonateWithControlDependency";
        let api = self.api();
        let args =
            call!(api, PJRT_Buffer_DonateWithControlDependency { buffer: self.raw } => out_buffer)?;
        let donee = self.sibling(super::reading::non_null(SLOT, args.out_buffer)?);
        let callback = super::reading::required(SLOT, "callback", args.dependency_ready_callback)?;
        let release = move |failure: Option<&Status>| {
            let (error_code, error_message, error_message_size) = Status::fields(failure);
            let mut outcome = PJRT_Buffer_DonateWithControlDependency_Callback_Args {
                callback_data: args.callback_data,
                error_code,
                error_message,
                error_message_size,
                ..Versioned::new()
            };
            // SAFETY: this is the one call to the callback, with its own data.
            api.outside_table("dependency_ready_callback", || unsafe { callback(&mut outcome) })
        };
        Ok((donee, release))
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        _ = call!(self.api(), PJRT_Buffer_Destroy { buffer: self.raw });
    }
}

/// Completes a dependency, with a failure or without.
pub trait Release: FnOnce(Option<&Status>) -> Result<()> {}

impl<F: FnOnce(Option<&Status>) -> Result<()>> Release for F {}

/// A buffer's memory, held by an external reference until this is dropped.
pub struct Pinned<'b> {
    pub(super) buffer: &'b Buffer<'b>,
    pub(super) address: *mut std::ffi::c_void,
    pub(super) shape: Shape,
    on_cpu: bool,
}

impl Pinned<'_> {
    /// Reads the memory directly, as NumPy does, if the plugin says that it is the host's.
    pub fn peek(&self) -> Result<Option<Vec<u8>>> {
        // SAFETY: the reference keeps the memory alive, and the plugin says that we can read it.
        let read = || unsafe { list("", self.address.cast::<u8>(), self.shape.byte_size()) };
        let name = "a direct read of a buffer that claims PJRT_Buffer_IsOnCpu";
        self.on_cpu.then(|| self.buffer.api().outside_table(name, read)?).transpose()
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        _ = self.buffer.drop_external_reference();
    }
}

/// A shape that the plugin reported, refused if no array of a check could have it.
pub(super) fn checked_shape(code: PJRT_Buffer_Type, dims: Vec<i64>) -> Result<Shape> {
    let element = ElementType::from_pjrt(code)
        .ok_or_else(|| Error::Broken(format!("the plugin reported element type {}", code.0)))?;
    let count = dims.iter().try_fold(1u32, |count, &dim| count.checked_mul(dim.try_into().ok()?));
    match count {
        Some(_) => Ok(Shape { element, dims }),
        None => Err(Error::Broken(format!("the plugin reported dimensions {dims:?}"))),
    }
}
