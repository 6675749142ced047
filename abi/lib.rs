//! C layouts of the PJRT plugin interface.
