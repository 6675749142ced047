//! A native handler and a partitioner, for a plugin to call back.

use std::ffi::c_void;
use std::ptr;

use pjrt_abi::xla_ffi::*;
use pjrt_abi::{
    JAX_CustomCallPartitioner_Callbacks as Callbacks,
    JAX_CustomCallPartitioner_InferShardingFromOperands_Args as InferArgs,
    JAX_CustomCallPartitioner_Partition_Args as PartitionArgs,
    JAX_CustomCallPartitioner_PropagateUserSharding_Args as PropagateArgs,
    JAX_CustomCallPartitioner_string as Span,
    JAX_CustomCallPartitioner_version_and_error as Header, PJRT_Custom_Partitioner_Extension,
    PJRT_FFI_Extension,
};

use super::api::Api;
use super::error::Result;

impl Api {
    /// Registers, for the CPU, a handler that multiplies an `f32` vector by its attribute `factor`.
    pub fn register_scaling_handler(&self, target: &str) -> Result<()> {
        let table: PJRT_FFI_Extension = self.extension("FFI extension")?;
        call!(self, table => register_handler {
            target_name: target.as_ptr().cast(),
            target_name_size: target.len(),
            handler: scale as XLA_FFI_Handler as *mut c_void,
            platform_name: c"Host".as_ptr(),
            platform_name_size: "Host".len(),
        })
        .map(drop)
    }

    /// Registers a partitioner that gives a call's result the sharding of its one operand, and has
    /// each partition run `per_device`.
    pub fn register_partitioner(
        &self,
        target: &str,
        per_device: &'static &'static str,
    ) -> Result<()> {
        let table: PJRT_Custom_Partitioner_Extension =
            self.extension("Custom_Partitioner extension")?;
        let callbacks = Callbacks {
            version: 0,
            private_data: ptr::from_ref(per_device).cast_mut().cast(),
            dtor: Some(keep),
            partition: Some(partition),
            infer_sharding: Some(infer),
            propagate_user_sharding: Some(propagate),
            can_side_effecting_have_replicated_sharding: false.into(),
        };
        call!(self, table => register_custom_partitioner {
            name: target.as_ptr().cast(),
            name_size: target.len(),
            callbacks: Box::leak(Box::new(callbacks)),
        })
        .map(drop)
    }
}

/// Leaves the result alone unless the frame is as the program says, which the check then sees.
unsafe extern "C" fn scale(frame: *mut XLA_FFI_CallFrame) -> *mut c_void {
    const F32: u32 = 11;
    const SCALAR: u32 = 3;
    // SAFETY: the plugin passes a valid frame, and each list is read only after its size.
    unsafe {
        let XLA_FFI_CallFrame { extension_start, args, rets, attrs, .. } = *frame;
        if let Some(question) = extension_start.cast::<XLA_FFI_Metadata_Extension>().as_ref() {
            let version = &mut (*question.metadata).api_version;
            (version.major_version, version.minor_version) = (0, 2);
        } else if [args.size, rets.size, attrs.size] == [1; 3] && *attrs.types == SCALAR {
            let (x, y, factor) =
                (**args.buffers, **rets.buffers, *(*attrs.attrs).cast::<XLA_FFI_Scalar>());
            if [x.dtype, y.dtype, factor.dtype] == [F32; 3] && [x.rank, y.rank] == [1; 2] {
                for at in 0..(*x.dims).min(*y.dims) as usize {
                    *y.data.cast::<f32>().add(at) =
                        *x.data.cast::<f32>().add(at) * *factor.value.cast::<f32>();
                }
            }
        }
    }
    ptr::null_mut()
}

unsafe extern "C" fn keep<T>(_: *mut T) {}

/// The answers point into the questions, so there is nothing to free.
fn succeed(header: &mut Header) {
    header.has_error = false.into();
    header.cleanup_fn = Some(keep);
}

unsafe extern "C" fn partition(callbacks: *mut Callbacks, args: *mut PartitionArgs) {
    // SAFETY: the plugin passes our own callbacks, and a call with one operand.
    unsafe {
        let (module, args) = (*(*callbacks).private_data.cast::<&str>(), &mut *args);
        args.mlir_module = Span { data: module.as_ptr().cast(), size: module.len() };
        args.args_sharding = &raw mut (*args.op_args).sharding;
        args.result_sharding = (*args.op_args).sharding;
        succeed(&mut args.header);
    }
}

unsafe extern "C" fn infer(_: *mut Callbacks, args: *mut InferArgs) {
    // SAFETY: as for `partition`.
    let (args, operand) = unsafe { (&mut *args, *(*args).op_args) };
    (args.has_result_sharding, args.result_sharding) = (operand.has_sharding, operand.sharding);
    succeed(&mut args.header);
}

unsafe extern "C" fn propagate(_: *mut Callbacks, args: *mut PropagateArgs) {
    // SAFETY: the plugin passes valid arguments, whose sharding is the answer already.
    succeed(unsafe { &mut (*args).header });
}
