//! An array in the host's memory.

use pjrt_plugin_sdk::{Buffer, Bytes, Completion, HostArray, HostDestination, Result, TensorType};
use stablehlo_cpu::Tensor;

use crate::error::from_cpu;

/// Memory that is less aligned is copied. JAX's CPU backend does the same, so programs that change
/// an array after uploading it are no worse off here.
const IN_PLACE_ALIGNMENT: usize = 64;

/// An array in the host's memory, in row-major order. Clones share it until one is written.
#[derive(Clone, Debug)]
pub struct HostBuffer(pub(crate) Tensor);

impl HostBuffer {
    /// An array whose bits are all zero.
    pub fn zeros(ty: &TensorType) -> Result<Self> {
        Tensor::zeros(ty.element(), ty.dims()).map(Self).map_err(from_cpu)
    }

    /// An array of type `ty` whose elements are `bytes`.
    pub fn from_bytes(ty: &TensorType, bytes: Bytes) -> Result<Self> {
        Tensor::from_bytes(ty.element(), ty.dims(), bytes).map(Self).map_err(from_cpu)
    }

    /// The contents of an upload: the host's own memory where that is allowed, or else a copy.
    pub fn from_array(array: HostArray) -> Result<Self> {
        let ty = array.tensor_type().clone();
        let is_aligned = |bytes: &[u8]| bytes.as_ptr().addr().is_multiple_of(IN_PLACE_ALIGNMENT);
        if array.may_keep() && array.as_slice().is_some_and(is_aligned) {
            return Self::from_bytes(&ty, array.into_bytes()?);
        }
        let copy = Tensor::filled_by(ty.element(), ty.dims(), |bytes| array.copy_to(bytes));
        copy.map(Self).map_err(from_cpu)
    }

    /// The element type and shape.
    pub fn tensor_type(&self) -> TensorType {
        TensorType::new(self.0.element(), self.0.dims())
    }

    /// The elements.
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    /// The elements, without a copy.
    pub fn into_bytes(self) -> Bytes {
        self.0.into_bytes()
    }

    /// The elements, to write. They are copied first if anything else can read them.
    pub fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        self.0.bytes_mut().map_err(from_cpu)
    }

    /// Whether it is the total of an all-reduce, which the devices of a process hold together. It
    /// never changes, unless its address is given to something that writes there.
    pub fn is_shared_total(&self) -> bool {
        self.0.is_shared_total()
    }

    /// The same value in memory that nothing else has.
    pub fn unshared(mut self) -> Result<Self> {
        self.bytes_mut()?;
        Ok(self)
    }
}

impl Buffer for HostBuffer {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        to.write(self.bytes()).map(|()| Completion::ready())
    }

    fn host_view(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }
}
