//! A set of devices, described without touching them.

use crate::error::require;
use crate::{Error, MemoryKind, NamedValues, Result};
use stablehlo_ir::limits::MAX_DEVICES;

/// The devices of a whole job, in the order of their ids. They need not be present.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Topology {
    /// Every device of every process.
    pub devices: Vec<DeviceDescription>,
    /// Facts about the whole, such as the shape of the interconnect.
    pub attributes: NamedValues,
}

/// One device of a [`Topology`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeviceDescription {
    /// As [`Device::kind`](crate::Device::kind).
    pub kind: String,
    /// The process that owns the device.
    pub process: usize,
    /// As [`Device::attributes`](crate::Device::attributes).
    pub attributes: NamedValues,
    /// As [`Device::memory_kinds`](crate::Device::memory_kinds).
    pub memory_kinds: Vec<MemoryKind>,
}

impl DeviceDescription {
    /// A device of process 0, with every kind of memory.
    pub fn new(kind: impl Into<String>) -> Self {
        let memory_kinds = MemoryKind::ALL.into();
        Self { kind: kind.into(), process: 0, attributes: NamedValues::new(), memory_kinds }
    }
}

impl Topology {
    /// A topology of `devices`, with no attributes.
    pub fn new(devices: impl IntoIterator<Item = DeviceDescription>) -> Self {
        Self { devices: devices.into_iter().collect(), attributes: NamedValues::new() }
    }

    /// Devices of one `kind`, as many as `count` says: `8`, or a product such as `2x4`.
    pub fn from_device_count(count: &str, kind: &str) -> Result<Self> {
        let product = count
            .split('x')
            .try_fold(1_usize, |product, factor| product.checked_mul(factor.trim().parse().ok()?));
        let devices = product.filter(|devices| (1..=MAX_DEVICES).contains(devices));
        let devices = devices.ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "unknown topology {count:?}: give a count of up to {MAX_DEVICES} devices, \
                 such as \"8\" or \"2x4\""
            ))
        })?;
        Ok(Self::new(vec![DeviceDescription::new(kind); devices]))
    }

    /// In a client's topology, where the devices are in the order of their processes.
    pub(crate) fn first_id_of(&self, process: usize) -> usize {
        self.devices.partition_point(|device| device.process < process)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let count = self.devices.len();
        require!(count <= MAX_DEVICES, "{count} devices are more than the limit of {MAX_DEVICES}");
        for (id, device) in self.devices.iter().enumerate() {
            let kinds = &device.memory_kinds;
            require!(kinds.contains(&MemoryKind::Device), "device {id} has no `device` memory");
            let repeats = (1..kinds.len()).any(|index| kinds[..index].contains(&kinds[index]));
            require!(!repeats, "device {id} lists a kind of memory twice");
            require!(device.process < MAX_DEVICES, "device {id} is in process {}", device.process);
        }
        Ok(())
    }
}
