//! Creating a client: opening the hardware, and meeting the other processes if there are any.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::backend::{Adapter, Backend};
use super::client::{Plugin, Runtime};
use super::device::LocalDevice;
use super::exchange::Exchange;
use super::stored_topology;
use super::switchboard::Switchboard;
use crate::distributed::mpi;
use crate::panics::catch;
use crate::{
    Client, Cluster, CreateOptions, Device, DeviceDescription, Error, Health, Inbox, NamedValues,
    Result, Topology,
};

const DEFAULT_COLLECTIVE_TIMEOUT: Duration = Duration::from_secs(600);

/// A vendor's client, with all that is asked of it only once.
pub(super) struct Opened {
    topology: Topology,
    healths: Vec<Option<Health>>,
    driver_version: Option<String>,
    backend: Arc<dyn Backend>,
}

pub(super) fn open<C: Client>(options: &CreateOptions) -> Result<Opened> {
    let client = C::create(options)?;
    let topology = Topology::new(client.devices().iter().map(|device| DeviceDescription {
        attributes: device.attributes(),
        memory_kinds: device.memory_kinds().into(),
        ..DeviceDescription::new(device.kind())
    }));
    topology.validate()?;
    Ok(Opened {
        topology,
        healths: client.devices().iter().map(Device::health).collect(),
        driver_version: client.driver_version(),
        backend: Arc::new(Adapter(Arc::new(client))),
    })
}

impl Plugin {
    pub(crate) fn create_client(&'static self, options: &CreateOptions) -> Result<Arc<Runtime>> {
        let opened = collective_timeout(options)
            .and_then(|patience| Ok((patience, catch(|| (self.open)(options))?)));
        let own = opened.as_ref().map(|(_, opened)| &opened.topology).map_err(Error::clone);
        let topology = match options.cluster() {
            Some(cluster) => self.gather_topology(cluster, own)?,
            None => own?.clone(),
        };
        let (patience, Opened { healths, driver_version, backend, .. }) = opened?;

        let switchboard = Arc::new(Switchboard::new(&topology));
        let inbox = Inbox(switchboard.clone());
        let transport = options.cluster().map(|cluster| {
            let own = backend.connect(cluster, inbox.clone());
            // Otherwise the others would learn of a failure only when a collective timed out.
            cluster
                .all_gather("connected", own.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;
            own?.map_or_else(|| mpi::connect(cluster, options, inbox, patience), Ok)
        });
        let exchange = Exchange { switchboard, transport: transport.transpose()?, patience };

        let process = options.cluster().map_or(0, Cluster::process_index);
        let first_id = topology.devices.partition_point(|device| device.process < process);
        let devices = healths.into_iter().enumerate().map(|(index, health)| {
            Arc::new(LocalDevice::new(backend.clone(), index, first_id + index, health))
        });
        Ok(Arc::new(Runtime {
            plugin: self,
            version: match driver_version {
                Some(driver) => format!("{}, driver {driver}", self.version),
                None => self.version.clone(),
            },
            process,
            topology,
            devices: devices.collect(),
            exchange: Arc::new(exchange),
            launch_order: Mutex::new(()),
            backend,
        }))
    }

    /// The devices of all processes, in the order of the processes.
    fn gather_topology(&self, cluster: &Cluster, own: Result<&Topology>) -> Result<Topology> {
        let own = own
            .and_then(|topology| stored_topology::encode(self.platform, &self.version, topology));
        let mut all = Topology::default();
        for (process, bytes) in cluster.all_gather("devices", own)?.iter().enumerate() {
            let (version, theirs) = stored_topology::decode(self.platform, bytes)?;
            // Each process partitions programs alone, and all must come to the same result.
            if version != self.version {
                let ours = &self.version;
                let message = format!("process {process} runs {version}, but this one runs {ours}");
                return Err(Error::failed_precondition(message));
            }
            all.devices.extend(
                theirs.devices.into_iter().map(|device| DeviceDescription { process, ..device }),
            );
        }
        all.validate().map(|()| all)
    }
}

fn collective_timeout(options: &CreateOptions) -> Result<Duration> {
    let (name, variable) = ("collective_timeout", "PJRT_SDK_COLLECTIVE_TIMEOUT");
    let Some(seconds) = options.setting(name, variable, NamedValues::float)? else {
        return Ok(DEFAULT_COLLECTIVE_TIMEOUT);
    };
    Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero()).ok_or_else(
        || {
            Error::invalid_argument(format_args!(
                "{name} or {variable} must be a positive number of seconds, not {seconds}"
            ))
        },
    )
}
