//! A convolution of a dilated input, as in upsampling and in the gradient of a strided one.
//!
//! Most of its products would be with the zeros between the input's elements. Results that are one
//! dilation apart skip the same taps, so each such *phase* is a convolution with the other taps.

use stablehlo_ir::op::Convolution;

use crate::engine::array::Array;
use crate::engine::graph::Graph;

/// Each phase is a node of its own.
const MAX_PHASES: usize = 16;

impl Graph {
    /// As [`convolve`](Self::convolve).
    pub(super) fn convolve_in_phases(
        &mut self,
        conv: &Convolution,
        factors: [Array; 2],
        result: Array,
    ) -> Option<Array> {
        let [input, kernel] = &factors;
        let axes =
            |n: usize| [conv.kernel_spatial_dimensions[n], conv.output_spatial_dimensions[n]];
        let has_phases = |&n: &usize| {
            let [taps, outputs] = axes(n);
            (2..=kernel.shape[taps].min(result.shape[outputs])).contains(&conv.lhs_dilation[n])
                && (conv.window_strides[n], conv.rhs_dilation[n], conv.window_reversal[n])
                    == (1, 1, false)
        };
        let phases = conv.lhs_dilation.iter().fold(1, |count: usize, &n| count.saturating_mul(n));
        let Some(n) = (0..conv.padding.len()).find(has_phases).filter(|_| phases <= MAX_PHASES)
        else {
            return self.convolve(conv, factors, result);
        };
        let ([taps, outputs], dilation) = (axes(n), conv.lhs_dilation[n]);
        let (size, step) = (input.shape[conv.input_spatial_dimensions[n]] as i64, dilation as i64);
        let (whole, mut parts) = (Array::dense(0, result.element, &result.shape), Vec::new());
        for phase in 0..dilation {
            let before = conv.padding[n].0.checked_sub(phase as i64)?;
            let (mut kernel, mut target) = (kernel.clone(), whole.clone());
            for (array, axis, first) in [
                (&mut kernel, taps, before.rem_euclid(step) as usize),
                (&mut target, outputs, phase),
            ] {
                array.narrow(
                    axis,
                    first,
                    (array.shape[axis] - first).div_ceil(dilation),
                    step as isize,
                );
            }
            let (low, reach) =
                (before.div_euclid(step), target.shape[outputs] + kernel.shape[taps] - 1);
            let mut undilated = conv.clone();
            (undilated.lhs_dilation[n], undilated.padding[n]) =
                (1, (low, reach as i64 - size - low));
            let layout = Array::dense(0, result.element, &target.shape);
            parts.push((
                self.convolve_in_phases(&undilated, [input.clone(), kernel], layout)?,
                target,
            ));
        }
        Some(self.assemble(&parts, &result.shape))
    }
}
