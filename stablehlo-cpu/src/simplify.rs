//! Folds constants for other compilers.

use stablehlo_ir::{Literal, Module, Result, TensorType};

use crate::engine::Engine;
use crate::environment::LoneDevice;
use crate::options::Options;

/// Runs [`stablehlo_passes::simplify`] so that folded constants have the bits that they would have on
/// the CPU. Folding takes subnormal numbers as zero if the device does.
pub fn simplify(module: &mut Module, flush_subnormals: bool) -> Result<()> {
    let options = Options::default().flush_subnormals(flush_subnormals);
    stablehlo_passes::simplify(module, &|constant| {
        let mut results =
            Engine::new(constant, &options).ok()?.run(Vec::new(), &LoneDevice).ok()?;
        let tensor = results.pop()?.into_tensor().ok()?;
        Literal::new(TensorType::new(tensor.element(), tensor.dims()), tensor.bytes()).ok()
    })
}
