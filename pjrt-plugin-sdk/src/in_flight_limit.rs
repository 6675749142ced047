//! How far a host may run ahead of a device.

/// The most unfinished work that a device is given. Past it, a host's call blocks until some ends.
///
/// A queued launch holds memory for its results long before it runs, so without a limit a loop in
/// Python would fill the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InFlightLimit {
    /// The count of launches, which is at least one.
    pub launches: usize,
    /// The bytes of their results, and apart from that the bytes of uploads and copies. A second
    /// launch or transfer is let in whatever its size, so that the device never runs dry.
    pub bytes: u64,
}

impl InFlightLimit {
    /// A limit of so many launches and bytes.
    pub fn new(launches: usize, bytes: u64) -> Self {
        Self { launches: launches.max(1), bytes }
    }
}

impl Default for InFlightLimit {
    /// 32 launches and 256 MiB.
    fn default() -> Self {
        Self::new(32, 256 << 20)
    }
}
