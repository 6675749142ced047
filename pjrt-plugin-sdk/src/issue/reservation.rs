//! Arrays that exist before the work that makes them has been issued.

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use super::array::{DeviceArray, Issued, Progress, Storage};
use super::issuer::Issuer;
use crate::error::require;
use crate::{Client, Completion, Error, MemoryKind, Promise, Result};

pub(super) type Arrays<C> = SmallVec<[DeviceArray<C>; 2]>;

/// The duty to give arrays their buffers. Dropping it fails them.
pub(super) struct Reservation<C: Client> {
    arrays: Arrays<C>,
    issued: Promise,
    defined: Promise,
}

/// One array whose value the host will supply.
pub(crate) struct Placeholder<C: Client> {
    pub(super) reservation: Reservation<C>,
    pub(super) supplied: Promise,
}

impl<C: Client> Reservation<C> {
    pub(super) fn new<'a>(
        issuer: &Issuer<C>,
        places: impl IntoIterator<Item = (&'a TensorType, MemoryKind)>,
        supplied: Completion,
    ) -> (Self, Arrays<C>, Progress) {
        let ((issued, exists), (defined, done)) = (Completion::pending(), Completion::pending());
        let progress = Progress { supplied, issued: exists, defined: done };
        let arrays: Arrays<C> = (places.into_iter())
            .map(|(ty, memory)| DeviceArray::empty(issuer, ty.clone(), memory, progress.clone()))
            .collect();
        (Self { arrays: arrays.clone(), issued, defined }, arrays, progress)
    }

    pub(super) fn for_one(
        issuer: &Issuer<C>,
        ty: &TensorType,
        memory: MemoryKind,
        supplied: Completion,
    ) -> (Self, DeviceArray<C>) {
        let (reservation, mut arrays, _) = Self::new(issuer, [(ty, memory)], supplied);
        (reservation, arrays.swap_remove(0))
    }

    /// The array of a reservation for one.
    pub(super) fn array(&self) -> &DeviceArray<C> {
        &self.arrays[0]
    }

    pub(super) fn fulfil(self, mut work: Issued<C>) {
        // The arrays go first, so that whoever hears of the events may be their last holder.
        self.arrays.into_iter().for_each(|array| work.store_next(&array));
        work.done.forward_to(self.defined);
        match work.buffers {
            Some(_) => self.issued.complete(Ok(())),
            None => work.done.forward_to(self.issued),
        }
    }

    pub(super) fn fail(self, error: Error) {
        self.fulfil(Issued::failed(error));
    }

    /// Gives the one array the memory of `source`, which must be ready.
    pub(super) fn share(self, source: DeviceArray<C>) {
        self.array().store(Storage::Shared(source.owner().clone()));
        drop((self.arrays, source));
        self.defined.complete(Ok(()));
        self.issued.complete(Ok(()));
    }
}

impl<C: Client> Issuer<C> {
    /// An array now, whose value comes later.
    pub(crate) fn reserve(
        &self,
        ty: &TensorType,
        memory: MemoryKind,
    ) -> (DeviceArray<C>, Placeholder<C>) {
        let (supplied, awaited) = Completion::pending();
        let (reservation, array) = Reservation::for_one(self, ty, memory, awaited);
        (array, Placeholder { reservation, supplied })
    }
}

impl<C: Client> Placeholder<C> {
    pub(crate) fn fail(self, error: Error) {
        self.reservation.fail(error);
        self.supplied.complete(Ok(()));
    }

    pub(crate) fn check_alias(&self, source: &DeviceArray<C>) -> Result<()> {
        let own = &self.reservation.array().0;
        let is_beside = own.issuer.is(&source.0.issuer) && own.memory == source.0.memory;
        require!(is_beside, "the buffer is in another memory");
        require!(!Arc::ptr_eq(own, &source.0), "a buffer cannot stand in for itself");
        Ok(())
    }

    /// Gives the array the value of `source`, without a copy, once the host has ended `gate`.
    pub(crate) fn alias(self, source: DeviceArray<C>, gate: Completion) {
        let Progress { supplied, defined, .. } = source.0.progress.clone();
        Completion::all([supplied, gate.clone()]).forward_to(self.supplied);
        Completion::all([defined, gate]).then(move |outcome| match outcome {
            Ok(()) => self.reservation.share(source),
            Err(error) => self.reservation.fail(error),
        });
    }
}
