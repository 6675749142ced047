//! One device of a backend.

use std::fmt;
use std::sync::{Arc, OnceLock};

use tracing::span::{EnteredSpan, Span};

use super::in_flight::InFlight;
use super::usage::Usage;
use crate::error::require;
use crate::launch::is_in_host_callback;
use crate::panics::catch;
use crate::{
    Client, Completion, CreateOptions, Device, Health, MemoryKind, MemoryStats, NamedValues,
    Placement, Result,
};

/// Issues work to one device of the backend `C`. Cheap to clone.
///
/// It keeps the client alive, as do the arrays and the work that it makes.
pub struct Issuer<C>(Arc<State<C>>);

struct State<C> {
    index: usize,
    /// Set if a host drives the device itself. A wrapper makes its own spans.
    traced_id: OnceLock<usize>,
    health: Option<Health>,
    usage: Usage,
    in_flight: Arc<InFlight>,
    client: Arc<C>,
}

impl<C: Client> Issuer<C> {
    /// An issuer for each of [`Client::devices`]. Make them once, right after the client, with the
    /// options that it was created with.
    pub fn for_each_device(client: &Arc<C>, options: &CreateOptions) -> Result<Vec<Self>> {
        let max_launches = max_launches(options)?;
        catch(|| {
            let issuers = client.devices().iter().enumerate().map(|(index, device)| {
                let mut limit = device.in_flight_limit();
                limit.launches = max_launches.unwrap_or(limit.launches);
                let (usage, in_flight) = (Usage::default(), InFlight::new(limit));
                let (health, client) = (device.health(), client.clone());
                Self(Arc::new(State {
                    index,
                    traced_id: OnceLock::new(),
                    health,
                    usage,
                    in_flight,
                    client,
                }))
            });
            Ok(issuers.collect())
        })
    }

    /// The device's memory: the sizes of its live arrays, as the backend corrects them.
    pub fn memory_stats(&self) -> Result<MemoryStats> {
        let mut stats = self.0.usage.stats();
        catch(|| {
            self.client().memory_stats(self.index(), &mut stats);
            Ok(stats)
        })
    }

    /// Starts the peak and the counts afresh.
    pub fn clear_memory_stats(&self) -> Result<()> {
        self.0.usage.clear();
        catch(|| {
            self.client().clear_memory_stats(self.index());
            Ok(())
        })
    }
}

impl<C> Issuer<C> {
    /// The backend.
    pub fn client(&self) -> &Arc<C> {
        &self.0.client
    }

    /// An index into [`Client::devices`].
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// Blocks while the device's unfinished launches are at its limit. A caller that could make
    /// [jobs](super::Job) without end calls it before each, on every device that the job involves.
    pub fn wait_for_launch_room(&self) {
        if !is_in_host_callback() {
            self.0.in_flight.wait_for_launch_room();
        }
    }

    /// The same for uploads, allocations and copies to this device.
    pub fn wait_for_transfer_room(&self) {
        self.0.in_flight.wait_for_transfer_room();
    }

    /// Shows the work in profiles, on the row of the device with this id.
    pub(crate) fn trace_as(&self, id: usize) {
        self.0.traced_id.get_or_init(|| id);
    }

    pub(super) fn enter_span(&self, make: impl FnOnce(usize) -> Span) -> Option<EnteredSpan> {
        self.0.traced_id.get().map(|&id| make(id).entered())
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn placement(&self, memory: MemoryKind) -> Placement {
        Placement::new(self.index(), memory)
    }

    pub(super) fn usage(&self) -> &Usage {
        &self.0.usage
    }

    pub(super) fn in_flight(&self) -> &Arc<InFlight> {
        &self.0.in_flight
    }

    /// Calls the backend to start work, unless the device is lost.
    pub(super) fn call<T>(&self, start: impl FnOnce(&C) -> Result<T>) -> Result<T> {
        self.0.health.as_ref().map_or(Ok(()), Health::check)?;
        catch(|| start(self.client()))
    }

    /// An event that follows `event`, but fails early if the device is lost.
    pub(super) fn unless_lost(&self, event: Completion) -> Completion {
        let Some(health) = self.0.health.as_ref().filter(|_| !event.is_ready()) else {
            return event;
        };
        let (promise, follower) = Completion::pending();
        event.forward_to(promise);
        health.watch(&follower);
        follower
    }
}

fn max_launches(options: &CreateOptions) -> Result<Option<usize>> {
    let (name, variable) = ("max_launches_in_flight", "PJRT_SDK_MAX_LAUNCHES_IN_FLIGHT");
    let Some(count) = options.setting(name, variable, NamedValues::int)? else { return Ok(None) };
    require!(count > 0, "{name} or {variable} must be at least 1, not {count}");
    Ok(Some(count as usize))
}

impl<C> Clone for Issuer<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C> fmt::Debug for Issuer<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Issuer(device {})", self.index())
    }
}
