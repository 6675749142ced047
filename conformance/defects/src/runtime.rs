//! Defects in clients, transfers, events, buffers and executables.

use std::slice;

use parking_lot::Mutex;
use pjrt_abi::*;

use crate::good::{GOOD, SUCCESS, error, ready_event};
use crate::planting::{Defect, hang};

type Upload = PJRT_Client_BufferFromHostBuffer_Args;
type Download = PJRT_Buffer_ToHostBuffer_Args;
type Execute = PJRT_LoadedExecutable_Execute_Args;

pub const DEFECTS: &[Defect] = &[
    ("runtime.client.lookup", "fail", |api| {
        before!(api.PJRT_Client_LookupDevice, |args: PJRT_Client_LookupDevice_Args| args.id &= !1)
    }),
    ("runtime.client.junk_callbacks", "crash", |api| {
        before!(api.PJRT_Client_Create, |args: PJRT_Client_Create_Args| {
            args.kv_get_callback.map(|get| get(&mut Versioned::new()))
        })
    }),
    ("runtime.device.ids", "fail", |api| {
        after!(api.PJRT_DeviceDescription_Id, |args: PJRT_DeviceDescription_Id_Args| args.id =
            args.id.min(2))
    }),
    ("runtime.memory.lists_agree", "fail", |api| {
        after!(
            api.PJRT_Memory_AddressableByDevices,
            |args: PJRT_Memory_AddressableByDevices_Args| args.num_devices = 0
        )
    }),
    ("runtime.type.bf16.strided", "fail", |api| {
        before!(api.PJRT_Client_BufferFromHostBuffer, |args: Upload| {
            if args.r#type == PJRT_Buffer_Type::BF16 {
                args.r#type = PJRT_Buffer_Type::F16;
            }
        })
    }),
    ("runtime.size.empty_inner", "crash", |api| {
        before!(api.PJRT_Buffer_ToHostBuffer, |args: Download| assert!(
            args.dst.is_null() || args.dst_size > 0
        ))
    }),
    ("runtime.strides.transposed", "fail", |api| {
        before!(api.PJRT_Client_BufferFromHostBuffer, |args: Upload| args.num_byte_strides = 0)
    }),
    ("runtime.strides.reversed", "fail", |api| {
        hook!(api.PJRT_Client_BufferFromHostBuffer, |args: Upload, forward| {
            let negative = args.num_byte_strides > 0 && *args.byte_strides < 0;
            if negative {
                error(PJRT_Error_Code::RESOURCE_EXHAUSTED, "too large")
            } else {
                forward(args)
            }
        })
    }),
    // Hands a large source back while it is still in use.
    ("runtime.upload.until_transfer_completes", "fail", |api| {
        hook!(api.PJRT_Client_BufferFromHostBuffer, |args: Upload, forward| {
            if args.num_dims != 1 || *args.dims < 1000 {
                return forward(args);
            }
            args.host_buffer_semantics = PJRT_HostBufferSemantics::kImmutableZeroCopy;
            let error = forward(args);
            args.done_with_host_buffer = ready_event();
            error
        })
    }),
    ("runtime.download.size_query", "fail", |api| {
        after!(api.PJRT_Buffer_ToHostBuffer, |args: Download| args.dst_size =
            args.dst_size.next_multiple_of(64))
    }),
    ("runtime.download.row_major", "fail", |api| {
        after!(api.PJRT_Buffer_ToHostBuffer, |args: Download| args
            .dst
            .cast::<u8>()
            .add(args.dst_size)
            .write(0))
    }),
    ("runtime.download.column_major", "fail", |api| {
        before!(api.PJRT_Buffer_ToHostBuffer, |args: Download| args.host_layout =
            std::ptr::null_mut())
    }),
    ("runtime.event.callback_once", "fail", |api| {
        after!(api.PJRT_Event_OnReady, |args: PJRT_Event_OnReady_Args| {
            GOOD.0.PJRT_Event_OnReady.map(|again| again(args))
        })
    }),
    ("runtime.event.await_means_done", "fail", |api| {
        hook!(api.PJRT_Event_Await, |_args: PJRT_Event_Await_Args, _| SUCCESS)
    }),
    // Holds a lock while it calls back.
    ("runtime.event.reentrant", "timeout", |api| {
        static LOCK: Mutex<()> = Mutex::new(());
        hook!(api.PJRT_Event_OnReady, |args: PJRT_Event_OnReady_Args, forward| {
            let _held = LOCK.lock();
            forward(args)
        })
    }),
    ("runtime.event.error_everywhere", "fail", |api| {
        hook!(api.PJRT_Event_Error, |_args: PJRT_Event_Error_Args, _| SUCCESS)
    }),
    ("runtime.buffer.delete", "fail", |api| {
        hook!(api.PJRT_Buffer_Delete, |_args: PJRT_Buffer_Delete_Args, _| SUCCESS)
    }),
    ("runtime.copy.to_device", "fail", |api| {
        before!(api.PJRT_Buffer_CopyToDevice, |args: PJRT_Buffer_CopyToDevice_Args| {
            let mut own = PJRT_Buffer_Device_Args { buffer: args.buffer, ..Versioned::new() };
            GOOD.0.PJRT_Buffer_Device.map(|device| device(&mut own));
            args.dst_device = own.device
        })
    }),
    ("runtime.executable.replicas", "fail", |api| {
        after!(api.PJRT_Executable_NumPartitions, |args: PJRT_Executable_NumPartitions_Args| args
            .num_partitions =
            1)
    }),
    ("runtime.executable.fingerprint", "fail", |api| {
        after!(api.PJRT_Executable_Fingerprint, |args: PJRT_Executable_Fingerprint_Args| {
            (args.executable_fingerprint, args.executable_fingerprint_size) = (c"same".as_ptr(), 4)
        })
    }),
    ("runtime.execute.all_devices", "fail", |api| {
        after!(api.PJRT_LoadedExecutable_Execute, |args: Execute| {
            if let [first, .., last] = *slice::from_raw_parts(args.output_lists, args.num_devices) {
                first.swap(last);
            }
        })
    }),
    ("runtime.execute.events_mean_done", "fail", |api| {
        after!(api.PJRT_LoadedExecutable_Execute, |args: Execute| *args.device_complete_events =
            ready_event())
    }),
    ("runtime.donation.aliased", "fail", |api| {
        before!(api.PJRT_LoadedExecutable_Execute, |args: Execute| {
            (*args.options).non_donatable_input_indices = &0;
            (*args.options).num_non_donatable_input_indices = 1
        })
    }),
    ("runtime.donation.withheld", "fail", |api| {
        before!(api.PJRT_LoadedExecutable_Execute, |args: Execute| (*args.options)
            .num_non_donatable_input_indices =
            0)
    }),
    ("runtime.serialize.round_trip", "fail", |api| {
        after!(api.PJRT_Executable_Serialize, |args: PJRT_Executable_Serialize_Args| args
            .serialized_bytes_size -=
            1)
    }),
    // One staging area for all threads.
    ("runtime.concurrent.executions", "fail", |api| {
        static STAGED: Mutex<[u8; 60]> = Mutex::new([0; 60]);
        before!(api.PJRT_Client_BufferFromHostBuffer, |args: Upload| {
            *STAGED.lock() = args.data.cast::<[u8; 60]>().read();
            std::thread::sleep(std::time::Duration::from_micros(50));
            args.data = Box::into_raw(Box::new(*STAGED.lock())).cast()
        })
    }),
    ("runtime.misuse.garbage_program", "crash", |api| {
        hook!(api.PJRT_Client_Compile, |args: PJRT_Client_Compile_Args, forward| {
            assert!(forward(args).is_null());
            SUCCESS
        })
    }),
    ("runtime.leak.buffers", "fail", |api| {
        hook!(api.PJRT_Buffer_Destroy, |_args: PJRT_Buffer_Destroy_Args, _| SUCCESS)
    }),
    ("runtime.leak.small_calls", "fail", |api| {
        hook!(api.PJRT_Event_Destroy, |_args: PJRT_Event_Destroy_Args, _| SUCCESS)
    }),
    ("runtime.leak.threads", "fail", |api| {
        after!(api.PJRT_Client_Compile, |_args: PJRT_Client_Compile_Args| std::thread::spawn(hang))
    }),
];
