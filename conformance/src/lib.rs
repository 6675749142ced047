//! Loads any PJRT plugin and checks it.
