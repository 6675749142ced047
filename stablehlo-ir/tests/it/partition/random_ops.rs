//! One random op of each kind that has a partitioning rule.

use stablehlo_ir::op::{self, ComparisonDirection};
use stablehlo_ir::{BinaryOp, Builder, Literal, Op, Result, Type, UnaryOp, Value};

use super::random_programs::{Generator, dims_of, tensor};

pub(super) fn replaced<T: Clone>(dims: &[T], dim: usize, size: T) -> Vec<T> {
    [&dims[..dim], &[size], &dims[dim + 1..]].concat()
}

pub(super) fn except(rank: usize, dim: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != dim).collect()
}

impl Generator {
    pub(super) fn single_op(&mut self, b: &mut Builder, x: Value) -> Result<Value> {
        let dims = dims_of(b, x);
        let (rank, dim) = (dims.len(), self.random.below(dims.len()));
        let zeros = vec![0; rank];
        match self.random.below(28) {
            0 | 1 => {
                let (op, y) = (
                    self.random.pick(&[
                        BinaryOp::Add,
                        BinaryOp::Subtract,
                        BinaryOp::Multiply,
                        BinaryOp::Minimum,
                    ]),
                    self.operand(b, &dims),
                );
                b.binary(op, x, y)
            }
            2 => {
                let (iota, negated) = (b.iota(tensor(&dims), dim), b.unary(UnaryOp::Negate, x)?);
                let is_less = b.compare(ComparisonDirection::Lt, iota, x)?;
                b.select(is_less, iota, negated)
            }
            3 => b.transpose(x, &self.random.permutation(rank)),
            4 | 5 => b.reshape(x, &self.factorization(dims.iter().product())),
            6 => {
                let mut wider: Vec<_> =
                    dims.iter().map(|&size| if size == 1 { self.size() } else { size }).collect();
                wider.insert(dim, self.size());
                b.broadcast_in_dim(x, &wider, &except(rank + 1, dim))
            }
            7 => {
                let start: Vec<_> = dims.iter().map(|&size| self.random.below(size) / 2).collect();
                let limit = replaced(
                    &dims,
                    dim,
                    start[dim] + 1 + self.random.below(dims[dim] - start[dim]),
                );
                let strides = replaced(&vec![1; rank], dim, 1 + self.random.below(3));
                b.op(
                    Op::Slice(
                        op::Slice::default()
                            .start_indices(start)
                            .limit_indices(limit)
                            .strides(strides),
                    ),
                    &[x],
                )
            }
            8 => {
                let shape = replaced(&dims, dim, self.size());
                let y = self.operand(b, &shape);
                b.concatenate(&[y, x, y][self.random.below(2)..], dim)
            }
            9 => {
                let edge = |amount: i64| {
                    (0..rank).map(|other| if other == dim { amount } else { 0 }).collect()
                };
                let pad = op::Pad::default()
                    .edge_padding_low(edge(self.random.pick(&[0, 1, 5])))
                    .edge_padding_high(edge(self.random.pick(&[-1, 3])))
                    .interior_padding(replaced(&zeros, dim, self.random.pick(&[0, 0, 1, 2])));
                let fill = self.operand(b, &[]);
                let padded = b.op(Op::Pad(pad), &[x, fill])?;
                b.op(
                    Op::Reverse(op::Reverse::default().dimensions(vec![self.random.below(rank)])),
                    &[padded],
                )
            }
            10 => {
                let (combiner, init) = (self.combiner(), self.operand(b, &[]));
                let reduced: Vec<_> =
                    (0..rank).filter(|&other| other == dim || self.random.one_in(3)).collect();
                b.reduce(combiner, x, init, &reduced)
            }
            11 | 12 => self.dot(b, x, &dims),
            13 => {
                let sizes = self.window(&dims);
                let starts: Vec<_> = (0..rank).map(|_| self.operand(b, &[])).collect();
                if self.random.one_in(2) {
                    return b.dynamic_slice(x, &starts, &sizes);
                }
                let update = self.operand(b, &sizes);
                b.op(Op::DynamicUpdateSlice, &[&[x, update], &starts[..]].concat())
            }
            14 => {
                let scalar = Type::from(tensor(&[]));
                let less = b.region([scalar.clone(), scalar], |b, pair| {
                    Ok(vec![b.compare(ComparisonDirection::Lt, pair[0], pair[1])?])
                })?;
                Ok(b.inferred(
                    Op::Sort(op::Sort::default().dimension(dim as i64 - rank as i64)),
                    &[x],
                    &[less],
                )?[0])
            }
            15 | 16 => self.reduce_window(b, x, &dims),
            17..=20 if rank == 3 => self.convolution(b, x, &dims),
            21 => self.select_and_scatter(b, x, &dims, dim),
            22 => self.best_position(b, x, &dims, dim),
            23 => self.update_window(b, x, &dims),
            24 => self.pick_from_each_row(b, x, &dims, dim),
            _ => self.gather_or_scatter(b, x, &dims, dim),
        }
    }

    /// The sizes of a part of an array.
    pub(super) fn window(&mut self, dims: &[usize]) -> Vec<usize> {
        dims.iter()
            .map(|&size| if self.random.one_in(3) { size } else { 1 + self.random.below(size) })
            .collect()
    }

    /// As `argmax`, whose body is no single op.
    fn best_position(
        &mut self,
        b: &mut Builder,
        x: Value,
        dims: &[usize],
        dim: usize,
    ) -> Result<Value> {
        let body = b.region(vec![Type::from(tensor(&[])); 4], |b, p| {
            let (is_more, is_same) = (
                b.compare(ComparisonDirection::Gt, p[0], p[2])?,
                b.compare(ComparisonDirection::Eq, p[0], p[2])?,
            );
            let (first, best) =
                (b.binary(BinaryOp::Minimum, p[1], p[3])?, b.select(is_more, p[1], p[3])?);
            Ok(vec![b.binary(BinaryOp::Maximum, p[0], p[2])?, b.select(is_same, first, best)?])
        })?;
        let [lowest, last] = [i32::MIN, i32::MAX].map(|number| b.constant(Literal::scalar(number)));
        let positions = b.iota(tensor(dims), dim);
        Ok(b.inferred(
            Op::Reduce(op::Reduce::default().dimensions(vec![dim])),
            &[x, positions, lowest, last],
            &[body],
        )?[1])
    }

    fn factorization(&mut self, mut count: usize) -> Vec<usize> {
        let mut dims = Vec::new();
        for _ in 0..self.random.below(3) {
            let divisors: Vec<_> = (1..=count).filter(|&size| count.is_multiple_of(size)).collect();
            dims.push(self.random.pick(&divisors));
            count /= dims[dims.len() - 1];
        }
        [dims, vec![count]].concat()
    }

    fn dot(&mut self, b: &mut Builder, x: Value, dims: &[usize]) -> Result<Value> {
        let order = self.random.permutation(dims.len());
        let (contracted, batch) =
            (order[0], order.get(1).copied().filter(|_| self.random.one_in(2)));
        let shape: Vec<_> = [self.size(), dims[contracted]]
            .into_iter()
            .chain(batch.map(|batch| dims[batch]))
            .collect();
        let dot = op::DotGeneral::default()
            .lhs_contracting_dimensions(vec![contracted])
            .rhs_contracting_dimensions(vec![1])
            .lhs_batching_dimensions(Vec::from_iter(batch))
            .rhs_batching_dimensions(Vec::from_iter(batch.map(|_| 2)));
        let y = self.operand(b, &shape);
        b.op(Op::DotGeneral(dot), &[x, y])
    }
}
