//! What must hold for any input, and the means to search for one that breaks it.
//!
//! Each [`Target`] panics on a fault. `make fuzz` drives one with libFuzzer, and this crate's tests
//! drive all of them with seeded mutations and with every input that once found a fault.

mod engine;
mod mutation;
mod programs;
mod seeds;
mod stored;

pub use mutation::mutate;

/// A parser, or what lies behind one.
pub struct Target {
    /// As `make fuzz` takes it.
    pub name: &'static str,
    /// Checks one input, and tells whether it was accepted.
    pub check: fn(&[u8]) -> bool,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: &[Target] = &[
    Target { name: "bytecode", check: programs::bytecode, seeds: seeds::bytecode },
    Target { name: "text", check: programs::text, seeds: seeds::text },
    Target { name: "sharding", check: programs::sharding, seeds: seeds::shardings },
    Target { name: "options", check: stored::options, seeds: seeds::options },
    Target { name: "executable", check: stored::executable, seeds: stored::serialized },
    Target { name: "engine", check: engine::run, seeds: seeds::text },
];
