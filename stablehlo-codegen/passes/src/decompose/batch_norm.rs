//! The three batch normalisation ops.

use stablehlo_ir::UnaryOp;
use stablehlo_ir::op::BatchNorm;

use super::arrays::Array;

/// An operand, with the means to go over it feature by feature.
#[derive(Clone, Copy)]
struct Batch<'w> {
    operand: Array<'w>,
    axis: usize,
    epsilon: f64,
}

impl<'w> Batch<'w> {
    fn new(norm: &BatchNorm, operand: Array<'w>) -> Self {
        Self { operand: operand.widened(), axis: norm.feature_index, epsilon: norm.epsilon.into() }
    }

    fn spread(self, features: Array<'w>) -> Array<'w> {
        features.widened().broadcast(&self.operand.dims(), &[self.axis])
    }

    fn sum(self, terms: Array<'w>) -> Array<'w> {
        terms.sum(&(0..terms.dims().len()).filter(|&axis| axis != self.axis).collect::<Vec<_>>())
    }

    fn count(self) -> f64 {
        self.operand.dims_with(self.axis, &[]).iter().product::<usize>() as f64
    }

    fn deviation(self, variance: Array<'w>) -> Array<'w> {
        (variance.widened() + self.epsilon).unary(UnaryOp::Sqrt)
    }

    fn normalized(self, mean: Array<'w>, variance: Array<'w>) -> Array<'w> {
        (self.operand - self.spread(mean)) / self.spread(self.deviation(variance))
    }
}

pub(super) fn inference<'w>(norm: &BatchNorm, x: &[Array<'w>]) -> Vec<Array<'w>> {
    let (batch, [scale, offset, mean, variance]) =
        (Batch::new(norm, x[0]), [x[1], x[2], x[3], x[4]]);
    vec![batch.normalized(mean, variance) * batch.spread(scale) + batch.spread(offset)]
}

pub(super) fn training<'w>(norm: &BatchNorm, x: &[Array<'w>]) -> Vec<Array<'w>> {
    let batch = Batch::new(norm, x[0]);
    let mean = batch.sum(batch.operand) / batch.count();
    let centred = batch.operand - batch.spread(mean);
    let variance = batch.sum(centred * centred) / batch.count();
    vec![inference(norm, &[x[0], x[1], x[2], mean, variance])[0], mean, variance]
}

pub(super) fn gradients<'w>(norm: &BatchNorm, x: &[Array<'w>]) -> Vec<Array<'w>> {
    let (batch, [scale, mean, variance, gradient]) =
        (Batch::new(norm, x[0]), [x[1], x[2], x[3], x[4]].map(Array::widened));
    let normalized = batch.normalized(mean, variance);
    let (of_offset, of_scale) = (batch.sum(gradient), batch.sum(gradient * normalized));
    let through_statistics =
        (batch.spread(of_offset) + normalized * batch.spread(of_scale)) / batch.count();
    vec![
        batch.spread(scale / batch.deviation(variance)) * (gradient - through_statistics),
        of_scale,
        of_offset,
    ]
}
