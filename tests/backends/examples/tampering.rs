//! A plugin that uses the SDK's `unsafe` hook: it adds an extension, and replaces a slot.
//!
//! JAX sends only sound programs, so the new slot damages the first on its way in, as `TEST_TAMPER`
//! says: `truncate` cuts it in half, and `hlo` calls it an HLO proto.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pjrt_plugin_sdk::abi::*;
use pjrt_test_backends::Synchronous;

pjrt_plugin_sdk::export_plugin!(Synchronous, unsafe { customize });

static SDK_COMPILE: OnceLock<PJRT_Slot<PJRT_Client_Compile_Args>> = OnceLock::new();

fn customize(api: &mut PJRT_Api) {
    SDK_COMPILE.get_or_init(|| api.PJRT_Client_Compile.replace(compile));
    let (r#type, next) = (PJRT_Extension_Type::Example, api.extension_start);
    api.extension_start =
        Box::leak(Box::new(PJRT_Extension_Base { r#type, next, ..Versioned::new() }));
}

unsafe extern "C" fn compile(args: *mut PJRT_Client_Compile_Args) -> *mut PJRT_Error {
    static TAMPERED: AtomicBool = AtomicBool::new(false);
    let sdk_compile = SDK_COMPILE.get().copied().flatten().expect("the SDK fills every slot");
    // SAFETY: the host passes valid arguments, whose layout has not changed in any version.
    unsafe {
        let original = (*args).program;
        let mut program = *original;
        if !TAMPERED.swap(true, SeqCst) {
            match std::env::var("TEST_TAMPER").as_deref() {
                Ok("truncate") => program.code_size /= 2,
                Ok("hlo") => (program.format, program.format_size) = (c"hlo".as_ptr(), 3),
                _ => {}
            }
        }
        (*args).program = &raw const program;
        let error = sdk_compile(args);
        (*args).program = original;
        error
    }
}
