//! Getting a buffer's value out: to the host, or to another memory.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use stablehlo_ir::TensorType;

use super::buffer::BufferState;
use super::contents::Contents;
use super::creation::{Memory, Placeholder};
use super::device::LocalDevice;
use super::value_type::ValueType;
use crate::error::require;
use crate::export::LentSpace;
use crate::host_memory::Strides;
use crate::{Code, Completion, Event, HostDestination, Result};

/// A hold on a buffer's value, which deleting or donating the buffer does not disturb.
pub(crate) struct Reader {
    contents: Arc<Contents>,
    ty: TensorType,
    device: Arc<LocalDevice>,
}

impl BufferState {
    pub(crate) fn reader(&self) -> Result<Reader> {
        let (ty, device) = (self.tensor_type().clone(), self.device.clone());
        Ok(Reader { contents: self.contents()?, ty, device })
    }

    pub(crate) fn copy_to(&self, to: Memory) -> Result<Self> {
        let reader = self.reader()?;
        let (copy, placeholder) = to.reserve(self.ty.clone());
        to.device.unless_lost(reader.contents.defined.clone()).then(|outcome| {
            match outcome.and_then(|()| reader.device.check_health()) {
                Ok(()) => reader.copy_into(placeholder),
                Err(error) => placeholder.fail(error),
            }
        });
        Ok(copy)
    }

    /// The same bytes as another type.
    pub(crate) fn bitcast(&self, ty: ValueType) -> Result<Self> {
        let (from, to) = (self.tensor_type(), ty.tensor());
        let bits = |ty: &TensorType| ty.element().bit_width().min(8);
        let same_size = bits(from) == bits(to) && from.byte_size() == to.byte_size();
        require!(same_size, "a {from} cannot be cast to a {to}, which has another size");
        let reader = self.reader()?;
        let (cast, placeholder) = self.location().reserve(ty);
        reader.read(|bytes| drop(placeholder.fill(bytes)));
        Ok(cast)
    }
}

impl Reader {
    pub(crate) fn download(self, space: LentSpace) -> Completion {
        let (destination, filled) = HostDestination::lent(self.ty.clone(), space);
        Completion::all([self.download_to(destination), filled])
    }

    /// Writes the value with its dimensions in the order `major_to_minor`.
    pub(crate) fn download_transposed(
        self,
        major_to_minor: &[usize],
        mut space: LentSpace,
    ) -> Completion {
        let (strides, dims) = (Strides::row_major(&self.ty), self.ty.dims());
        let steps: Vec<_> =
            major_to_minor.iter().map(|&axis| strides.steps()[axis] as i64).collect();
        let dims: Vec<_> = major_to_minor.iter().map(|&axis| dims[axis]).collect();
        let transposed = TensorType::new(self.ty.element(), dims);
        self.read_and(move |bytes| {
            let mut written = 0;
            Strides::new(&transposed, &steps)?.for_each_run(&transposed, |offset, size| {
                space.write(written, &bytes[offset..offset + size]);
                written += size;
            });
            Ok(())
        })
    }

    /// Writes a range of the value's bytes, which the caller has checked.
    pub(crate) fn download_range(self, range: Range<usize>, mut space: LentSpace) -> Completion {
        if range.len() == self.ty.byte_size() {
            return self.download(space);
        }
        after(&self.contents.defined.clone(), move || {
            match self.device.backend.host_view(self.contents.stored().buffer()) {
                Ok(Some(bytes)) if bytes.len() == self.ty.byte_size() => {
                    space.write(0, &bytes[range]);
                    Completion::ready()
                }
                _ => self.read_and(move |bytes| {
                    space.write(0, &bytes[range]);
                    Ok(())
                }),
            }
        })
    }

    /// The value must be ready.
    fn copy_into(self, placeholder: Placeholder) {
        let device = &placeholder.reservation.device;
        let _span = tracing::info_span!("copy", device = device.id, ty = %self.ty).entered();
        let (from, to) = (self.contents.stored().buffer(), device.placement(placeholder.memory));
        match device.issue(|backend| backend.copy(from, to)) {
            Ok(issued) => placeholder.reservation.fulfil(issued),
            Err(error) if error.code() == Code::Unimplemented => {
                self.read(|bytes| drop(placeholder.fill(bytes)));
            }
            Err(error) => placeholder.fail(error),
        }
    }

    fn download_to(self, destination: HostDestination) -> Completion {
        after(&self.contents.defined.clone(), move || {
            let (device, ty) = (&self.device, &self.ty);
            let _span = tracing::info_span!("download", device = device.id, %ty).entered();
            let buffer = self.contents.stored().buffer();
            let started =
                device.check_health().and_then(|()| device.backend.download(buffer, destination));
            started.inspect(|done| device.watch(done)).unwrap_or_else(Completion::failed)
        })
    }

    /// Calls `consume` with the value, in memory of the SDK's.
    fn read(self, consume: impl FnOnce(Result<Bytes>) + Send + 'static) {
        // Wait first, so that the staging memory is not held while the value is computed.
        self.contents.defined.clone().then(move |outcome| {
            match outcome.and_then(|()| HostDestination::staged(self.ty.clone())) {
                Err(error) => consume(Err(error)),
                Ok((destination, staged)) => {
                    let done = self.download_to(destination);
                    staged.after(done.clone()).then(|_| consume(staged.wait(done)));
                }
            }
        });
    }

    fn read_and(self, consume: impl FnOnce(Bytes) -> Result<()> + Send + 'static) -> Completion {
        let (promise, done) = Completion::pending();
        self.read(|bytes| promise.complete(bytes.and_then(consume)));
        done
    }
}

/// The event of `work`, which starts once `gate` has succeeded.
fn after(gate: &Completion, work: impl FnOnce() -> Completion + Send + 'static) -> Completion {
    let proceed = |outcome: Result<()>| outcome.map_or_else(Completion::failed, |()| work());
    if let Some(outcome) = gate.outcome() {
        return proceed(outcome);
    }
    let (promise, done) = Completion::pending();
    gate.then(|outcome| proceed(outcome).on_ready(promise));
    done
}
