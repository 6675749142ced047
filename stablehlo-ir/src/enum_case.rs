//! The generic form of the enums in [`op`](crate::op).

/// A case of any of StableHLO's enums, as a generic attribute holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnumCase {
    pub(crate) kind: &'static str,
    pub(crate) name: &'static str,
    pub(crate) number: u64,
    pub(crate) vhlo_code: u64,
}

impl EnumCase {
    /// The name of the enum, such as `comparison_direction`.
    pub fn kind(self) -> &'static str {
        self.kind
    }

    /// The name of the case, such as `EQ`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The codes of the enum and of the case in bytecode.
    pub(crate) fn codes(self) -> (u64, u64) {
        (self.vhlo_code, self.number)
    }
}
