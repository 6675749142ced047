//! VHLO's and MLIR's own spellings of types and attributes.

use super::buffer::{self, Buffer};
use crate::bytecode::codes::dialect::{BUILTIN, VHLO};
use crate::op::Op;

/// The dialect in which types and attributes are spelled. VHLO has its own copy of each, while
/// other dialects' ops use the builtin ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Vhlo,
    Builtin,
}

impl Family {
    pub(super) fn of(op: &Op) -> Self {
        let is_versioned =
            op.info().map_or(op.name().starts_with("vhlo."), |info| !info.revisions.is_empty());
        if is_versioned { Self::Vhlo } else { Self::Builtin }
    }

    pub(super) fn pick<T>(self, vhlo: T, builtin: T) -> T {
        if self == Self::Vhlo { vhlo } else { builtin }
    }

    pub(super) fn dialect(self) -> &'static str {
        self.pick(VHLO, BUILTIN)
    }

    pub(super) fn code(self, vhlo: u64, builtin: u64) -> Buffer {
        buffer::code(self.pick(vhlo, builtin))
    }
}
