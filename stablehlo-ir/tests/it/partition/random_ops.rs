//! One random op of each kind that has a partitioning rule.

use stablehlo_ir::op::{self, ComparisonDirection};
use stablehlo_ir::{BinaryOp, Builder, ElementType, Literal, Op, Result, Type, UnaryOp, Value};

use super::random_programs::{Generator, dims_of, tensor};

fn replaced(dims: &[usize], dim: usize, size: usize) -> Vec<usize> {
    [&dims[..dim], &[size], &dims[dim + 1..]].concat()
}

fn except(rank: usize, dim: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != dim).collect()
}

impl Generator {
    pub(super) fn single_op(&mut self, b: &mut Builder, x: Value) -> Result<Value> {
        let dims = dims_of(b, x);
        let (rank, dim) = (dims.len(), self.random.below(dims.len()));
        let zeros = vec![0; rank];
        match self.random.below(19) {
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
                let start = replaced(&zeros, dim, self.random.below(dims[dim]));
                let strides = replaced(&vec![1; rank], dim, 1 + self.random.below(2));
                b.op(
                    Op::Slice(
                        op::Slice::default()
                            .start_indices(start)
                            .limit_indices(dims)
                            .strides(strides),
                    ),
                    &[x],
                )
            }
            8 => {
                let shape = replaced(&dims, dim, self.size());
                let y = self.operand(b, &shape);
                b.concatenate(&[x, y], dim)
            }
            9 => {
                let edge = |amount: i64| {
                    (0..rank).map(|other| if other == dim { amount } else { 0 }).collect()
                };
                let pad = op::Pad::default()
                    .edge_padding_low(edge(1))
                    .edge_padding_high(edge(self.random.pick(&[-1, 3])))
                    .interior_padding(zeros);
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
                let sizes = replaced(&dims, dim, 1 + self.random.below(dims[dim]));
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
            15 => {
                let padding = (0..rank).map(|other| (i64::from(other == dim), 0)).collect();
                let window = op::ReduceWindow::default()
                    .window_dimensions(replaced(&vec![1; rank], dim, 2))
                    .padding(padding);
                let (zero, add) = (
                    b.constant(Literal::scalar(0i32)),
                    b.combiner(BinaryOp::Add, ElementType::I32)?,
                );
                let id =
                    b.push(Op::ReduceWindow(window), &[x, zero], &[add], [tensor(&dims).into()]);
                Ok(b.module()[id].results()[0])
            }
            16 if rank == 3 => Ok(self.convolution(b, x, &dims)),
            _ => self.gather_or_scatter(b, x, &dims, dim),
        }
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

    /// Over batch, feature and one spatial dimension, in groups of either kind or none.
    fn convolution(&mut self, b: &mut Builder, x: Value, dims: &[usize]) -> Value {
        let groups = |size: usize, is_grouped: bool| {
            if is_grouped && size.is_multiple_of(2) { 2 } else { 1 }
        };
        let kind = self.random.below(4);
        let (batch_groups, feature_groups) =
            (groups(dims[0], kind == 0), groups(dims[1], kind == 1));
        let kernel = self.operand(b, &[4, dims[1] / feature_groups, 2]);
        let convolution = op::Convolution::default()
            .padding(vec![(1, 0)])
            .input_feature_dimension(1)
            .input_spatial_dimensions(vec![2])
            .kernel_input_feature_dimension(1)
            .kernel_spatial_dimensions(vec![2])
            .output_feature_dimension(1)
            .output_spatial_dimensions(vec![2])
            .feature_group_count(feature_groups)
            .batch_group_count(batch_groups);
        b.typed(
            Op::Convolution(convolution),
            &[x, kernel],
            tensor(&[dims[0] / batch_groups, 4, dims[2]]),
        )
    }

    /// Indexes dimension `dim`, perhaps with another as a batch dimension; indices may be out of range.
    fn gather_or_scatter(
        &mut self,
        b: &mut Builder,
        x: Value,
        dims: &[usize],
        dim: usize,
    ) -> Result<Value> {
        let mut window = except(dims.len(), dim);
        let batch = Vec::from_iter(window.pop_if(|_| self.random.one_in(2)));
        let index_dims: Vec<_> =
            [self.size()].into_iter().chain(batch.iter().map(|&batch| dims[batch])).collect();
        let indices = self.operand(b, &index_dims);
        let sizes: Vec<_> =
            (0..dims.len())
                .map(|other| {
                    if window.contains(&other) && !self.random.one_in(4) { dims[other] } else { 1 }
                })
                .collect();
        let slices =
            [index_dims.clone(), window.iter().map(|&other| sizes[other]).collect()].concat();
        let (window_dims, indices_batch) =
            (Vec::from_iter(index_dims.len()..slices.len()), vec![1; batch.len()]);
        if self.random.one_in(2) {
            let gather = op::Gather::default()
                .offset_dims(window_dims)
                .collapsed_slice_dims(vec![dim])
                .operand_batching_dims(batch)
                .start_indices_batching_dims(indices_batch)
                .start_index_map(vec![dim])
                .index_vector_dim(index_dims.len())
                .slice_sizes(sizes);
            return Ok(b.typed(Op::Gather(gather), &[x, indices], tensor(&slices)));
        }
        let scatter = op::Scatter::default()
            .update_window_dims(window_dims)
            .inserted_window_dims(vec![dim])
            .input_batching_dims(batch)
            .scatter_indices_batching_dims(indices_batch)
            .scatter_dims_to_operand_dims(vec![dim])
            .index_vector_dim(index_dims.len());
        let (updates, body) =
            (self.operand(b, &slices), b.combiner(self.combiner(), ElementType::I32)?);
        Ok(b.inferred(Op::Scatter(scatter), &[x, indices, updates], &[body])?[0])
    }
}
