//! A failed trial as a file in the form of StableHLO's own tests, which needs no framework to run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pjrt_plugin_sdk::ir::{self, Copier, ElementKind, Literal, Module, Op, Type, op};
use pjrt_plugin_sdk::{Error, Program, Result};

use crate::HostBuffer;

/// Writes `@piece`, its `@inputs`, what the host `@expected`, and a `@main` that compares.
pub(super) fn save(
    folder: &Path,
    piece: &Program,
    arguments: &[HostBuffer],
    expected: &[HostBuffer],
) -> Result<PathBuf> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let text = ir::text::print_with_locations(&test_program(piece.module()?, arguments, expected)?);
    let path =
        folder.join(format!("piece-{}-{}.mlir", std::process::id(), COUNT.fetch_add(1, Relaxed)));
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
    written.map_err(|error| Error::internal(format_args!("{}: {error}", path.display())))?;
    Ok(path)
}

fn test_program(
    piece: &Module,
    arguments: &[HostBuffer],
    expected: &[HostBuffer],
) -> ir::Result<Module> {
    let (mut test, entry) = (Module::new(), &piece[piece.main()?]);
    Copier::new(piece).whole_function(&mut test, "piece", entry.body())?;
    add_constants(&mut test, "inputs", &piece.types(piece[entry.body()].params()), arguments)?;
    add_constants(&mut test, "expected", &entry.result_types, expected)?;
    test.build_function("main", [], |b, _| {
        let (inputs, expected) = (b.call("inputs", &[])?, b.call("expected", &[])?);
        let results = b.call("piece", &inputs)?;
        for (&actual, expected) in results.iter().zip(expected) {
            let target = match b.module().ty(actual).as_tensor().map(|ty| ty.element().kind()) {
                Some(ElementKind::Float | ElementKind::Complex) => "check.expect_almost_eq",
                Some(_) => "check.expect_eq",
                None => continue,
            };
            let check =
                op::CustomCall::default().call_target_name(target.to_owned()).has_side_effect(true);
            b.push(Op::CustomCall(check), &[actual, expected], &[], []);
        }
        Ok(results)
    })?;
    Ok(test)
}

fn add_constants(
    test: &mut Module,
    name: &str,
    types: &[Type],
    arrays: &[HostBuffer],
) -> ir::Result<()> {
    let function = test.build_function(name, [], |b, _| {
        let constants = types.iter().zip(arrays).map(|(ty, array)| match ty {
            Type::Token => Ok(b.typed(Op::AfterAll, &[], Type::Token)),
            _ => Ok(b.constant(Literal::new(array.tensor_type(), array.bytes())?)),
        });
        constants.collect()
    });
    function.map(drop)
}
