//! Dense arrays in host memory.

use std::fmt;

use bytemuck::Pod;
use bytes::Bytes;
use smallvec::SmallVec;
use stablehlo_ir::{ElementKind, ElementType, TensorType};

use crate::error::{Error, Result};
use crate::scalar::{Bits, read_bits, sign_extend};
use crate::storage::Storage;

/// One number for each axis of a tensor.
pub(crate) type Dims<T = usize> = SmallVec<[T; 4]>;

/// A row-major array, with elements laid out as [`ElementType`] describes.
///
/// Clones share their memory. A program writes into an argument only if no clone of it exists.
#[derive(Clone)]
pub struct Tensor {
    element: ElementType,
    shape: Dims,
    storage: Storage,
}

impl Tensor {
    /// A tensor whose bits are all zero. Above 16 bytes, its memory is aligned to 64.
    pub fn zeros(element: ElementType, shape: &[usize]) -> Result<Self> {
        let storage = Storage::zeroed(byte_size(element, shape)?)?;
        Ok(Self { element, shape: shape.into(), storage })
    }

    /// A tensor whose bytes `fill` writes, which is quicker than [`zeros`](Self::zeros). What it
    /// leaves unwritten is unspecified.
    pub fn filled_by(
        element: ElementType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Self> {
        let mut storage = Storage::unspecified(byte_size(element, shape)?)?;
        fill(storage.bytes_mut()?);
        Ok(Self { element, shape: shape.into(), storage })
    }

    /// A tensor over `bytes`, which are copied only if they are not aligned for the element type.
    pub fn from_bytes(element: ElementType, shape: &[usize], bytes: Bytes) -> Result<Self> {
        if !bytes.as_ptr().addr().is_multiple_of(element.byte_width().min(8)) {
            return Self::from_slice(element, shape, &bytes);
        }
        check_size(element, shape, bytes.len())?;
        Ok(Self { element, shape: shape.into(), storage: Storage::foreign(bytes) })
    }

    /// A tensor with a copy of the bytes of `values`.
    pub fn from_slice<T: Pod>(element: ElementType, shape: &[usize], values: &[T]) -> Result<Self> {
        check_size(element, shape, size_of_val(values))?;
        let storage = Storage::copy_of(bytemuck::cast_slice(values))?;
        Ok(Self { element, shape: shape.into(), storage })
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The size of each axis.
    pub fn dims(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn element_count(&self) -> usize {
        self.bytes().len() / self.element.byte_width()
    }

    /// The elements in memory.
    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    /// The elements, to write. They are copied first if they are shared.
    pub fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        self.storage.bytes_mut()
    }

    /// The elements in memory, without a copy.
    pub fn into_bytes(self) -> Bytes {
        Bytes::from_owner(self)
    }

    /// Whether it is the total of an all-reduce, which the devices of a process hold together and
    /// none of them writes.
    pub fn is_shared_total(&self) -> bool {
        self.storage.is_frozen()
    }

    /// For a tensor whose memory no other can write.
    pub(crate) fn into_shared_total(self) -> Self {
        Self {
            element: self.element,
            shape: self.shape.clone(),
            storage: Storage::frozen(self.into_bytes()),
        }
    }

    /// The elements as values of `T`, or `None` if `T` is not laid out as one element is.
    pub fn as_slice<T: Pod>(&self) -> Option<&[T]> {
        let fits = size_of::<T>() == self.element.byte_width();
        bytemuck::try_cast_slice(self.bytes()).ok().filter(|_| fits)
    }

    /// A tensor that is written through a slice of `T`.
    pub(crate) fn build<T: Pod>(
        element: ElementType,
        shape: &[usize],
        fill: impl FnOnce(&mut [T]),
    ) -> Result<Self> {
        let mut tensor = Self::zeros(element, shape)?;
        fill(tensor.values_mut()?);
        Ok(tensor)
    }

    pub(crate) fn scalar(element: ElementType, bits: Bits) -> Self {
        Self { element, shape: Dims::new(), storage: Storage::scalar(element.byte_width(), bits) }
    }

    pub(crate) fn over(ty: &TensorType, storage: Storage) -> Self {
        debug_assert_eq!(ty.byte_size(), storage.bytes().len());
        Self { element: ty.element(), shape: Dims::from_slice(ty.dims()), storage }
    }

    pub(crate) fn into_storage(self) -> Storage {
        self.storage
    }

    pub(crate) fn rank(&self) -> usize {
        self.shape.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    pub(crate) fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    pub(crate) fn values_mut<T: Pod>(&mut self) -> Result<&mut [T]> {
        Ok(bytemuck::cast_slice_mut(self.bytes_mut()?))
    }

    pub(crate) fn bits_at(&self, index: usize) -> Bits {
        read_bits(self.bytes(), self.element.byte_width(), index)
    }

    /// An element of an integer tensor; one too large for `i64` saturates.
    pub(crate) fn integer_at(&self, index: usize) -> i64 {
        let bits = self.bits_at(index) as u64;
        match self.element.kind() {
            ElementKind::Signed => sign_extend(bits, self.element.bit_width() as u32),
            _ => bits.try_into().unwrap_or(i64::MAX),
        }
    }

    pub(crate) fn integers(&self) -> Vec<i64> {
        (0..self.element_count()).map(|index| self.integer_at(index)).collect()
    }

    /// The same elements under another shape with as many.
    pub(crate) fn reshape(self, shape: &[usize]) -> Self {
        let element = self.element;
        self.reinterpret(element, shape)
    }

    /// The same bytes under another type, whose alignment must be no stricter.
    pub(crate) fn reinterpret(self, element: ElementType, shape: &[usize]) -> Self {
        debug_assert_eq!(byte_size(element, shape).ok(), Some(self.bytes().len()));
        Self { element, shape: shape.into(), storage: self.storage }
    }
}

impl AsRef<[u8]> for Tensor {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

/// Tensors are equal if their types and bits are.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        self.element == other.element && self.shape == other.shape && self.bytes() == other.bytes()
    }
}

impl Eq for Tensor {}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let first: Vec<_> = (0..self.element_count().min(SHOWN)).map(|i| self.bits_at(i)).collect();
        let more = if self.element_count() > SHOWN { "..." } else { "" };
        write!(f, "{} {first:x?}{more}", type_name(self.element, &self.shape))
    }
}

/// A tensor type as StableHLO text spells it.
pub(crate) fn type_name(element: ElementType, shape: &[usize]) -> String {
    let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
    format!("tensor<{sizes}{element}>")
}

/// The bytes that a tensor takes. The sizes of an empty one must not overflow either, so that
/// strides can be computed unchecked.
pub(crate) fn byte_size(element: ElementType, shape: &[usize]) -> Result<usize> {
    let size = (shape.iter())
        .try_fold(element.byte_width(), |size, &extent| size.checked_mul(extent.max(1)))
        .filter(|&size| isize::try_from(size).is_ok())
        .ok_or_else(|| Error::out_of_memory(type_name(element, shape)))?;
    Ok(if shape.contains(&0) { 0 } else { size })
}

fn check_size(element: ElementType, shape: &[usize], actual: usize) -> Result<()> {
    let expected = byte_size(element, shape)?;
    if actual != expected {
        let name = type_name(element, shape);
        return Err(Error::invalid(format!("{name} takes {expected} bytes, not {actual}")));
    }
    Ok(())
}
