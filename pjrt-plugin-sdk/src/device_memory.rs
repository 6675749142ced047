//! Device memory that belongs to someone else.

use std::fmt;

use stablehlo_ir::TensorType;

/// A dense, row-major array that another library keeps on the device, lent for
/// [`Client::view`](crate::Client::view). Dropping it tells the owner that the loan is over.
pub struct DeviceMemory {
    pub(crate) ty: TensorType,
    pub(crate) address: usize,
    pub(crate) stream: usize,
    /// Ends when `_release` is dropped.
    pub(crate) released: crate::Completion,
    pub(crate) _release: crate::Release,
}

impl DeviceMemory {
    /// The element type and shape.
    pub fn tensor_type(&self) -> &TensorType {
        &self.ty
    }

    /// The device address of the first element.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The driver's handle of the stream whose work so far produces the contents, if any.
    pub fn stream(&self) -> Option<usize> {
        (self.stream != 0).then_some(self.stream)
    }
}

impl fmt::Debug for DeviceMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceMemory({} at {:#x})", self.ty, self.address)
    }
}
