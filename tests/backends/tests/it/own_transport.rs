//! A vendor's own transport between processes.

use pjrt_conformance::host::{Code, Result};
use pjrt_test_backends::Fault;

use crate::collectives::psum;
use crate::rig::{assert_fails, fail_on_hang, read};
use crate::two_processes::job;

/// Sums 1 and 2 across the processes, and gives what each got.
fn sum(fault_in_second: Option<(&str, Fault)>) -> [Result<f64>; 2] {
    job(&[], fault_in_second, |rig, index| {
        read(&rig.compile_for(&[0, 1], "", &psum())?.run(&[&rig.upload(0, index as f32 + 1.0)?])?)
    })
}

#[test]
fn it_carries_collectives_and_a_fault_in_it_reaches_both_processes() -> Result<()> {
    fail_on_hang(|| {
        for (fault, code) in [(Fault::Panic, Code::INTERNAL), (Fault::Error, Code::DATA_LOSS)] {
            for method in ["connect", "send"] {
                let [first, second] = sum(Some((method, fault)));
                assert_fails(second, code, &format!("planted in {method}"));
                assert!(first.unwrap_err().to_string().contains(&format!("planted in {method}")));
                assert_eq!(sum(None).map(Result::unwrap), [3.0, 3.0]);
            }
        }
        Ok(())
    })
}
