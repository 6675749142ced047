//! The parts that a vendor builds a driver from, through their public API.

mod allocator;
mod fences;
mod staging;
