//! The three batch normalisation ops, computed in double precision.

use stablehlo_ir::ElementType;

use super::convert::convert;
use crate::error::Result;
use crate::tensor::Tensor;

/// The attributes that the three ops share.
#[derive(Clone, Copy)]
pub(crate) struct BatchNorm {
    pub(crate) epsilon: f64,
    pub(crate) feature_axis: usize,
}

/// An operand in double precision, with the means to go over it feature by feature.
struct Batch {
    operand: Tensor,
    element: ElementType,
    features: usize,
    /// How many elements in a row belong to one feature.
    run: usize,
}

fn widen(tensor: Tensor) -> Result<Tensor> {
    convert(tensor, ElementType::F64)
}

impl Batch {
    fn new(operand: Tensor, axis: usize) -> Result<Self> {
        let (features, run) = (operand.dims()[axis], operand.dims()[axis + 1..].iter().product());
        Ok(Self { element: operand.element(), operand: widen(operand)?, features, run })
    }

    /// Each element's index, feature and value.
    fn elements(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let values = self.operand.values::<f64>().iter().enumerate();
        values.map(|(index, &value)| (index, index / self.run % self.features, value))
    }

    /// For each feature, the sum of `term` over its elements.
    fn sum(&self, term: impl Fn(usize, usize, f64) -> f64) -> Result<Tensor> {
        Tensor::build(ElementType::F64, &[self.features], |sums: &mut [f64]| {
            self.elements().for_each(|(index, f, value)| sums[f] += term(index, f, value));
        })
    }

    fn per_feature(&self) -> f64 {
        self.operand.element_count() as f64 / self.features as f64
    }

    fn map(&self, function: impl Fn(usize, usize, f64) -> f64) -> Result<Tensor> {
        let out = Tensor::build(ElementType::F64, self.operand.dims(), |out: &mut [f64]| {
            self.elements().for_each(|(index, f, value)| out[index] = function(index, f, value));
        })?;
        self.narrow(out)
    }

    fn narrow(&self, tensor: Tensor) -> Result<Tensor> {
        convert(tensor, self.element)
    }
}

impl BatchNorm {
    pub(crate) fn inference(
        self,
        [operand, scale, offset, mean, variance]: [Tensor; 5],
    ) -> Result<Tensor> {
        let batch = Batch::new(operand, self.feature_axis)?;
        self.normalize(&batch, [&widen(scale)?, &widen(offset)?, &widen(mean)?, &widen(variance)?])
    }

    /// The normalised operand, its mean and its variance.
    pub(crate) fn training(self, [operand, scale, offset]: [Tensor; 3]) -> Result<[Tensor; 3]> {
        let batch = Batch::new(operand, self.feature_axis)?;
        let count = batch.per_feature();
        let mean = batch.sum(|_, _, x| x / count)?;
        let means = mean.values::<f64>();
        let variance = batch.sum(|_, f, x| (x - means[f]).powi(2) / count)?;
        let output = self.normalize(&batch, [&widen(scale)?, &widen(offset)?, &mean, &variance])?;
        Ok([output, batch.narrow(mean)?, batch.narrow(variance)?])
    }

    fn normalize(self, batch: &Batch, parameters: [&Tensor; 4]) -> Result<Tensor> {
        let [scale, offset, mean, variance] = parameters.map(Tensor::values::<f64>);
        batch.map(|_, f, x| {
            scale[f] * (x - mean[f]) / (variance[f] + self.epsilon).sqrt() + offset[f]
        })
    }

    /// The gradients of the operand, the scale and the offset.
    pub(crate) fn grad(
        self,
        [operand, scale, mean, variance, gradient]: [Tensor; 5],
    ) -> Result<[Tensor; 3]> {
        let batch = Batch::new(operand, self.feature_axis)?;
        let widened = [widen(scale)?, widen(mean)?, widen(variance)?, widen(gradient)?];
        let [scale, mean, variance, gradient] = widened.each_ref().map(Tensor::values::<f64>);
        let deviation = |f: usize| (variance[f] + self.epsilon).sqrt();
        let normalized = |f: usize, x: f64| (x - mean[f]) / deviation(f);

        let grad_offset = batch.sum(|index, _, _| gradient[index])?;
        let grad_scale = batch.sum(|index, f, x| gradient[index] * normalized(f, x))?;
        let (offsets, scales) = (grad_offset.values::<f64>(), grad_scale.values::<f64>());
        let grad_operand = batch.map(|index, f, x| {
            let through_statistics =
                (offsets[f] + normalized(f, x) * scales[f]) / batch.per_feature();
            scale[f] / deviation(f) * (gradient[index] - through_statistics)
        })?;
        Ok([grad_operand, batch.narrow(grad_scale)?, batch.narrow(grad_offset)?])
    }
}
