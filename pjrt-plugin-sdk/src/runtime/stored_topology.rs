//! A topology as bytes: for hosts' cache keys, for storing, and for other processes.

use std::collections::BTreeMap;

use prost::Message;

use super::envelope::Envelope;
use crate::error::require;
use crate::stored_values::{StoredValue, restore_values, store_values};
use crate::{DeviceDescription, Error, MemoryKind, Result, Topology};

const ENVELOPE: Envelope = Envelope { what: "topology", magic: b"PJRTSDKT", version: 1 };

#[derive(Message)]
struct StoredTopology {
    #[prost(string, tag = 1)]
    platform: String,
    #[prost(string, tag = 2)]
    platform_version: String,
    #[prost(message, repeated, tag = 3)]
    devices: Vec<StoredDevice>,
    #[prost(btree_map = "string, message", tag = 4)]
    attributes: BTreeMap<String, StoredValue>,
}

#[derive(Message)]
struct StoredDevice {
    #[prost(string, tag = 1)]
    kind: String,
    #[prost(uint64, tag = 2)]
    process: u64,
    #[prost(btree_map = "string, message", tag = 3)]
    attributes: BTreeMap<String, StoredValue>,
    #[prost(string, repeated, tag = 4)]
    memory_kinds: Vec<String>,
}

pub(crate) fn encode(platform: &str, version: &str, topology: &Topology) -> Result<Vec<u8>> {
    let devices = topology.devices.iter().map(|device| StoredDevice {
        kind: device.kind.clone(),
        process: device.process as u64,
        attributes: store_values(&device.attributes),
        memory_kinds: device.memory_kinds.iter().map(|kind| kind.name().into()).collect(),
    });
    ENVELOPE.seal(&StoredTopology {
        platform: platform.into(),
        platform_version: version.into(),
        devices: devices.collect(),
        attributes: store_values(&topology.attributes),
    })
}

/// Also gives the platform version that wrote it.
pub(crate) fn decode(platform: &str, bytes: &[u8]) -> Result<(String, Topology)> {
    let stored: StoredTopology = ENVELOPE.open(bytes)?;
    require!(
        stored.platform == platform,
        "the topology is for {}, not {platform}",
        stored.platform
    );
    let devices = stored.devices.into_iter().map(|device| {
        let memory_kinds = device.memory_kinds.iter().map(|name| {
            MemoryKind::from_name(name).ok_or_else(|| {
                Error::invalid_argument(format_args!("unknown memory kind {name:?}"))
            })
        });
        Ok(DeviceDescription {
            memory_kinds: memory_kinds.collect::<Result<_>>()?,
            kind: device.kind,
            process: device.process as usize,
            attributes: restore_values(device.attributes),
        })
    });
    let devices = devices.collect::<Result<_>>()?;
    let topology = Topology { devices, attributes: restore_values(stored.attributes) };
    topology.validate().map(|()| (stored.platform_version, topology))
}
