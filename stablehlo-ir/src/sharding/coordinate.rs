//! Positions of partitions along an axis: what Shardy's and GSPMD's notations have in common.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::limits::MAX_DEVICES;
use crate::sdy::{AxisRef, Mesh};

/// The number of partitions in an arrangement of this shape.
pub(crate) fn partition_count(shape: impl IntoIterator<Item = usize>) -> Result<usize> {
    let count = shape
        .into_iter()
        .try_fold(1usize, usize::checked_mul)
        .filter(|count| (1..=MAX_DEVICES).contains(count));
    count.ok_or_else(|| {
        Error::invalid(format!("the number of partitions must be from 1 to {MAX_DEVICES}"))
    })
}

/// Checks that `order` lists each of `count` partitions once.
pub(crate) fn check_order(order: &[usize], count: usize) -> Result<()> {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    if !sorted.into_iter().eq(0..count) {
        return Err(Error::invalid(format!(
            "the devices of a mesh or sharding must be 0 to {}, each once",
            count - 1
        )));
    }
    Ok(())
}

/// A number below `size` for each partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Coordinate {
    pub size: usize,
    pub of: Vec<usize>,
}

impl Coordinate {
    /// The coordinate along one axis of a row-major array that holds the partitions in `order`.
    pub fn along(order: &[usize], stride: usize, size: usize) -> Self {
        let mut of = vec![0; order.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(position, &partition)| of[partition] = position / stride % size);
        Self { size, of }
    }

    /// The number that has these coordinates as digits, the most significant first.
    pub fn combine<'a>(
        partition_count: usize,
        digits: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Self> {
        let mut combined = Self { size: 1, of: vec![0; partition_count] };
        for digit in digits {
            combined.size *= digit.size;
            if combined.size > partition_count {
                return Err(overlapping_axes());
            }
            combined
                .of
                .iter_mut()
                .zip(&digit.of)
                .for_each(|(number, next)| *number = *number * digit.size + next);
        }
        Ok(combined)
    }

    /// Whether every number belongs to equally many partitions.
    pub fn is_even(&self) -> bool {
        let mut counts = vec![0; self.size];
        self.of.iter().for_each(|&number| counts[number] += 1);
        counts.iter().all(|&count| count == counts[0])
    }

    /// The partitions by increasing number, and among equals by increasing id.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.of.len()).collect();
        order.sort_by_key(|&partition| self.of[partition]);
        order
    }

    /// Groups that each have one partition for every number, in order, and agree on `fixed`.
    pub fn groups(&self, fixed: &Self) -> Vec<Vec<usize>> {
        let mut seen = BTreeMap::new();
        let mut groups = BTreeMap::new();
        for partition in self.order() {
            let copy = seen.entry((fixed.of[partition], self.of[partition])).or_insert(0);
            groups.entry((fixed.of[partition], *copy)).or_insert_with(Vec::new).push(partition);
            *copy += 1;
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_unstable();
        groups
    }
}

pub(crate) fn overlapping_axes() -> Error {
    Error::invalid("a sharding uses an axis, or a part of one, twice")
}

impl Mesh {
    /// The partition that a maximal mesh stands for.
    pub(crate) fn maximal(&self) -> Option<usize> {
        self.device_ids.first().copied().filter(|_| self.axes.is_empty())
    }

    /// The partition at each position.
    pub(crate) fn order(&self) -> Result<Vec<usize>> {
        let count = partition_count(self.axes.iter().map(|(_, size)| *size))?;
        if self.device_ids.is_empty() {
            return Ok((0..count).collect());
        }
        check_order(&self.device_ids, count).map(|()| self.device_ids.clone())
    }

    pub(crate) fn coordinate(&self, axis: &AxisRef) -> Result<Coordinate> {
        let order = self.order()?;
        let position = self.axes.iter().position(|(name, _)| **name == *axis.name);
        let position =
            position.ok_or_else(|| Error::invalid(format!("mesh {self} has no axis {axis}")))?;
        let whole = self.axes[position].1;
        let (outer, size) = axis.sub_axis.unwrap_or((1, whole));
        let Some(leading) =
            outer.checked_mul(size).filter(|&leading| whole.is_multiple_of(leading))
        else {
            return Err(Error::invalid(format!(
                "{axis} is not a factor of an axis of size {whole}"
            )));
        };
        let inner: usize = self.axes[position + 1..].iter().map(|(_, size)| size).product();
        Ok(Coordinate::along(&order, inner * (whole / leading), size))
    }

    /// The coordinate along several axes, outermost first.
    pub(crate) fn combined(&self, axes: &[AxisRef]) -> Result<Coordinate> {
        let count = self.order()?.len();
        let none = Coordinate::combine(count, [])?;
        axes.iter().try_fold(none, |outer, axis| {
            Coordinate::combine(count, [&outer, &self.coordinate(axis)?])
        })
    }

    /// The groups of partitions that differ only along `axes`.
    pub(crate) fn groups(&self, axes: &[AxisRef]) -> Result<Vec<Vec<usize>>> {
        let within = Self { axes: self.axes.clone(), device_ids: Vec::new() }.combined(axes)?;
        if !within.is_even() {
            return Err(overlapping_axes());
        }
        let order = self.order()?;
        let groups = within.groups(&Coordinate::combine(order.len(), [])?);
        Ok(groups
            .iter()
            .map(|positions| positions.iter().map(|&position| order[position]).collect())
            .collect())
    }
}
