//! Memory that the host owns, behind safe interfaces.

/// Memory that the host keeps unchanged until `_release` is dropped, and perhaps longer.
pub(crate) struct LentBytes {
    start: *const u8,
    size: usize,
    _release: Box<dyn Send + Sync>,
}

// SAFETY: the memory is only read, and the host lends it to any thread.
unsafe impl Send for LentBytes {}
// SAFETY: as for `Send`.
unsafe impl Sync for LentBytes {}

impl LentBytes {
    /// # Safety
    ///
    /// Those of the `size` bytes at `start` that are asked for stay readable and unchanged until
    /// `release` is dropped. The gaps of a strided array need not be.
    pub(super) unsafe fn new(
        start: *const u8,
        size: usize,
        release: impl Send + Sync + 'static,
    ) -> Self {
        let start = if size == 0 { std::ptr::dangling::<u128>().cast() } else { start };
        Self { start, size, _release: Box::new(release) }
    }

    pub(crate) fn as_ptr(&self) -> *const u8 {
        self.start
    }

    #[inline]
    pub(crate) fn get(&self, offset: usize, size: usize) -> &[u8] {
        assert!(offset <= self.size && size <= self.size - offset);
        // SAFETY: the range is within the loan, which lasts as long as `self`.
        unsafe { std::slice::from_raw_parts(self.start.add(offset), size) }
    }
}

impl AsRef<[u8]> for LentBytes {
    fn as_ref(&self) -> &[u8] {
        self.get(0, self.size)
    }
}

/// Memory, perhaps uninitialised, that the host leaves to us to fill.
pub(crate) struct LentSpace {
    start: *mut u8,
    size: usize,
}

// SAFETY: this is the only writer, and the host lends the memory to any thread.
unsafe impl Send for LentSpace {}
// SAFETY: nothing is reachable through a shared reference.
unsafe impl Sync for LentSpace {}

impl LentSpace {
    /// # Safety
    ///
    /// The `size` bytes at `start` are writable, and nobody else uses them, while this lives.
    pub(super) unsafe fn new(start: *mut u8, size: usize) -> Self {
        let start = if size == 0 { std::ptr::dangling_mut::<u128>().cast() } else { start };
        Self { start, size }
    }

    pub(crate) fn as_mut_ptr(&mut self) -> *mut u8 {
        self.start
    }

    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(offset <= self.size && bytes.len() <= self.size - offset);
        // SAFETY: the range is within the loan. The ranges may overlap, when a host reads a
        // buffer back into the very memory that the buffer aliases.
        unsafe { std::ptr::copy(bytes.as_ptr(), self.start.add(offset), bytes.len()) }
    }
}
