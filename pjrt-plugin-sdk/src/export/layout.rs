//! Layouts, as hosts see them.

use pjrt_abi::PJRT_Layouts_MemoryLayout;

use super::handle::{Pointer, handle};
use crate::runtime::{Port, ValueType};

pub(super) struct LayoutHandle {
    /// In XLA's notation, which lists the fastest dimension first: `{1,0}`.
    pub(super) text: String,
}

impl LayoutHandle {
    pub(super) fn of(ty: &ValueType) -> Self {
        let order: Vec<_> = ty.minor_to_major().iter().map(ToString::to_string).collect();
        Self { text: format!("{{{}}}", order.join(",")) }
    }
}

handle!(owned LayoutHandle => PJRT_Layouts_MemoryLayout);

/// Layouts that an executable lends.
pub(super) struct LayoutList {
    pointers: Vec<Pointer<PJRT_Layouts_MemoryLayout>>,
    _layouts: Vec<LayoutHandle>,
}

impl LayoutList {
    pub(super) fn of(ports: &[Port]) -> Self {
        let layouts: Vec<_> = ports.iter().map(|port| LayoutHandle::of(&port.ty)).collect();
        Self { pointers: layouts.iter().map(Pointer::to).collect(), _layouts: layouts }
    }

    pub(super) fn parts(&self) -> (*mut *mut PJRT_Layouts_MemoryLayout, usize) {
        (self.pointers.as_ptr().cast_mut().cast(), self.pointers.len())
    }
}
