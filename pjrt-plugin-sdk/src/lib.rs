//! Write a PJRT plugin in safe Rust.
