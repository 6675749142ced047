//! Estimates the work and the memory that a program takes, op by op with no fusion.
//!
//! As XLA does, it counts a multiply-add as two, a loop's body once, and the dearest branch.

use std::collections::{HashMap, HashSet};

use stablehlo_ir::{BinaryOp, FunctionId, Module, Op, Operation, RegionId, Type, UnaryOp, Value};

use crate::Result;

#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub(super) flops: f64,
    pub(super) transcendentals: f64,
    pub(super) bytes_accessed: f64,
    /// The most that is live at once, beside parameters and results.
    pub(super) scratch_bytes: u128,
}

/// `module` is verified, which bounds how deeply this recurses.
pub(super) fn estimate(module: &Module) -> Result<Estimate> {
    Analysis { module, functions: HashMap::new() }.function(module.main()?)
}

struct Analysis<'m> {
    module: &'m Module,
    functions: HashMap<FunctionId, Estimate>,
}

impl Analysis<'_> {
    fn function(&mut self, id: FunctionId) -> Result<Estimate> {
        if let Some(&known) = self.functions.get(&id) {
            return Ok(known);
        }
        let estimate = self.region(self.module[id].body())?;
        self.functions.insert(id, estimate);
        Ok(estimate)
    }

    fn region(&mut self, id: RegionId) -> Result<Estimate> {
        let module = self.module;
        let region = &module[id];
        let results: HashSet<Value> = region.results().iter().copied().collect();
        // Going backwards, a value becomes live at its last use and ends at its definition.
        let (mut live, mut live_bytes) = (HashSet::new(), 0);
        let own: HashSet<Value> =
            region.ops().iter().flat_map(|&op| module[op].results()).copied().collect();
        let mut total = Estimate::default();
        for &op in region.ops().iter().rev() {
            let operation = &module[op];
            let captured = operation.regions().iter().flat_map(|&inner| module.captures(inner));
            for value in operation.operands().iter().copied().chain(captured) {
                if own.contains(&value) && !results.contains(&value) && live.insert(value) {
                    live_bytes += byte_size(module.ty(value));
                }
            }
            let cost = self.operation(operation)?;
            total.flops += cost.flops;
            total.transcendentals += cost.transcendentals;
            total.bytes_accessed += cost.bytes_accessed;
            total.scratch_bytes = total.scratch_bytes.max(live_bytes + cost.scratch_bytes);
            for &value in operation.results().iter().filter(|value| live.remove(value)) {
                live_bytes -= byte_size(module.ty(value));
            }
        }
        Ok(total)
    }

    fn operation(&mut self, operation: &Operation) -> Result<Estimate> {
        let module = self.module;
        let mut bodies = Vec::new();
        for &region in operation.regions() {
            bodies.push(self.region(region)?);
        }
        let op = operation.op();
        match op {
            Op::Call(_) | Op::Composite(_) => {
                return self.function(module.function(&op.callees()[0])?);
            }
            Op::While => return Ok(combine(&bodies, |a, b| a + b)),
            Op::If | Op::Case => return Ok(combine(&bodies, f64::max)),
            _ => {}
        }

        let dims = |value: Option<&Value>| {
            value.and_then(|&value| module.ty(value).as_tensor()).map_or(&[][..], |ty| ty.dims())
        };
        let count = |dims: &[usize]| dims.iter().map(|&size| size as f64).product::<f64>();
        let operand = |index: usize| dims(operation.operands().get(index));
        let outputs = count(dims(operation.results().first()));
        let body = combine(&bodies, |a, b| a + b);
        let applied = |times: f64| (times * body.flops, times * body.transcendentals);
        let sort_steps = |length: f64| length.max(1.0).log2().ceil();

        let (flops, transcendentals) = match op {
            _ if is_transcendental(op) => (0.0, outputs),
            Op::Fma => (2.0 * outputs, 0.0),
            _ if op.is_elementwise() => (outputs, 0.0),
            Op::Dot(_) => (2.0 * outputs * operand(1).first().map_or(1.0, |&k| k as f64), 0.0),
            Op::DotGeneral(dot) => {
                let summed =
                    dot.lhs_contracting_dimensions.iter().map(|&axis| operand(0)[axis] as f64);
                (2.0 * outputs * summed.product::<f64>(), 0.0)
            }
            Op::Convolution(convolution) => {
                let features = operand(1)[convolution.kernel_output_feature_dimension].max(1);
                (2.0 * outputs * count(operand(1)) / features as f64, 0.0)
            }
            Op::Reduce(_) => applied((count(operand(0)) - outputs).max(0.0)),
            Op::ReduceWindow(window) => applied(outputs * (count(&window.window_dimensions) - 1.0)),
            Op::Scatter(_) => applied(count(dims(operation.operands().last()))),
            Op::Sort(_) => (outputs * sort_steps(outputs), 0.0),
            Op::Fft(fft) => (5.0 * outputs * sort_steps(count(&fft.fft_length)), 0.0),
            Op::Cholesky(_) => (outputs * operand(0).last().map_or(0.0, |&n| n as f64) / 3.0, 0.0),
            Op::TriangularSolve(_) => (outputs * operand(0).last().map_or(0.0, |&n| n as f64), 0.0),
            _ => applied(outputs),
        };
        let touched = operation.operands().iter().chain(operation.results());
        let bytes_accessed = touched.map(|&value| byte_size(module.ty(value)) as f64).sum();
        Ok(Estimate { flops, transcendentals, bytes_accessed, scratch_bytes: 0 })
    }
}

/// Regions that run one at a time.
fn combine(parts: &[Estimate], join: impl Fn(f64, f64) -> f64) -> Estimate {
    parts.iter().fold(Estimate::default(), |all, part| Estimate {
        flops: join(all.flops, part.flops),
        transcendentals: join(all.transcendentals, part.transcendentals),
        bytes_accessed: join(all.bytes_accessed, part.bytes_accessed),
        scratch_bytes: all.scratch_bytes.max(part.scratch_bytes),
    })
}

fn is_transcendental(op: &Op) -> bool {
    use UnaryOp::*;
    matches!(
        op,
        Op::Unary(
            Cbrt | Cosine | Exp2 | Exponential | ExponentialMinusOne | Log | Log2 | LogPlusOne,
            ..
        ) | Op::Unary(Logistic | Rsqrt | Sine | Sqrt | Tan | Tanh, ..)
            | Op::Binary(BinaryOp::Atan2 | BinaryOp::Power)
    )
}

fn byte_size(ty: &Type) -> u128 {
    match ty {
        Type::Tensor(tensor) => tensor.byte_size() as u128,
        Type::Tuple(elements) => elements.iter().map(byte_size).sum(),
        _ => 0,
    }
}
