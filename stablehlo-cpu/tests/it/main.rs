//! Tests of the evaluator through its public API.

mod checks;
mod chlo;
mod collectives;
mod corpus;
mod devices;
mod embedding;
mod numerics;
mod programs;
mod refusals;
mod semantics;
