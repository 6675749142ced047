//! Gives the elements of a strided array a node of their own, through as few copies as it can.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Axis, Layout, MAX_INTERLEAVED, Transfer};

use super::array::Array;
use super::fusion::UNCACHED_BYTES;
use super::graph::{Graph, Kind};
use super::node_id::Id;
use crate::storage::Storage;

impl Graph {
    /// A node that holds just the elements of `array`, in order.
    pub(super) fn flat(&mut self, array: &Array) -> Id {
        let (node, element, count) = (array.node, array.element, array.count());
        if count == 0 {
            return self.add(Kind::Constant(Storage::default()), &[], element, 0);
        }
        let layout = array.layout();
        if layout.is_contiguous() && count == self[node].count {
            return node;
        }
        if let Some(transfers) = self.rows_as_columns(node, &layout) {
            if !self.transposed_stacks.contains_key(&node) {
                let rows = self[node].inputs.clone();
                let columns = self.add(Kind::Assemble(transfers), &rows, element, count);
                self.transposed_stacks.insert(node, columns);
            }
            return self.transposed_stacks[&node];
        }
        let (source, layout) = self.through_repetition(node, &layout).unwrap_or((node, layout));
        self.add(Kind::View(layout), &[source], element, count)
    }

    /// A view of a node that repeats another, as a view of that other. The repeats are then not stored.
    fn through_repetition(&self, id: Id, part: &Layout) -> Option<(Id, Layout)> {
        let Kind::View(whole) = &self[id].kind else { return None };
        let source = self[id].inputs[0];
        let repeats = self[id].count > self[source].count && !Transfer::packing(whole).transposes();
        Some((source, repeats.then(|| whole.select(part))??))
    }

    /// If `layout` transposes a stack of a few long rows, the copies that stack them as columns.
    fn rows_as_columns(&self, id: Id, layout: &Layout) -> Option<Arc<[Transfer]>> {
        let Kind::Assemble(rows) = &self[id].kind else { return None };
        let (count, length) = (rows.len(), self[id].count / rows.len());
        let transposed =
            [Axis { size: count, stride: length as isize }, Axis { size: length, stride: 1 }];
        let is_worthwhile = count <= MAX_INTERLEAVED && self[id].bytes() >= UNCACHED_BYTES;
        (is_worthwhile && layout.offset() == 0 && layout.axes() == transposed).then_some(())?;
        let column = |(n, row): (usize, &Transfer)| {
            let [from, to, size] = row.as_run()?;
            let shape = [(length, [1, count as isize])].into_iter();
            ([to, size] == [n * length, length])
                .then(|| Transfer::new([from as isize, n as isize], shape))
        };
        rows.iter().enumerate().map(column).collect()
    }
}
