//! The program that hosts are shown as the "optimized" one.
//!
//! Hosts print it for `as_text()`. Those without the Shardings extension also learn from two of its
//! module attributes how the parameters and results are split.

use bytes::Bytes;
use stablehlo_ir::{Attribute, Literal, Module, Op, Type, Version, bytecode};

use super::compiled::Compiled;
use super::interface::{Interface, Port};
use crate::Result;

impl Compiled {
    pub(crate) fn shown_program(&self) -> Result<Bytes> {
        let received = self.program.bytes();
        if self.program.partition_count() == 1 {
            return Ok(received.clone());
        }
        // A host reads the version that it wrote.
        let write = |mut module: Module| {
            state_shardings(&mut module, &self.interface);
            match bytecode::version(received) {
                Some(version) => bytecode::write(&module, version.min(Version::CURRENT)),
                None => Ok(module.to_string().into_bytes()),
            }
        };
        let real = self.program_on_device().and_then(|module| write(module.clone()).ok());
        Ok(real.map_or_else(|| outline(&self.name, &self.interface).and_then(write), Ok)?.into())
    }
}

fn state_shardings(module: &mut Module, interface: &Interface) {
    let strings =
        |ports: &[Port]| ports.iter().map(|port| port.sharding.to_string()).collect::<Vec<_>>();
    let results = match &strings(&interface.results)[..] {
        // XLA counts an empty tuple as one value.
        [] => "{{replicated}}".into(),
        [only] => only.clone(),
        all => format!("{{{}}}", all.join(", ")),
    };
    let parameters = strings(&interface.parameters);
    module.attributes_mut().extend([
        ("mhlo.spmd_output_sharding".into(), Attribute::from(results.as_str())),
        (
            "mhlo.spmd_parameters_shardings".into(),
            Attribute::array(parameters.iter().map(String::as_str)),
        ),
    ]);
}

/// A module with the right per-device types and no meaning, for when the SDK has no real one.
fn outline(name: &str, interface: &Interface) -> stablehlo_ir::Result<Module> {
    let ty = |port: &Port| if port.ty.is_token() { Type::Token } else { port.ty.tensor().into() };
    let mut module = Module::new();
    module.set_name(name);
    module.build_function("main", interface.parameters.iter().map(ty), |builder, _| {
        let placeholder = |port: &Port| match port.ty.is_token() {
            true => builder.typed(Op::CreateToken, &[], Type::Token),
            false => builder.constant(Literal::zeros(port.ty.tensor().clone())),
        };
        Ok(interface.results.iter().map(placeholder).collect())
    })?;
    Ok(module)
}
