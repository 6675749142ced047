/// Makes this library a PJRT plugin with the given [`Client`](crate::Client), by exporting
/// `GetPjrtApi`. Use it once, in a crate with `crate-type = ["cdylib"]`.
///
/// It works under `#![forbid(unsafe_code)]`, and does not compile under `panic = "abort"`, where a
/// panic could not become an error.
///
/// # Changing the table
///
/// With `export_plugin!(MyClient, unsafe { customize })`, the SDK calls
/// `unsafe fn customize(api: &mut abi::PJRT_Api)` once, before any host sees the table. It may
/// replace slots, and put an extension of its own at the head of `api.extension_start`. What it
/// installs must live for the process and keep PJRT's rules; the SDK's guarantees do not cover it.
#[macro_export]
macro_rules! export_plugin {
    ($client:ty $(, unsafe { $customize:path })? $(,)?) => {
        /// The entry point of the PJRT plugin.
        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        pub extern "C" fn GetPjrtApi() -> *const $crate::abi::PJRT_Api {
            $crate::api_table!($client $(, unsafe { $customize })?)
        }
    };
}

/// The table that [`export_plugin!`] would export, as an expression and with no symbol. A test can
/// use it to drive several backends through the C API in one process.
#[macro_export]
macro_rules! api_table {
    ($client:ty $(, unsafe { $customize:path })? $(,)?) => {{
        #[cfg(not(panic = "unwind"))]
        ::core::compile_error!(
            "a PJRT plugin needs `panic = \"unwind\"`: a panic must become an error, not end the host"
        );

        struct ThisPlugin;
        impl $crate::__private::Export for ThisPlugin {
            type Client = $client;
            const PACKAGE: &'static str =
                ::core::concat!(::core::env!("CARGO_PKG_NAME"), " ", ::core::env!("CARGO_PKG_VERSION"));

            fn exported() -> &'static $crate::__private::Exported {
                static EXPORTED: $crate::__private::Exported = $crate::__private::Exported::new();
                &EXPORTED
            }

            $(fn customize(api: &mut $crate::abi::PJRT_Api) {
                let customize: unsafe fn(&mut $crate::abi::PJRT_Api) = $customize;
                // SAFETY: the author wrote `unsafe` in the macro's call.
                unsafe { customize(api) }
            })?
        }
        $crate::__private::get_api::<ThisPlugin>()
    }};
}
