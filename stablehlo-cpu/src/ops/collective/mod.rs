//! The collectives, over an environment that passes messages between pairs of devices.
//!
//! In each step a device sends all that it has to before it waits for anything. The devices of a
//! process share what crosses to the others, so that each byte crosses once.

mod all_reduce;
mod group;
mod library;
mod messages;
mod reducer;

pub(crate) use self::group::Group;
pub(crate) use self::messages::permute;
pub(crate) use self::reducer::Reducer;
