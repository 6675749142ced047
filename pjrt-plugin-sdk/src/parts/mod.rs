//! What most backends need between the traits and their driver.
//!
//! | The driver has | Use |
//! |---|---|
//! | A slow or coarse way to allocate | [`CachingAllocator`] |
//! | Fences that can only be polled | [`FencePoller`] |
//! | Fences that can only be waited on | [`FenceWaiter`] |
//! | DMA from special host memory only | [`StagingPool`] |
//! | Collectives among lists of devices | [`LaunchContext::replica_group`](crate::LaunchContext::replica_group) |

mod allocator;
mod fence;
mod segments;
mod staging;

pub use allocator::{Allocation, AllocatorOptions, CachingAllocator};
pub use fence::{FenceEvent, FencePoller, FenceWaiter};
pub use staging::{Staging, StagingPool};
