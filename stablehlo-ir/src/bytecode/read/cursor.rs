//! The primitive encodings, with every length checked against the bytes that are left.

use std::fmt::Display;

use crate::error::{Error, Result};

pub fn corrupt(what: impl Display) -> Error {
    Error::invalid(format!("the bytecode is corrupt: {what}"))
}

fn truncated() -> Error {
    Error::invalid("the bytecode is truncated or corrupt: it ends in the middle of an item")
}

/// The entry of a table that an index from the file names.
pub fn lookup<'t, T>(table: &'t [T], index: usize, what: &str) -> Result<&'t T> {
    table.get(index).ok_or_else(|| corrupt(format_args!("there is no {what} number {index}")))
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    /// The position in the file, by which sections are aligned.
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Splits off the next `length` bytes.
    pub fn take(&mut self, length: usize) -> Result<Self> {
        let (head, tail) = self.bytes.split_at_checked(length).ok_or_else(truncated)?;
        let taken = Self { bytes: head, offset: self.offset };
        *self = Self { bytes: tail, offset: self.offset + length };
        Ok(taken)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?.bytes[0])
    }

    /// An integer whose first byte has one trailing zero for each further byte.
    pub fn varint(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let extra = first.trailing_zeros() as usize;
        let mut word = [0; 8];
        word[..extra].copy_from_slice(self.take(extra)?.bytes);
        let high = u64::from_le_bytes(word);
        Ok(if extra == 8 { high } else { (high << 8 | u64::from(first)) >> (extra + 1) })
    }

    pub fn signed(&mut self) -> Result<i64> {
        let zigzag = self.varint()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A signed integer that must not be negative.
    pub fn size(&mut self) -> Result<usize> {
        self.signed()?.try_into().map_err(|_| corrupt("a size is negative"))
    }

    pub fn index(&mut self) -> Result<usize> {
        self.varint()?.try_into().map_err(|_| corrupt("an index is too large"))
    }

    /// An index with a flag in its lowest bit.
    pub fn flagged(&mut self) -> Result<(usize, bool)> {
        let both = self.index()?;
        Ok((both >> 1, both & 1 == 1))
    }

    /// An index that may be absent.
    pub fn optional(&mut self) -> Result<Option<usize>> {
        let (index, is_present) = self.flagged()?;
        Ok(is_present.then_some(index))
    }

    /// `count` items. Memory grows only as they arrive, so a false count costs nothing.
    pub fn repeat<T>(
        &mut self,
        count: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    /// Items preceded by their count.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.index()?;
        self.repeat(count, item)
    }

    /// Bytes preceded by their length.
    pub fn blob(&mut self) -> Result<Self> {
        let length = self.index()?;
        self.take(length)
    }

    pub fn null_terminated(&mut self) -> Result<&'a [u8]> {
        let length = self.bytes.iter().position(|&byte| byte == 0).ok_or_else(truncated)?;
        Ok(&self.take(length + 1)?.bytes[..length])
    }

    /// The id and contents of a section.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        const IS_ALIGNED: u8 = 0x80;
        let (id, length) = (self.byte()?, self.index()?);
        if id & IS_ALIGNED != 0 {
            let alignment = self.index()?;
            let start = self
                .offset
                .checked_next_multiple_of(alignment)
                .ok_or_else(|| corrupt("a bad alignment"))?;
            self.take(start - self.offset)?;
        }
        Ok((id & !IS_ALIGNED, self.take(length)?))
    }

    /// The contents of a section that must have this id.
    pub fn expect_section(&mut self, expected: u8) -> Result<Self> {
        match self.section()? {
            (id, contents) if id == expected => Ok(contents),
            (id, _) => {
                Err(corrupt(format_args!("found section {id} in place of section {expected}")))
            }
        }
    }
}
