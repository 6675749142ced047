//! What code is generated for, besides its formula, and what a generator gives.

use crate::elementwise::Formula;

/// An array that a compound reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// The bytes in an element.
    pub width: usize,
    /// The elements from one in a row to the next. With 0, one stands for the whole row. More than 1
    /// needs [`Compound::can_read`](super::Compound::can_read).
    pub stride: usize,
}

impl Source {
    #[inline]
    pub(super) fn row_bytes(&self, length: usize) -> usize {
        (self.width * self.stride)
            .saturating_mul(length.saturating_sub(1))
            .saturating_add(self.width)
    }
}

/// What a compound is made for.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The usual number of elements in a row. Much shorter rows are slow.
    pub row: usize,
    /// Whether a run may have more than one row.
    pub has_rows: bool,
}

impl Shape {
    /// Whether a turn of the loop may do this many elements. The last turn overlaps the one before
    /// it, which a short row would repay badly.
    pub(super) fn suits(self, step: usize) -> bool {
        step <= self.row && self.row.next_multiple_of(step) <= self.row + self.row / 4
    }
}

pub(super) struct Signature {
    pub(super) sources: Vec<Source>,
    pub(super) result_widths: Vec<usize>,
    pub(super) shape: Shape,
}

impl Signature {
    pub(super) fn array_count(&self) -> usize {
        self.sources.len() + self.result_widths.len()
    }
}

/// An array's address, and the bytes from one of its rows to the next.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cursor(pub *const u8, pub usize);

/// Machine code that takes a [`Cursor`] for each array, which it changes; the last
/// position in a row at which a turn starts; and the number of rows.
pub(super) struct Function {
    pub(super) bytes: Vec<u8>,
    pub(super) entry: usize,
    /// The elements that one turn of its loop does.
    pub(super) step: usize,
}

/// Makes code for one family of CPUs.
#[derive(Clone, Copy)]
pub(super) struct Generator {
    pub(super) has_instructions: fn(&Formula) -> bool,
    /// For a source whose stride is more than 1.
    pub(super) can_pick: fn(Source, Shape) -> bool,
    pub(super) compile: fn(&Formula, &Signature) -> Option<Function>,
}

impl Generator {
    pub(super) fn can_read(&self, source: Source, shape: Shape) -> bool {
        source.stride <= 1 || (self.can_pick)(source, shape)
    }
}
