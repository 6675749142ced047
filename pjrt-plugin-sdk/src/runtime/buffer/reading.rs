//! Getting a buffer's value out to the host.

use std::ops::Range;

use bytes::Bytes;
use stablehlo_ir::TensorType;

use super::state::BufferState;
use crate::host_memory::{LentSpace, Strides};
use crate::runtime::backend::Array;
use crate::{Completion, HostDestination, Result};

/// A hold on a buffer's value, which deleting or donating the buffer does not disturb.
pub(crate) struct Reader {
    contents: Array,
    ty: TensorType,
}

impl BufferState {
    pub(crate) fn reader(&self) -> Result<Reader> {
        Ok(Reader { contents: self.contents()?, ty: self.tensor_type().clone() })
    }
}

impl Reader {
    pub(crate) fn download(self, space: LentSpace) -> Completion {
        self.contents.download(HostDestination::lent(self.ty, space))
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
            let (mut written, mut outcome) = (0, Ok(()));
            Strides::new(&transposed, &steps)?.for_each_run(&transposed, |offset, size| {
                if outcome.is_ok() {
                    outcome = space.write(written, &bytes[offset..offset + size]);
                }
                written += size;
            });
            outcome
        })
    }

    /// Writes a range of the value's bytes, which the caller has checked.
    pub(crate) fn download_range(self, range: Range<usize>, mut space: LentSpace) -> Completion {
        if range.len() == self.ty.byte_size() {
            return self.download(space);
        }
        let (promise, done) = Completion::pending();
        self.contents.progress().defined.clone().then(move |_| {
            let mut written = None;
            self.contents.clone().with_host_view(&mut |bytes| {
                written = (!space.overlaps(bytes)).then(|| space.write(0, &bytes[range.clone()]));
            });
            let staged = || self.read_and(move |bytes| space.write(0, &bytes[range]));
            written.map_or_else(staged, Completion::from).forward_to(promise);
        });
        done
    }

    fn read_and(self, consume: impl FnOnce(Bytes) -> Result<()> + Send + 'static) -> Completion {
        let (promise, done) = Completion::pending();
        self.contents.read_then(Box::new(|bytes| promise.complete(bytes.and_then(consume))));
        done
    }
}
