//! The one layout that hosts see.

use pjrt_abi::PJRT_Layouts_MemoryLayout;

use super::handle::{Pointer, handle};

pub(super) struct RowMajor {
    pub(super) rank: usize,
}

handle!(owned RowMajor => PJRT_Layouts_MemoryLayout);

/// Layouts that an executable lends.
pub(super) struct LayoutList {
    pointers: Vec<Pointer<PJRT_Layouts_MemoryLayout>>,
    _layouts: Vec<RowMajor>,
}

impl LayoutList {
    pub(super) fn row_major(ranks: &[usize]) -> Self {
        let layouts: Vec<_> = ranks.iter().map(|&rank| RowMajor { rank }).collect();
        Self { pointers: layouts.iter().map(Pointer::to).collect(), _layouts: layouts }
    }

    pub(super) fn parts(&self) -> (*mut *mut PJRT_Layouts_MemoryLayout, usize) {
        (self.pointers.as_ptr().cast_mut().cast(), self.pointers.len())
    }
}
