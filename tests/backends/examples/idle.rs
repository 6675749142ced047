//! The backend that does nothing, as a plugin.

#![forbid(unsafe_code)]

pjrt_plugin_sdk::export_plugin!(pjrt_test_backends::Idle);
