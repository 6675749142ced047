//! Bytecode that StableHLO and JAX wrote.

use std::fs;

use stablehlo_ir::{Module, Op, PartitionOptions, Version, bytecode, partition};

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

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn captures_partition_into_ordinary_stablehlo() {
    for path in data::files("captures", ".mlirbc") {
        let module = bytecode::read(&fs::read(&path).unwrap()).unwrap();
        let signature = module.signature().unwrap();
        let options = PartitionOptions::new(
            signature.replica_count().unwrap(),
            signature.partition_count().unwrap(),
        );
        let partitioned =
            partition(&module, &options).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let output = partitioned.module();
        for op in output.walk().map(|id| output[id].op()) {
            assert!(!op.name().starts_with("sdy."), "{path:?}: {op:?}");
            assert!(
                op.replica_groups().is_none_or(|groups| groups.ids().is_ok()),
                "{path:?}: {op:?}"
            );
        }
        let local = output.signature().unwrap();
        let shardings = partitioned.param_shardings().iter().chain(partitioned.result_shardings());
        let ports = signature.params().iter().chain(signature.results());
        for ((port, local), sharding) in
            ports.zip(local.params().iter().chain(local.results())).zip(shardings)
        {
            assert_eq!(
                sharding.shard_type(port.ty().tensor().unwrap()).as_ref(),
                Ok(local.ty().tensor().unwrap())
            );
            assert!(
                signature.sharding(port).unwrap().is_none_or(|stated| stated == *sharding),
                "{path:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn writing_at_the_original_or_newest_version_changes_nothing() {
    for path in [data::files("stablehlo/vhlo", ".bc"), data::files("captures", ".mlirbc")].concat()
    {
        let bytes = fs::read(&path).unwrap();
        let module = bytecode::read(&bytes).unwrap();
        for target in [bytecode::version(&bytes).unwrap().min(Version::CURRENT), Version::CURRENT] {
            let written = bytecode::write(&module, target)
                .unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let again =
                bytecode::read(&written).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            assert_eq!(module.difference(&again), None, "{path:?} at {target}");
            let locations = |module: &Module| {
                module.walk().map(|id| module[id].location().clone()).collect::<Vec<_>>()
            };
            assert_eq!(locations(&module), locations(&again), "{path:?} at {target}");
        }
    }
}
