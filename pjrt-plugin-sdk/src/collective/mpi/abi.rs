//! The three binary interfaces that MPI libraries have: the standard one, MPICH's and Open MPI's.
//!
//! The functions that we call differ only in their constants and in the width of a handle.

use std::ffi::c_int;

use stablehlo_ir::{BinaryOp, ElementType};

/// Wide enough for any handle. MPICH's are `int`s, which every 64-bit convention passes in the low
/// half of the same place.
pub(super) type Handle = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Abi {
    Standard,
    /// Also that of Intel MPI, MVAPICH and Cray's.
    Mpich,
    OpenMpi,
}

/// A predefined handle: its value in the standard ABI and in MPICH's, and Open MPI's symbol for it.
#[derive(Clone, Copy)]
pub(super) struct Predefined(Handle, Handle, &'static str);

pub(super) const COMM_WORLD: Predefined = Predefined(0x101, 0x4400_0000, "ompi_mpi_comm_world");
pub(super) const ERRORS_RETURN: Predefined =
    Predefined(0x143, 0x5400_0001, "ompi_mpi_errors_return");
pub(super) const BYTE: Predefined = Predefined(0x247, 0x4c00_010d, "ompi_mpi_byte");

impl Abi {
    /// `address_of` looks up a symbol of the library.
    pub(super) fn handle(
        self,
        name: Predefined,
        address_of: impl Fn(&str) -> Option<usize>,
    ) -> Option<Handle> {
        match self {
            Self::Standard => Some(name.0),
            Self::Mpich => Some(name.1),
            Self::OpenMpi => address_of(name.2),
        }
    }

    /// The handle that MPI has written into a zeroed one, in the form in which it is passed.
    pub(super) fn written(self, handle: Handle) -> Handle {
        if self == Self::Mpich { handle as c_int as Handle } else { handle }
    }

    /// The wildcards for the source and for the tag.
    pub(super) fn any_source_and_tag(self) -> (c_int, c_int) {
        match self {
            Self::Standard => (-1, -2),
            Self::Mpich => (-2, -1),
            Self::OpenMpi => (-1, -1),
        }
    }

    pub(super) fn thread_multiple(self) -> c_int {
        if self == Self::Standard { 4096 } else { 3 }
    }
}

/// As large as the largest `MPI_Status`.
#[repr(C, align(8))]
#[derive(Default)]
pub(super) struct Status([c_int; 8]);

impl Status {
    pub(super) fn source_and_tag(&self, abi: Abi) -> (c_int, c_int) {
        let first = if abi == Abi::Mpich { 2 } else { 0 };
        (self.0[first], self.0[first + 1])
    }
}

/// One of MPI's own collectives.
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "these are their names")]
pub(crate) enum Collective {
    AllGather,
    AllReduce(Reduction),
    AllToAll,
}

impl Collective {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::AllGather => "all-gather",
            Self::AllReduce(_) => "all-reduce",
            Self::AllToAll => "all-to-all",
        }
    }

    /// The bytes in what MPI takes for an element.
    pub(super) fn width(self) -> usize {
        if let Self::AllReduce(reduction) = self { reduction.width } else { 1 }
    }

    /// The bytes of the result among so many processes.
    pub(super) fn result_size(self, operand: usize, processes: usize) -> usize {
        if matches!(self, Self::AllGather) { operand.saturating_mul(processes) } else { operand }
    }
}

/// A reduction that MPI does as StableHLO defines it.
#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    pub(super) op: Predefined,
    pub(super) datatype: Predefined,
    /// The bytes in an element of `datatype`.
    pub(super) width: usize,
}

impl Reduction {
    /// MPI has no half-precision types, and its extremes of floats ignore NaN. Some libraries
    /// saturate narrow integers or compare unsigned ones as signed, so those are left out too.
    pub(crate) fn of(op: BinaryOp, element: ElementType) -> Option<Self> {
        use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        use ElementType::{C64, C128, F32, F64, I32, I64, U32, U64};
        let datatype = match (element, op) {
            (F32, Add | Multiply) | (C64, Add) => Predefined(0x210, 0x4c00_040a, "ompi_mpi_float"),
            (F64, Add | Multiply) | (C128, Add) => {
                Predefined(0x214, 0x4c00_080b, "ompi_mpi_double")
            }
            (I32, Maximum | Minimum) => Predefined(0x250, 0x4c00_0439, "ompi_mpi_int32_t"),
            (I64, Maximum | Minimum) => Predefined(0x258, 0x4c00_083a, "ompi_mpi_int64_t"),
            (_, Maximum | Minimum) => return None,
            // Unsigned arithmetic wraps, to the bits that signed arithmetic should give.
            (I32 | U32, _) => Predefined(0x251, 0x4c00_043d, "ompi_mpi_uint32_t"),
            (I64 | U64, _) => Predefined(0x259, 0x4c00_083e, "ompi_mpi_uint64_t"),
            _ => return None,
        };
        let op = match op {
            Add => Predefined(0x21, 0x5800_0003, "ompi_mpi_op_sum"),
            Minimum => Predefined(0x22, 0x5800_0002, "ompi_mpi_op_min"),
            Maximum => Predefined(0x23, 0x5800_0001, "ompi_mpi_op_max"),
            Multiply => Predefined(0x24, 0x5800_0004, "ompi_mpi_op_prod"),
            And => Predefined(0x28, 0x5800_0006, "ompi_mpi_op_band"),
            Or => Predefined(0x29, 0x5800_0008, "ompi_mpi_op_bor"),
            Xor => Predefined(0x2a, 0x5800_000a, "ompi_mpi_op_bxor"),
            _ => return None,
        };
        Some(Self { op, datatype, width: element.real().byte_width() })
    }
}
