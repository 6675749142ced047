//! Creating a client: opening the hardware, and meeting the other processes if there are any.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::client::Runtime;
use super::device::LocalDevice;
use super::plugin::{Opened, Plugin};
use super::stored_topology;
use crate::collective::{DEFAULT_TIMEOUT, Exchange, Router, mpi};
use crate::{
    Cluster, Completion, CreateOptions, DeviceDescription, Error, Inbox, NamedValues, Result,
    Topology,
};

impl Plugin {
    pub(crate) fn create_client(&'static self, options: &CreateOptions) -> Result<Arc<Runtime>> {
        let opened = collective_timeout(options)
            .and_then(|timeout| Ok((timeout, matches_programs(options)?, self.open(options)?)));
        let own = opened.as_ref().map(|(.., opened)| &opened.topology).map_err(Error::clone);
        let topology = match options.cluster() {
            Some(cluster) => self.gather_topology(cluster, own)?,
            None => own?.clone(),
        };
        let (timeout, matches_programs, Opened { driver_version, issuers, client, .. }) = opened?;

        let router = Arc::new(Router::new(&topology));
        let inbox = Inbox(router.clone());
        let links = options.cluster().map(|cluster| {
            let own = client.connect(cluster, inbox.clone());
            // Otherwise the others would learn of a failure only when a collective timed out.
            cluster
                .all_gather("connected", own.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;
            own?.map_or_else(
                || mpi::connect(cluster, options, inbox, timeout),
                |own| Ok((own, None)),
            )
        });
        let (transport, collectives) = links.transpose()?.unzip();
        let is_mute = transport.as_ref().is_some_and(|transport| !transport.carries_messages());
        let store = options.cluster().filter(|_| is_mute).map(|cluster| cluster.store.clone());
        let exchange =
            Exchange { router, transport, collectives: collectives.flatten(), store, timeout };

        let process = options.cluster().map_or(0, Cluster::process_index);
        let first_id = topology.first_id_of(process);
        let devices = (issuers.into_iter().enumerate())
            .map(|(index, issuer)| Arc::new(LocalDevice::new(issuer, index, first_id + index)));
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
            matches_programs,
            launch_order: Mutex::new(Completion::ready()),
            client,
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

/// For a host that has yet to find its other processes; see [`mpi::broadcast`].
pub(crate) fn broadcast_over_mpi(bytes: &mut [u8]) -> Result<usize> {
    let options = &CreateOptions::default();
    mpi::broadcast(options, collective_timeout(options)?, bytes)
}

fn collective_timeout(options: &CreateOptions) -> Result<Duration> {
    let (name, variable) = ("collective_timeout", "PJRT_SDK_COLLECTIVE_TIMEOUT");
    let Some(seconds) = options.setting(name, variable, NamedValues::float)? else {
        return Ok(DEFAULT_TIMEOUT);
    };
    Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero()).ok_or_else(
        || {
            Error::invalid_argument(format_args!(
                "{name} or {variable} must be a positive number of seconds, not {seconds}"
            ))
        },
    )
}

fn matches_programs(options: &CreateOptions) -> Result<bool> {
    let setting =
        options.setting("match_programs", "PJRT_SDK_MATCH_PROGRAMS", NamedValues::bool)?;
    Ok(setting != Some(false))
}
