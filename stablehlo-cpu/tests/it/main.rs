//! Tests of the evaluator through its public API.

mod checks;
mod collectives;
mod corpus;
mod devices;
mod embedding;
mod numerics;
mod programs;
mod refusals;
mod semantics;
