//! `sort`, when it orders elements by keys. One of which only the first are read is top-k.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Function, Ranking};
use stablehlo_ir::op::{ComparisonDirection, Sort};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, Op, Operation, RegionId};

use super::{Arrays, Lowerer, Readers};
use crate::engine::array::Array;
use crate::engine::context::Fill;
use crate::engine::graph::{Graph, Kind};
use crate::engine::node_id::Id;
use crate::error::Error;
use crate::tensor::Dims;

impl Lowerer<'_> {
    pub(super) fn sort(&mut self, op: &Sort, operation: &Operation, x: &[Array]) -> Option<Arrays> {
        let mut order: Dims = (0..x[0].rank()).collect();
        order.swap(op.dimension.rem_euclid(x[0].rank() as i64) as usize, x[0].rank() - 1);
        let shape = x[0].permuted(&order).shape;
        let rows: Arrays = x
            .iter()
            .map(|x| Array::dense(self.graph.flat(&x.permuted(&order)), x.element, &shape))
            .collect();
        let keys = self.sort_keys(operation.regions()[0], &rows)?;
        let mut kept = shape.clone();
        let axis = order[order.len() - 1];
        kept[order.len() - 1] = self.length_read(operation, axis).unwrap_or(x[0].shape[axis]);
        // Each sort is stable, so going from the last key to the first orders by all.
        let mut ranks: Option<Array> = None;
        for (position, &(key, descending)) in keys.iter().enumerate().rev() {
            let (graph, kept) = (&mut self.graph, if position == 0 { &kept } else { &shape });
            let mut key = Array::dense(key, graph[key].element, &shape);
            if let Some(ranks) = &ranks {
                key = graph.take(&key, ranks, &[], &shape);
            }
            let next = graph.rank(&key, descending, kept)?;
            ranks = Some(ranks.map_or(next.clone(), |ranks| graph.take(&ranks, &next, &[], kept)));
        }
        let ranks = ranks?;
        // The rest of each row has no memory, and the slices that follow leave it out.
        let sorted = |row| {
            Array { shape: shape.clone(), ..self.graph.take(row, &ranks, &[], &kept) }
                .permuted(&order)
        };
        Some(rows.iter().map(sorted).collect())
    }

    /// How far along an axis the results are read, if only slices read them. That is top-k.
    fn length_read(&self, operation: &Operation, axis: usize) -> Option<usize> {
        operation.results().iter().try_fold(1, |length: usize, &result| {
            match self.readers[result.index()] {
                Readers::None => Some(length),
                Readers::One(reader) if let Op::Slice(slice) = self.module[reader].op() => {
                    let is_empty = slice
                        .start_indices
                        .iter()
                        .zip(&slice.limit_indices)
                        .any(|(start, limit)| start == limit);
                    (!is_empty).then(|| length.max(slice.limit_indices[axis]))
                }
                _ => None,
            }
        })
    }

    /// The keys of `rows` and whether each descends, if the comparator compares `key(a)` with
    /// `key(b)` for one key after another. Equal nodes are merged, so applying it to `rows` and to
    /// stand-ins shows what each side depends on.
    fn sort_keys(&mut self, region: RegionId, rows: &[Array]) -> Option<Vec<(Id, bool)>> {
        let shape = &rows[0].shape;
        let others: Arrays = rows
            .iter()
            .map(|row| self.graph.array(Kind::Result, &[], row.element, shape))
            .collect();
        let mut sides = |left: &[Array], right: &[Array]| {
            let pairs: Vec<_> =
                left.iter().zip(right).flat_map(|(a, b)| [a.clone(), b.clone()]).collect();
            let less = self.lift(region, &pairs, shape)?.remove(0);
            let less = self.graph.flat(&less);
            self.graph.compared_pairs(less)
        };
        let (both, first, second) =
            (sides(rows, rows)?, sides(rows, &others)?, sides(&others, rows)?);
        let keys = both.iter().enumerate().map(|(n, &[key, same])| {
            let (first, second) = (first.get(n)?, second.get(n)?);
            let side = (0..2)
                .find(|&side| key == same && first[side] == key && second[1 - side] == key)?;
            Some((key, side == 1))
        });
        keys.collect()
    }
}

impl Graph {
    /// Each `[a, b]` of a node that is `a < b`, or `a < b || a == b && ...` with more such.
    fn compared_pairs(&self, mut id: Id) -> Option<Vec<[Id; 2]>> {
        let operands = |id: Id, function: Function| match &self[id].kind {
            Kind::Map(mapper) if mapper.function() == Some(function) => {
                Some([self[id].inputs[0], self[id].inputs[1]])
            }
            _ => None,
        };
        let mut pairs = Vec::new();
        while let Some([less, otherwise]) = operands(id, Function::Binary(BinaryOp::Or)) {
            let [a, b] = operands(less, Function::Compare(ComparisonDirection::Lt))?;
            let [equal, rest] = operands(otherwise, Function::Binary(BinaryOp::And))?;
            operands(equal, Function::Compare(ComparisonDirection::Eq))
                .filter(|&pair| pair == [a, b] || pair == [b, a])?;
            pairs.push([a, b]);
            id = rest;
        }
        pairs.push(operands(id, Function::Compare(ComparisonDirection::Lt))?);
        Some(pairs)
    }

    /// Integers that compare as these floats do. NaN, which wins no comparison, goes last.
    fn comparable_bits(&mut self, x: &Array, descending: bool) -> Option<Array> {
        // Adding zero makes the two zeros equal.
        let bits = self.binary_with(BinaryOp::Add, x, 0).and_then(|x| self.order_key(&x))?;
        let lowest = 1 << (bits.element.bit_width() - 1);
        let last = self.scalar(bits.element, if descending { lowest } else { lowest - 1 });
        let is_nan = self.compare(ComparisonDirection::Ne, x, x)?;
        self.select(&is_nan, &last, &bits)
    }

    /// The offsets of the first elements of each row of `keys`, as many as fill `kept`.
    fn rank(&mut self, keys: &Array, descending: bool, kept: &[usize]) -> Option<Array> {
        let count = i32::try_from(keys.count()).ok()? as usize;
        let keys = match keys.element.kind() {
            ElementKind::Float => self.comparable_bits(keys, descending)?,
            ElementKind::Bool => self.convert(keys, ElementType::U8)?,
            _ => keys.clone(),
        };
        let sign =
            u64::from(keys.element.kind() == ElementKind::Signed) << (keys.element.bit_width() - 1);
        let ranking = Ranking {
            width: keys.element.byte_width(),
            inverted: if descending { !sign } else { sign },
            length: *keys.shape.last()?,
            kept: *kept.last()?,
        };
        let task: Fill = Arc::new(move |out, keys, threads| {
            ranking
                .run(keys[0], out, threads)
                .ok_or_else(|| Error::out_of_memory("the room to sort in"))
        });
        let keys = self.flat(&keys);
        Some(self.array(Kind::Kernel(task, 20 * count), &[keys], ElementType::I32, kept))
    }
}
