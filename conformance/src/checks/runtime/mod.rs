//! Clients, transfers, events, buffers and executables.

mod buffers;
mod callbacks;
mod client;
mod concurrency;
mod creation;
mod custom_calls;
mod devices;
mod donation;
mod events;
mod execution;
mod extensions;
mod host_buffers;
mod metadata;
mod misuse;
mod process;
mod serialization;
mod topology;
mod transfers;

use crate::check::Check;
use crate::suite::Suite;

pub fn register(checks: &mut Vec<Check>) {
    let mut add = |name: &str, register: fn(&mut Suite)| {
        register(&mut Suite::new(&format!("runtime.{name}"), checks))
    };
    add("client", client::register);
    add("device", devices::devices);
    add("memory", devices::memories);
    add("topology", topology::register);
    add("type", transfers::types);
    add("size", transfers::sizes);
    add("strides", transfers::strides);
    add("upload", host_buffers::uploads);
    add("download", host_buffers::downloads);
    add("event", events::register);
    add("buffer", buffers::buffers);
    add("copy", buffers::copies);
    add("create", creation::buffers);
    add("transfer_manager", creation::transfer_manager);
    add("executable", metadata::register);
    add("execute", execution::register);
    add("donation", donation::register);
    add("serialize", serialization::register);
    add("callback", callbacks::register);
    add("extension", extensions::register);
    add("custom_call", custom_calls::register);
    add("concurrent", concurrency::register);
    add("misuse", misuse::register);
    add("leak", process::leaks);
    add("process", process::manners);
}
