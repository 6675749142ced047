//! Positions in arrays, as sums that can be taken apart again.
//!
//! Every op sees a position in row-major order. One that moves data splits it into coordinates
//! and joins those anew, so most divisions cancel here and never reach a kernel.

use std::ops;
use std::rc::Rc;

use crate::kernel::{Builder, Value, Word};

/// A constant plus multiples of atoms, which are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Index {
    terms: Vec<(Atom, i64)>,
    constant: i64,
}

/// A number from zero to one less than its size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Atom {
    Value {
        value: Value,
        size: i64,
    },
    /// `of / divisor % size`.
    Digit {
        of: Rc<Index>,
        divisor: i64,
        size: i64,
    },
}

impl Atom {
    fn size(&self) -> i64 {
        let (Self::Value { size, .. } | Self::Digit { size, .. }) = self;
        *size
    }
}

impl From<usize> for Index {
    fn from(constant: usize) -> Self {
        Self::default() + constant as i64
    }
}

impl Index {
    /// `word` is below `size` wherever the index is used.
    pub(super) fn of(word: Word, size: usize) -> Self {
        match word.known() {
            Some(constant) => (constant as usize).min(size.saturating_sub(1)).into(),
            None => Self::atom(Atom::Value { value: word.value, size: size as i64 }),
        }
    }

    fn atom(atom: Atom) -> Self {
        Self { terms: if atom.size() > 1 { vec![(atom, 1)] } else { Vec::new() }, constant: 0 }
    }

    /// The least and the greatest that it can be.
    pub(super) fn range(&self) -> (i64, i64) {
        self.terms.iter().fold((self.constant, self.constant), |(least, most), (atom, factor)| {
            let extreme = (atom.size() - 1) * factor;
            (least + extreme.min(0), most + extreme.max(0))
        })
    }

    pub(super) fn join(coordinates: impl IntoIterator<Item = Self>, dims: &[usize]) -> Self {
        coordinates
            .into_iter()
            .zip(dims)
            .fold(Self::default(), |sum, (next, &size)| sum * size as i64 + next)
    }

    pub(super) fn coordinates(&self, dims: &[usize]) -> Vec<Self> {
        let mut stride = 1;
        let from_the_last = dims.iter().rev().map(|&size| {
            let next = stride * size.max(1);
            self.digit(std::mem::replace(&mut stride, next), size)
        });
        let mut coordinates: Vec<_> = from_the_last.collect();
        coordinates.reverse();
        coordinates
    }

    pub(super) fn split<const N: usize>(&self, dims: [usize; N]) -> [Self; N] {
        self.coordinates(&dims).try_into().expect("there is a coordinate for each dimension")
    }

    /// The position in an array of `dims`, of this position among its `axes` alone.
    pub(super) fn along(&self, axes: &[usize], dims: &[usize]) -> Self {
        let sizes: Vec<_> = axes.iter().map(|&axis| dims[axis]).collect();
        let stride = |axis: usize| dims[axis + 1..].iter().product::<usize>() as i64;
        let coordinates = self.coordinates(&sizes).into_iter().zip(axes);
        coordinates
            .fold(Self::default(), |sum, (coordinate, &axis)| sum + coordinate * stride(axis))
    }

    /// `self / divisor % size`, for an index that is not negative.
    pub(super) fn digit(&self, divisor: usize, size: usize) -> Self {
        self.signed_digit(divisor.max(1) as i64, size.max(1) as i64)
    }

    fn signed_digit(&self, divisor: i64, size: i64) -> Self {
        let period = divisor.saturating_mul(size);
        let rest = self.partition(period).1;
        if rest.range().1 < divisor {
            return Self::default();
        }
        if divisor == 1 && rest.range().1 < size {
            return rest;
        }
        // Terms that add up to less than a factor of the divisor cannot change the quotient.
        let factors =
            rest.terms.iter().map(|(_, factor)| greatest_common_divisor(factor.abs(), divisor));
        let exact =
            factors.filter(|&unit| unit > 1 && rest.partition(unit).1.range().1 < unit).max();
        if let Some(unit) = exact {
            return rest.partition(unit).0.signed_digit(divisor / unit, size);
        }
        let size = size.min(rest.range().1 / divisor + 1);
        if let ([(Atom::Digit { of, divisor: inner, size: inner_size }, 1)], 0) =
            (&rest.terms[..], rest.constant)
        {
            let is_whole = of.range().1 / inner < *inner_size;
            if is_whole || inner_size % (divisor * size) == 0 {
                return of.signed_digit(inner * divisor, size);
            }
        }
        Self::atom(Atom::Digit { of: rest.into(), divisor, size })
    }

    /// `q` and `r` with `self = q * unit + r`, where the least `r` is from zero to below `unit`.
    fn partition(&self, unit: i64) -> (Self, Self) {
        let (multiples, others): (Vec<_>, _) =
            self.terms.iter().cloned().partition(|(_, factor)| factor % unit == 0);
        let rest = Self { terms: others, constant: self.constant };
        let constant = rest.range().0.div_euclid(unit);
        let terms = multiples.into_iter().map(|(atom, factor)| (atom, factor / unit)).collect();
        (Self { terms, constant }, rest + -(constant * unit))
    }

    /// Replaces two neighbouring digits of one number by a longer one.
    fn with_digits_joined(mut self) -> Self {
        let mut pairs = (0..self.terms.len())
            .flat_map(|low| (0..self.terms.len()).map(move |high| (low, high)));
        let joined = pairs.find_map(|(low, high)| match (&self.terms[low], &self.terms[high]) {
            (
                (Atom::Digit { of, divisor, size }, factor),
                (Atom::Digit { of: other, divisor: above, size: more }, scale),
            ) if low != high && *scale == factor * size => {
                // Each has lost the terms that could not matter to it.
                let is_below =
                    other.signed_digit(*divisor, *size) == Self::atom(self.terms[low].0.clone());
                (*above == divisor * size && (of == other || is_below))
                    .then(|| (low, high, other.signed_digit(*divisor, size * more) * *factor))
            }
            _ => None,
        });
        let Some((low, high, digit)) = joined else { return self };
        self.terms.remove(low.max(high));
        self.terms.remove(low.min(high));
        self + digit
    }

    pub(super) fn to_word<'k>(&self, builder: &'k Builder<'k>) -> Word<'k> {
        let (base, offset) = self.to_base_and_offset(builder);
        base + offset
    }

    /// Two parts whose sum does not wrap. Neighbours share the first.
    pub(super) fn to_base_and_offset<'k>(&self, builder: &'k Builder<'k>) -> (Word<'k>, u32) {
        let term = |(atom, factor): &(Atom, i64)| {
            let word = match atom {
                Atom::Value { value, .. } => Word { builder, value: *value },
                Atom::Digit { of, divisor, size } => {
                    let quotient = of.to_word(builder) / *divisor as u32;
                    if of.range().1 / divisor < *size { quotient } else { quotient % *size as u32 }
                }
            };
            word * *factor as u32
        };
        let mut terms: Vec<_> = self.terms.iter().map(term).collect();
        // What a loop does not change is then added up before it.
        terms.sort_by_key(|word| builder.depth_of(word.value));
        let offset = self.range().0.max(0);
        (
            terms
                .into_iter()
                .fold(builder.word((self.constant - offset) as u32), |sum, term| sum + term),
            offset as u32,
        )
    }
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl ops::Add for Index {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (atom, factor) in other.terms {
            match self.terms.binary_search_by(|(known, _)| known.cmp(&atom)) {
                Ok(position) => self.terms[position].1 += factor,
                Err(position) => self.terms.insert(position, (atom, factor)),
            }
        }
        self.terms.retain(|&(_, factor)| factor != 0);
        (self + other.constant).with_digits_joined()
    }
}

impl ops::Add<i64> for Index {
    type Output = Self;

    fn add(self, constant: i64) -> Self {
        Self { constant: self.constant + constant, ..self }
    }
}

impl ops::Mul<i64> for Index {
    type Output = Self;

    fn mul(mut self, scale: i64) -> Self {
        self.terms.retain_mut(|(_, factor)| {
            *factor *= scale;
            *factor != 0
        });
        Self { constant: self.constant * scale, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;
    use crate::kernel::{Expression, Type};

    fn evaluate(index: &Index, at: i64) -> i64 {
        let atom = |atom: &Atom| match atom {
            Atom::Value { .. } => at,
            Atom::Digit { of, divisor, size } => evaluate(of, at) / divisor % size,
        };
        index.constant + index.terms.iter().map(|(each, factor)| atom(each) * factor).sum::<i64>()
    }

    fn position_among(count: usize) -> Index {
        let target = Target::default();
        let builder = Builder::new(&target);
        Index::of(
            Word { builder: &builder, value: builder.pure(Type::Word, Expression::LocalId) },
            count,
        )
    }

    #[test]
    fn coordinates_join_into_the_position_that_they_came_from() {
        let position = position_among(360);
        assert_eq!(Index::join(position.coordinates(&[3, 4, 5, 6]), &[3, 4, 5, 6]), position);
    }

    #[test]
    fn any_chain_of_digits_and_sums_keeps_its_value() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..3000 {
            let mut known = vec![(position_among(240), (0..240).collect::<Vec<i64>>())];
            for _ in 0..6 {
                let [(a, xs), (b, ys)] =
                    [(); 2].map(|()| known[random.usize(..known.len())].clone());
                let [m, n] = [(); 2].map(|()| random.i64(1..13));
                let (most, pairs) = (a.range().1, xs.iter().zip(&ys));
                let (index, values): (_, Vec<_>) = match random.u8(..4) {
                    0 => (a * m + b + n, pairs.map(|(x, y)| x * m + y + n).collect()),
                    1 => (a * -1 + most, pairs.map(|(x, _)| most - x).collect()),
                    2 => {
                        let [high, low] = a.split([n as usize, m as usize]);
                        (high * m + low, pairs.map(|(x, _)| x % (m * n)).collect())
                    }
                    _ => (a.digit(m as usize, n as usize), pairs.map(|(x, _)| x / m % n).collect()),
                };
                assert_eq!(
                    (0..240).map(|at| evaluate(&index, at)).collect::<Vec<_>>(),
                    values,
                    "{index:?}"
                );
                known.push((index, values));
            }
        }
    }
}
