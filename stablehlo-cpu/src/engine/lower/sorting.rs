//! `sort` and top-k, when they order elements by an integer key.

use stablehlo_cpu_kernels::{Function, Ranking};
use stablehlo_ir::op::{ComparisonDirection, Sort};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, Op, Operation, RegionId};

use super::{Arrays, Lowerer, Readers};
use crate::engine::array::Array;
use crate::engine::graph::{Graph, Id, Kind};
use crate::engine::tasks::producing;
use crate::error::Error;
use crate::scalar::Bits;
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
        let (key, descending) = self.sort_key(operation.regions()[0], &rows)?;
        let mut kept = shape.clone();
        let axis = order[order.len() - 1];
        kept[order.len() - 1] = self.length_read(operation, axis).unwrap_or(x[0].shape[axis]);
        let ranks = self.graph.rank(key, descending, &shape, &kept)?;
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

    /// The keys of `rows`, if the comparator is `key(a) < key(b)` or the reverse. Equal nodes are
    /// merged, so applying it to `rows` and to stand-ins shows what each side depends on.
    fn sort_key(&mut self, region: RegionId, rows: &[Array]) -> Option<(Id, bool)> {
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
            let Kind::Map(mapper) = &self.graph[less].kind else { return None };
            (mapper.function()? == Function::Compare(ComparisonDirection::Lt))
                .then(|| self.graph[less].inputs.clone())
        };
        let (both, first, second) =
            (sides(rows, rows)?, sides(rows, &others)?, sides(&others, rows)?);
        let key = Some(both[0]).filter(|&key| key == both[1])?;
        [false, true].into_iter().find_map(|descending| {
            let side = usize::from(descending);
            (first[side] == key && second[1 - side] == key).then_some((key, descending))
        })
    }
}

impl Graph {
    pub(super) fn top_k(&mut self, x: &Array, shape: &[usize], largest: bool) -> Option<Arrays> {
        let key =
            if x.element.kind() == ElementKind::Float { self.order_key(x)? } else { x.clone() };
        let key = self.flat(&key);
        let ranks = self.rank(key, largest, &x.shape, shape)?;
        let positions =
            self.binary_with(BinaryOp::Remainder, &ranks, x.shape[x.rank() - 1] as Bits)?;
        Some([self.take(x, &ranks, &[], shape), positions].into_iter().collect())
    }

    /// The offsets of the first elements of each row of `keys`, as many as fill `kept`.
    fn rank(
        &mut self,
        keys: Id,
        descending: bool,
        shape: &[usize],
        kept: &[usize],
    ) -> Option<Array> {
        let (element, count) = (self[keys].element, self[keys].count);
        let sign = match element {
            ElementType::I32 | ElementType::I64 => 1 << (element.bit_width() - 1),
            ElementType::U32 | ElementType::U64 => 0,
            _ => return None,
        };
        i32::try_from(count).ok()?;
        let inverted = if descending { !sign } else { sign };
        let ranking = Ranking {
            width: element.byte_width(),
            inverted,
            length: *shape.last()?,
            kept: *kept.last()?,
        };
        let task = producing(4 * kept.iter().product::<usize>(), move |keys, out, threads| {
            ranking
                .run(keys[0].bytes(), out, threads)
                .ok_or_else(|| Error::out_of_memory("the room to sort in"))
        });
        Some(self.array(Kind::Kernel(task, 20 * count), &[keys], ElementType::I32, kept))
    }
}
