//! Random ops that slide a window.

use stablehlo_ir::op::{self, ComparisonDirection};
use stablehlo_ir::{BinaryOp, Builder, ElementType, Literal, Op, Result, Type, Value};

use super::random_ops::replaced;
use super::random_programs::{Generator, tensor};

/// How a window moves along one dimension.
struct Sliding {
    taps: usize,
    stride: usize,
    base_dilation: usize,
    window_dilation: usize,
    padding: (i64, i64),
    count: usize,
}

impl Generator {
    fn sliding(&mut self, size: usize, taps: usize) -> Sliding {
        let [stride, base_dilation, window_dilation] =
            [0; 3].map(|_| self.random.pick(&[1, 1, 1, 2, 3]));
        let (low, mut high) = (self.random.pick(&[-1, 0, 0, 1, 2]), self.random.pick(&[0, 1, 3]));
        let room =
            low + ((size - 1) * base_dilation) as i64 - ((taps - 1) * window_dilation) as i64;
        high = high.max(-room);
        let count = (room + high) as usize / stride + 1;
        Sliding { taps, stride, base_dilation, window_dilation, padding: (low, high), count }
    }

    pub(super) fn reduce_window(
        &mut self,
        b: &mut Builder,
        x: Value,
        dims: &[usize],
    ) -> Result<Value> {
        let mut along = |&size: &usize| match self.random.pick(&[0, 0, 1, 2, 3, size]) {
            0 => Sliding {
                taps: 1,
                stride: 1,
                base_dilation: 1,
                window_dilation: 1,
                padding: (0, 0),
                count: size,
            },
            taps => self.sliding(size, taps),
        };
        let slidings: Vec<_> = dims.iter().map(&mut along).collect();
        let each = |field: fn(&Sliding) -> usize| Vec::from_iter(slidings.iter().map(field));
        let window = op::ReduceWindow::default()
            .window_dimensions(each(|x| x.taps))
            .window_strides(each(|x| x.stride))
            .base_dilations(each(|x| x.base_dilation))
            .window_dilations(each(|x| x.window_dilation))
            .padding(slidings.iter().map(|x| x.padding).collect());
        let (combiner, identity) =
            self.random.pick(&[(BinaryOp::Add, 0), (BinaryOp::Maximum, i32::MIN)]);
        let (initial, body) =
            (b.constant(Literal::scalar(identity)), b.combiner(combiner, ElementType::I32)?);
        let id = b.push(
            Op::ReduceWindow(window),
            &[x, initial],
            &[body],
            [tensor(&each(|x| x.count)).into()],
        );
        Ok(b.module()[id].results()[0])
    }

    /// Over batch, feature and one spatial dimension, in groups of either kind or none. A long
    /// kernel is as in the gradient of a short one.
    pub(super) fn convolution(
        &mut self,
        b: &mut Builder,
        x: Value,
        dims: &[usize],
    ) -> Result<Value> {
        let mut groups = [1, 1];
        if let Some(count) = groups.get_mut(self.random.below(4)) {
            *count = self.random.pick(&[2, 4]);
        }
        let [batch_groups, feature_groups] =
            [0, 1].map(|dim| if dims[dim].is_multiple_of(groups[dim]) { groups[dim] } else { 1 });
        let taps = self.random.pick(&[1, 2, 3, dims[2]]);
        let sliding = self.sliding(dims[2], taps);
        let kernel = self.operand(b, &[4, dims[1] / feature_groups, taps]);
        let convolution = op::Convolution::default()
            .padding(vec![sliding.padding])
            .window_strides(vec![sliding.stride])
            .lhs_dilation(vec![sliding.base_dilation])
            .rhs_dilation(vec![sliding.window_dilation])
            .window_reversal(vec![self.random.one_in(4)])
            .input_feature_dimension(1)
            .input_spatial_dimensions(vec![2])
            .kernel_input_feature_dimension(1)
            .kernel_spatial_dimensions(vec![2])
            .output_feature_dimension(1)
            .output_spatial_dimensions(vec![2])
            .feature_group_count(feature_groups)
            .batch_group_count(batch_groups);
        Ok(b.typed(
            Op::Convolution(convolution),
            &[x, kernel],
            tensor(&[dims[0] / batch_groups, 4, sliding.count]),
        ))
    }

    /// The gradient of pooling, whose windows may tile the dimension or overlap.
    pub(super) fn select_and_scatter(
        &mut self,
        b: &mut Builder,
        x: Value,
        dims: &[usize],
        dim: usize,
    ) -> Result<Value> {
        let (ones, taps) = (vec![1; dims.len()], dims[dim].min(self.random.pick(&[2, 2, 3])));
        let stride = self.random.pick(&[1, 2, 2, 3]);
        let [low, high] = [(); 2].map(|()| self.random.pick(&[0, 0, 1, 3]));
        let count = (dims[dim] + low + high - taps) / stride + 1;
        let source = self.operand(b, &replaced(dims, dim, count));
        let select = b.region(vec![Type::from(tensor(&[])); 2], |b, pair| {
            Ok(vec![b.compare(ComparisonDirection::Ge, pair[0], pair[1])?])
        })?;
        let (zero, add) =
            (b.constant(Literal::scalar(0i32)), b.combiner(BinaryOp::Add, ElementType::I32)?);
        let op = op::SelectAndScatter::default()
            .window_dimensions(replaced(&ones, dim, taps))
            .window_strides(replaced(&ones, dim, stride))
            .padding(replaced(&vec![(0, 0); dims.len()], dim, (low as i64, high as i64)));
        Ok(b.inferred(Op::SelectAndScatter(op), &[x, source, zero], &[select, add])?[0])
    }
}
