//! The axes of a contraction, grouped into batches, rows, columns and depth.

use std::cmp::Reverse;

use stablehlo_ir::ElementType;

use crate::layout::Layout;

/// Up to this many products, plain loops are as quick as any. They also round as the reference
/// interpreter does, which StableHLO's test files expect.
const TINY_PRODUCTS: usize = 512;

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

/// A batch of matrix products on `f32` or `f64`.
#[derive(Debug)]
pub struct Contraction {
    pub(super) element: ElementType,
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
    /// Whether each result is best computed as one long dot product.
    pub(super) is_dots: bool,
    pub(super) is_tiny: bool,
}

impl Contraction {
    /// `offsets` are those of the operands' first elements. No size may be zero.
    ///
    /// # Panics
    /// Unless the result is dense in some order of its axes.
    pub fn new(element: ElementType, indices: &[Index], offsets: [isize; 2]) -> Self {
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
        let is_dots = k >= 32
            && m.min(n) <= 4
            && [0, 1].iter().all(|&side| layout(Role::Depth, side).is_contiguous());
        if is_dots {
            is_swapped = n > m;
        }
        let ((a, rows, m), (b, columns, n)) = match ((0, Role::Row, m), (1, Role::Column, n)) {
            (left, right) if is_swapped => (right, left),
            in_order => in_order,
        };
        Self {
            element,
            is_swapped,
            batch: [a, b, 2].map(|side| layout(Role::Batch, side)),
            rows: [a, 2].map(|side| layout(rows, side)),
            columns: [b, 2].map(|side| layout(columns, side)),
            depth: [a, b].map(|side| layout(Role::Depth, side)),
            sizes: [batches, m, n, k],
            is_dots,
            is_tiny: (batches * m * n).saturating_mul(k) <= TINY_PRODUCTS,
        }
    }

    /// Roughly the nanoseconds that it takes one thread.
    pub fn cost(&self) -> usize {
        let [batches, m, n, k] = self.sizes;
        let each = m.saturating_mul(n).saturating_mul(k) / 40;
        let traffic = (m + n).saturating_mul(k).saturating_add(m * n) / 8;
        each.saturating_add(traffic).saturating_add(20).saturating_mul(batches)
    }

    /// For each result, its offset and those of the left and right factors of its terms.
    pub fn sums(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = [usize; 2]>)> {
        let [batches, m, n, k] = self.sizes;
        (0..batches * m * n).map(move |position| {
            let [a, b, out] = self.corner(position / (m * n), position / n % m, position % n);
            let terms = (0..k).map(move |term| {
                let (a, b) = (a + self.depth[0].at(term), b + self.depth[1].at(term));
                if self.is_swapped { [b as usize, a as usize] } else { [a as usize, b as usize] }
            });
            (out as usize, terms)
        })
    }

    /// The offsets in `a`, `b` and the result at which one sum starts.
    #[inline(always)]
    pub(super) fn corner(&self, batch: usize, row: usize, column: usize) -> [isize; 3] {
        [
            self.batch[0].at(batch) + self.rows[0].at(row),
            self.batch[1].at(batch) + self.columns[0].at(column),
            self.batch[2].at(batch) + self.rows[1].at(row) + self.columns[1].at(column),
        ]
    }
}
