//! The synchronous backend as a plugin. `TEST_FAULT` plants a fault in it.

#![forbid(unsafe_code)]

use pjrt_test_backends::{Observed, Synchronous};

pjrt_plugin_sdk::export_plugin!(Observed<Synchronous>);
