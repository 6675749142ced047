//! Sizes past which input is refused, well above real use.

/// The devices of a job, a topology or a program.
pub(crate) const MAX_DEVICES: usize = 1 << 20;
