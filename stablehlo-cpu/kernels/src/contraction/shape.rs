//! The axes of a contraction, grouped into batches, rows, columns and depth.

use std::cmp::Reverse;

use crate::elementwise::Map;
use crate::layout::Layout;

/// What the first- and the second-level cache hold beside the rest of a product, in bytes.
const FIRST_LEVEL: usize = 24 << 10;
const SECOND_LEVEL: usize = 512 << 10;
/// The most terms for which a narrow row is widened as a whole.
const LONGEST_NARROW_ROW: usize = 1 << 15;

/// The type in which products are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// `f32`.
    Single,
    /// `f64`.
    Double,
    /// Integers of 32 bits, which wrap.
    Word,
    /// Integers of 64 bits, which wrap.
    Long,
    /// As `Word`, where each element of an operand is two signed terms of 16 bits.
    Pairs,
    /// As `Word`, where each element of an operand is four terms of 8 bits. They are unsigned on the
    /// [`column_side`](Contraction::column_side), and signed on the other.
    Quads,
    /// As `Single`, where each element of an operand is two terms of `bf16`. Subnormals may be flushed.
    Bf16Pairs,
}

impl Arithmetic {
    /// Whether this CPU has an instruction for [`Quads`](Self::Quads), which are slow otherwise.
    pub fn has_quads() -> bool {
        crate::simd::has_vnni()
    }

    /// Whether [`Bf16Pairs`](Self::Bf16Pairs) are quicker than `Single` on this CPU.
    pub fn has_bf16_pairs() -> bool {
        crate::simd::has_fast_bf16()
    }

    pub(super) fn width(self) -> usize {
        if matches!(self, Self::Double | Self::Long) { 8 } else { 4 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// Each result is one long dot product.
    Dots,
    Direct,
    Blocks,
}

/// The large operand is stored in a narrower type, and converted a part at a time.
pub(super) struct Narrow {
    pub(super) width: usize,
    pub(super) widen: Map,
}

/// From this many columns on, a few rows are best multiplied by `b` as it streams past.
pub(super) const STREAMED_COLUMNS: usize = 256;

/// What an axis is to the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An axis of both operands and of the result.
    Batch,
    /// An axis of the left operand and of the result.
    Row,
    /// An axis of the right operand and of the result.
    Column,
    /// An axis of both operands, which is summed.
    Depth,
}

/// One axis of a [`Contraction`].
#[derive(Clone, Copy, Debug)]
pub struct Index {
    /// What it is to the product.
    pub role: Role,
    /// Its size.
    pub size: usize,
    /// Its strides in the left operand, the right one and the result; 0 where it is absent.
    pub strides: [isize; 3],
}

/// A batch of matrix products.
pub struct Contraction {
    pub(super) arithmetic: Arithmetic,
    /// Whether `a` is the right operand and `b` the left.
    pub(super) is_swapped: bool,
    /// In `a`, `b` and the result.
    pub(super) batch: [Layout; 3],
    /// In `a` and the result.
    pub(super) rows: [Layout; 2],
    /// In `b` and the result. Vectors run along these.
    pub(super) columns: [Layout; 2],
    /// In `a` and `b`.
    pub(super) depth: [Layout; 2],
    /// The number of batches, rows, columns and terms.
    pub(super) sizes: [usize; 4],
    pub(super) method: Method,
    /// It is about `a` for dots, and otherwise about `b`.
    pub(super) narrow: Option<Narrow>,
    /// The fewest elements that `a`, `b` and the result can have.
    pub(super) extents: [usize; 3],
}

impl Contraction {
    /// `offsets` are those of the operands' first elements. No size may be zero.
    ///
    /// # Panics
    /// Unless the result is dense in some order of its axes.
    pub fn new(arithmetic: Arithmetic, indices: &[Index], offsets: [isize; 2]) -> Self {
        let mut indices: Vec<_> = indices.iter().copied().filter(|index| index.size != 1).collect();
        indices.sort_by_key(|index| Reverse(index.strides[2]));
        let kept = || indices.iter().filter(|index| index.role != Role::Depth);
        let result = Layout::new(0, kept().map(|index| (index.size, index.strides[2])));
        assert!(result.is_contiguous() && result.count() > 0, "the result is not dense");

        let size = |role| indices.iter().filter(|i| i.role == role).map(|i| i.size).product();
        let [batches, m, n, k]: [usize; 4] =
            [Role::Batch, Role::Row, Role::Column, Role::Depth].map(size);
        let innermost = kept().rfind(|index| index.role != Role::Batch).map(|index| index.role);
        let mut is_swapped = match innermost {
            // A few columns would leave most of each vector empty.
            Some(Role::Row) => m > 4 || m >= n,
            _ => n <= 4 && m > n,
        };

        let side = usize::from(is_swapped);
        indices.sort_by_key(|i| (i.role == Role::Depth).then(|| Reverse(i.strides[side].abs())));
        let layout = |role, side: usize| {
            let group = indices.iter().filter(|index| index.role == role);
            let offset = if role == Role::Batch && side < 2 { offsets[side] } else { 0 };
            Layout::new(offset, group.map(|index| (index.size, index.strides[side])))
        };
        let is_dots = k >= if m.min(n) == 1 { 2 } else { 32 }
            && m.min(n) <= 4
            && [0, 1].iter().all(|&side| layout(Role::Depth, side).is_contiguous());
        if is_dots {
            is_swapped = n > m;
        }
        let ((a, rows, m), (b, columns, n)) = match ((0, Role::Row, m), (1, Role::Column, n)) {
            (left, right) if is_swapped => (right, left),
            in_order => in_order,
        };
        let mut shape = Self {
            arithmetic,
            is_swapped,
            batch: [a, b, 2].map(|side| layout(Role::Batch, side)),
            rows: [a, 2].map(|side| layout(rows, side)),
            columns: [b, 2].map(|side| layout(columns, side)),
            depth: [a, b].map(|side| layout(Role::Depth, side)),
            sizes: [batches, m, n, k],
            method: if is_dots { Method::Dots } else { Method::Blocks },
            narrow: None,
            extents: [0; 3],
        };
        let Self { batch, rows, columns, depth, .. } = &shape;
        shape.extents = [
            extent([&batch[0], &rows[0], &depth[0]]),
            extent([&batch[1], &columns[0], &depth[1]]),
            extent([&batch[2], &rows[1], &columns[1]]),
        ];
        if !is_dots && shape.suits_direct() {
            shape.method = Method::Direct;
        }
        shape
    }

    fn suits_direct(&self) -> bool {
        let ([_, m, n, k], is_dense) = (self.sizes, self.columns[0].is_contiguous());
        let (low, high) = self.depth[1].bounds();
        let reach =
            ((high - low) as usize).saturating_add(n).saturating_mul(self.arithmetic.width());
        let bytes = k.saturating_mul(n).saturating_mul(self.arithmetic.width());
        let fits = match (is_dense, m) {
            (true, ..=4) => reach <= SECOND_LEVEL || n < STREAMED_COLUMNS,
            // Far rows of `b` would crowd into a few sets of the cache.
            (true, _) => reach <= FIRST_LEVEL && m <= 64 || n < 16 && bytes <= FIRST_LEVEL,
            (false, _) => bytes <= 4096 && m <= 64,
        };
        fits && self.columns[1].is_contiguous()
            && self.rows.iter().chain(&self.depth).all(|x| x.axes().len() == 1)
    }

    /// Along which operand, 0 for the left, vectors run.
    pub fn column_side(&self) -> usize {
        usize::from(!self.is_swapped)
    }

    /// Which operand, 0 for the left, it can read in a narrower type.
    pub fn widening_side(&self) -> Option<usize> {
        match self.method {
            Method::Dots => (self.sizes[3] <= LONGEST_NARROW_ROW).then_some(self.is_swapped.into()),
            Method::Direct => None,
            Method::Blocks => Some(self.column_side()),
        }
    }

    /// Says that the operand on the [`widening_side`](Self::widening_side) has elements of `width`
    /// bytes, which `widen` converts.
    pub fn widen_with(&mut self, widen: Map, width: usize) {
        assert!(self.widening_side().is_some());
        self.narrow = Some(Narrow { width, widen });
    }

    /// Roughly the nanoseconds that it takes one thread.
    pub fn cost(&self) -> usize {
        let [batches, m, n, k] = self.sizes;
        let each = m.saturating_mul(n).saturating_mul(k) / 40;
        let traffic = (m + n).saturating_mul(k).saturating_add(m * n) / 8;
        each.saturating_add(traffic).saturating_add(20).saturating_mul(batches)
    }
}

fn extent(groups: [&Layout; 3]) -> usize {
    let bounds = groups.map(Layout::bounds);
    let (low, high) = bounds.iter().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    assert!(low >= 0, "a contraction starts before its array");
    high as usize + 1
}
