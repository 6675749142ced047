//! Launches pieces on the backend, by the rules that the SDK keeps towards it.

use std::collections::VecDeque;
use std::sync::Arc;

use pjrt_plugin_sdk::{Client, Completion, Error, Executable, Launch, LaunchContext, Result};

use super::Data;
use crate::PartialClient;
use crate::compiled::{Compiled, DevicePiece};
use crate::datum::Datum;
use crate::link::{Link, Resident};

/// How far a launch may run ahead of a stream-ordered device. Each piece in flight holds memory.
const PIECES_IN_FLIGHT: usize = 2;

pub(super) struct Launches<'a, C: PartialClient> {
    compiled: &'a Arc<Compiled<C>>,
    link: &'a Arc<Link<C>>,
    context: &'a LaunchContext,
    in_flight: VecDeque<InFlight<C>>,
}

/// What must outlive a piece's work.
struct InFlight<C: Client> {
    launch: Launch<C::Buffer, C::Event>,
    event: Option<Arc<C::Event>>,
    done: Completion,
}

impl<'a, C: PartialClient> Launches<'a, C> {
    pub(super) fn new(
        compiled: &'a Arc<Compiled<C>>,
        link: &'a Arc<Link<C>>,
        context: &'a LaunchContext,
    ) -> Self {
        Self { compiled, link, context, in_flight: VecDeque::new() }
    }

    pub(super) fn launch(&mut self, piece: &DevicePiece<C>, inputs: Data<C>) -> Result<Data<C>> {
        let (mut dependencies, mut awaited) = (Vec::new(), Vec::new());
        for datum in &inputs {
            let Resident { event, defined, .. } = datum.to_device(self.link)?;
            if !C::STREAM_ORDERED || defined.is_ready() {
                defined.wait()?;
            } else if !dependencies.iter().any(|known| Arc::ptr_eq(known, event)) {
                dependencies.push(event.clone());
                awaited.push(defined.clone());
            }
        }
        if piece.is_ordered {
            self.settle()?;
        }

        let arguments = inputs.into_iter().map(Datum::into_argument);
        let launch = Launch::new(self.context.clone(), arguments, piece.result_types.clone());
        // Stored first, so that its arguments are kept even if the backend fails or panics.
        let flight = self.in_flight.push_back_mut(InFlight {
            launch: launch.after(dependencies),
            event: None,
            done: Completion::all(awaited),
        });
        let (buffers, event) =
            piece.executable.launch(&self.link.client, &mut flight.launch)?.into_parts();
        flight.done = Completion::all([flight.done.clone(), self.link.follow(&event)]);
        let (event, done) = (flight.event.insert(event.into()).clone(), flight.done.clone());

        let (returned, expected) = (buffers.len(), piece.result_types.len());
        if returned != expected {
            done.keep_alive((buffers, self.link.clone()));
            let message = format!("the backend returned {returned} results, not {expected}");
            return Err(Error::internal(message));
        }
        let results = piece.result_types.iter().zip(buffers).map(|(ty, buffer)| {
            Datum::on_device(Resident::new(
                self.link,
                ty.clone(),
                buffer,
                event.clone(),
                done.clone(),
            ))
        });
        let results = results.collect();
        self.wait_until(if C::STREAM_ORDERED { PIECES_IN_FLIGHT } else { 0 })?;
        Ok(results)
    }

    /// Waits for every piece, so that what acts on the world next comes after them.
    pub(super) fn settle(&mut self) -> Result<()> {
        self.wait_until(0)
    }

    pub(super) fn end(self) -> Completion {
        Completion::all(self.in_flight.iter().map(|flight| flight.done.clone()))
    }

    fn wait_until(&mut self, left_in_flight: usize) -> Result<()> {
        while self.in_flight.len() > left_in_flight {
            self.in_flight[0].done.wait()?;
            self.in_flight.pop_front();
        }
        Ok(())
    }
}

impl<C: PartialClient> Drop for Launches<'_, C> {
    fn drop(&mut self) {
        for flight in self.in_flight.drain(..) {
            flight.done.clone().keep_alive((flight, self.compiled.clone()));
        }
    }
}
