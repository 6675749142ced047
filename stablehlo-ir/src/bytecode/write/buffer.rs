//! The primitive encodings.

use crate::error::Result;
use crate::memory;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Buffer(pub Vec<u8>);

impl Buffer {
    /// Makes room for contents that may be as large as a constant, and for the numbers around them.
    pub fn reserve(&mut self, contents: usize) -> Result<&mut Self> {
        const FRAMING: usize = 128;
        memory::reserve(&mut self.0, contents + FRAMING).map(|()| self)
    }

    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.bytes(&[byte])
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// An integer whose first byte has one trailing zero for each further byte.
    pub fn varint(&mut self, value: u64) -> &mut Self {
        match (u64::BITS - value.leading_zeros()).div_ceil(7).max(1) as usize {
            length @ ..=8 => {
                self.bytes(&((value << 1 | 1) << (length - 1)).to_le_bytes()[..length])
            }
            _ => self.byte(0).bytes(&value.to_le_bytes()),
        }
    }

    pub fn signed(&mut self, value: i64) -> &mut Self {
        self.varint((value << 1 ^ value >> 63) as u64)
    }

    pub fn size(&mut self, size: usize) -> &mut Self {
        self.signed(size as i64)
    }

    pub fn index(&mut self, index: usize) -> &mut Self {
        self.varint(index as u64)
    }

    pub fn flagged(&mut self, index: usize, flag: bool) -> &mut Self {
        self.index(index << 1 | usize::from(flag))
    }

    pub fn optional(&mut self, index: Option<usize>) -> &mut Self {
        self.flagged(index.unwrap_or(0), index.is_some())
    }

    /// Items preceded by their count.
    pub fn list<T: Copy>(
        &mut self,
        items: &[T],
        write: fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        items.iter().fold(self.index(items.len()), |buffer, &item| write(buffer, item))
    }

    pub fn indices(&mut self, indices: &[usize]) -> &mut Self {
        self.list(indices, Self::index)
    }

    pub fn blob(&mut self, bytes: &[u8]) -> &mut Self {
        self.index(bytes.len()).bytes(bytes)
    }

    pub fn null_terminated(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes(bytes).byte(0)
    }

    pub fn section(&mut self, id: u8, contents: &Self) -> &mut Self {
        self.byte(id).blob(&contents.0)
    }
}

/// The start of an attribute or a type.
pub fn code(code: u64) -> Buffer {
    let mut buffer = Buffer::default();
    buffer.varint(code);
    buffer
}
