//! The stream-ordered backend under host fallback. `TEST_SPLIT_SEED` decides which ops it takes.

#![forbid(unsafe_code)]

use pjrt_host_fallback::WithFallback;
use pjrt_test_backends::{Observed, StreamOrdered};

pjrt_plugin_sdk::export_plugin!(WithFallback<Observed<StreamOrdered>>);
