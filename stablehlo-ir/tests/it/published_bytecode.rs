//! Bytecode that StableHLO and JAX wrote.

use std::fs;

use stablehlo_ir::{Op, bytecode};

use crate::data;

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn every_op_of_every_version_is_read() {
    for path in data::files("stablehlo/vhlo", ".bc") {
        let module = bytecode::read(&fs::read(&path).unwrap())
            .unwrap_or_else(|error| panic!("{path:?}: {error}"));
        assert!(module.functions().len() > 150, "{path:?}");
        let opaque: Vec<_> = module
            .walk()
            .map(|id| module[id].op())
            .filter(|op| matches!(op, Op::Opaque(_)))
            .collect();
        assert!(opaque.is_empty(), "{path:?}: {opaque:?}");
    }
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn captures_have_the_same_signature_read_alone_or_whole() {
    for path in data::files("captures", ".mlirbc") {
        let bytes = fs::read(&path).unwrap();
        let module = bytecode::read(&bytes).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        assert_eq!(module.signature(), bytecode::read_signature(&bytes), "{path:?}");
        let located = module
            .walk()
            .find(|&id| module[id].location().name().is_some_and(|name| name.contains('(')));
        assert!(located.is_some(), "{path:?} has no op with a JAX name");
    }
}
