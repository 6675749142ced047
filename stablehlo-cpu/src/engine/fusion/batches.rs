//! A scatter that computes its updates a batch at a time, so that the whole is never stored.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use stablehlo_cpu_kernels::{Combiner, Windows};

use super::compiled::{Fusion, Input};
use crate::engine::context::Context;

/// A batch stays in the cache, and is still worth sharing among threads. It is larger than any tile.
pub(in crate::engine) const BATCH_BYTES: usize = 512 << 10;

pub(in crate::engine) struct BatchedPut {
    /// It has one output.
    pub(in crate::engine) updates: Fusion,
    pub(in crate::engine) windows: Arc<Windows>,
    pub(in crate::engine) combiner: Option<Combiner>,
}

impl BatchedPut {
    fn window_bytes(&self) -> usize {
        self.windows.layout().count() * self.updates.outputs[0].width
    }

    /// Room for a batch, after the part of a window that the batch before has left.
    pub(in crate::engine) fn buffer_bytes(&self) -> usize {
        BATCH_BYTES + self.window_bytes()
    }

    /// `inputs` are the offsets, and then the fusion's.
    pub(in crate::engine) fn run(
        &self,
        target: &mut [u8],
        buffer: &mut [u8],
        inputs: &[&[u8]],
        context: &Context,
    ) {
        let (fusion, window, mut offsets) = (&self.updates, self.window_bytes(), inputs[0]);
        let program = fusion.program(fusion.nanoseconds, context.tiering);
        let inputs: SmallVec<[_; 8]> = inputs[1..].iter().map(|x| Input::Apart(x)).collect();
        let (tiling, width) = (&program.tiling, fusion.outputs[0].width);
        let (step, mut held) = (BATCH_BYTES / (tiling.size * width), 0);
        for first in (0..program.tile_count).step_by(step) {
            let tiles = first..program.tile_count.min(first + step);
            let end = held + tiling.outputs(tiles.clone(), None) * width;
            let outputs = smallvec![&mut buffer[held..end]];
            fusion.fill_tiles(program, tiles, &inputs, outputs, context.threads);
            held = end % window;
            let these;
            (these, offsets) = offsets.split_at(end / window * size_of::<i32>());
            let batch = &buffer[..end - held];
            self.windows.put(target, these, batch, self.combiner.as_ref(), context.threads);
            buffer.copy_within(end - held..end, 0);
        }
    }
}
