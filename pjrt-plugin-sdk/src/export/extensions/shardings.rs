//! The Shardings extension.

use std::ffi::c_char;
use std::ptr;

use pjrt_abi::*;

use crate::Result;
use crate::export::executable::{ExecutableHandle, PortArrays};
use crate::export::guard::slot;

pub(super) fn table() -> PJRT_Shardings_Extension {
    PJRT_Shardings_Extension {
        base: Versioned::new(),
        PJRT_Shardings_PJRT_Executable_ParameterShardings: slot!(of_parameters, executable),
        PJRT_Shardings_PJRT_Executable_OutputShardings: slot!(of_outputs, executable),
    }
}

fn of_parameters(
    handle: &ExecutableHandle,
    args: &mut PJRT_Shardings_PJRT_Executable_ParameterShardings_Args,
) -> Result<()> {
    (args.shardings, args.sharding_sizes, args.num_parameters) = lend(handle, handle.parameters());
    Ok(())
}

fn of_outputs(
    handle: &ExecutableHandle,
    args: &mut PJRT_Shardings_PJRT_Executable_OutputShardings_Args,
) -> Result<()> {
    (args.shardings, args.sharding_sizes, args.num_outputs) = lend(handle, handle.results());
    if args.num_outputs == 0 && handle.program().partition_count() > 1 {
        // Hosts want one for the empty tuple. An empty `OpSharding` is the replicated one.
        const REPLICATED: &[*const c_char; 1] = &[c"".as_ptr()];
        (args.shardings, args.sharding_sizes, args.num_outputs) = (REPLICATED.as_ptr(), &0, 1);
    }
    Ok(())
}

/// A program that is not partitioned has no shardings, as with XLA.
fn lend(
    handle: &ExecutableHandle,
    ports: &PortArrays,
) -> (*const *const c_char, *const usize, usize) {
    match handle.program().partition_count() {
        1 => (ptr::null(), ptr::null(), 0),
        _ => ports.shardings.parts(),
    }
}
