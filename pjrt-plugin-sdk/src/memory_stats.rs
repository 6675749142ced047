//! How much of a device's memory is used.

/// The state of a device's allocator, in bytes.
///
/// The SDK fills in what it can count itself, from the sizes of the live buffers, and
/// [`Device::memory_stats`](crate::Device::memory_stats) may correct or add to that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    /// In use now.
    pub in_use: u64,
    /// The most that has been in use.
    pub peak_in_use: Option<u64>,
    /// How many allocations there have been.
    pub allocations: Option<u64>,
    /// The largest allocation so far.
    pub largest_allocation: Option<u64>,
    /// The most that can be in use. Without it a host is told the size of the machine's memory if
    /// the client [shares that](crate::Client::SHARES_HOST_MEMORY), and otherwise `i64::MAX`.
    pub limit: Option<u64>,
    /// The largest allocation that would succeed now.
    pub largest_free_block: Option<u64>,
    /// Held by the allocator, in use or not.
    pub pool: Option<u64>,
}
