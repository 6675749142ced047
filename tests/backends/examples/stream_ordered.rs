//! The stream-ordered backend as a plugin. `TEST_FAULT` plants a fault in it.

#![forbid(unsafe_code)]

use pjrt_test_backends::{Observed, StreamOrdered};

pjrt_plugin_sdk::export_plugin!(Observed<StreamOrdered>);
