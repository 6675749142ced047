//! A result whose elements several threads write, each its own.

use std::marker::PhantomData;

pub(super) struct Output<'a, T> {
    start: *mut T,
    borrowed: PhantomData<&'a mut [T]>,
}

// SAFETY: it only gives out pointers, and whoever writes through one keeps to their own elements.
unsafe impl<T: Send> Sync for Output<'_, T> {}

impl<'a, T> Output<'a, T> {
    pub(super) fn new(elements: &'a mut [T]) -> Self {
        Self { start: elements.as_mut_ptr(), borrowed: PhantomData }
    }

    #[inline]
    pub(super) fn at(&self, offset: isize) -> *mut T {
        self.start.wrapping_offset(offset)
    }
}
