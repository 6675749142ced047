//! What a plugin says about itself.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::host::{self, Api, Client, Device, Extension, Value};

/// What can be learned without a client.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Library {
    pub api_version: String,
    pub slots: usize,
    pub null_slots: Vec<String>,
    pub extensions: Vec<Extension>,
    pub attributes: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub version: String,
    pub devices: Vec<DeviceSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceSummary {
    pub id: i32,
    pub kind: String,
    pub memories: Vec<String>,
}

impl Library {
    /// Whatever fails here is left empty, for the checks to report.
    pub fn of(api: &Api) -> Self {
        let (major, minor) = api.version();
        Self {
            api_version: format!("{major}.{minor}"),
            slots: api.slot_count(),
            null_slots: api.null_slots().into_iter().map(String::from).collect(),
            extensions: api.extensions().unwrap_or_default(),
            attributes: api.attributes().unwrap_or_default().into_iter().collect(),
        }
    }
}

impl Platform {
    pub fn of(client: &Client) -> host::Result<Self> {
        let summarize = |device: Device| {
            let memories = device.memories().unwrap_or_default();
            Ok(DeviceSummary {
                id: device.id()?,
                kind: device.description()?.kind()?,
                memories: memories.iter().filter_map(|memory| memory.kind().ok()).collect(),
            })
        };
        Ok(Self {
            name: client.platform_name()?,
            version: client.platform_version()?,
            devices: client.devices()?.into_iter().map(summarize).collect::<host::Result<_>>()?,
        })
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "API         {} with {} slots", self.api_version, self.slots)?;
        for slot in &self.null_slots {
            writeln!(f, "null slot   {slot}")?;
        }
        for Extension { name, struct_size, .. } in &self.extensions {
            writeln!(f, "extension   {name} ({struct_size} bytes)")?;
        }
        self.attributes
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "attribute   {name} = {value}"))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "platform    {} ({})", self.name, self.version.trim().replace('\n', "; "))?;
        self.devices.iter().try_for_each(|DeviceSummary { id, kind, memories }| {
            writeln!(f, "device {id:<4} {kind}, with memories: {}", memories.join(", "))
        })
    }
}
