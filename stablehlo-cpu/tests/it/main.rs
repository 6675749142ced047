//! Tests of the evaluator and the engine through their public API.

mod checks;
mod chlo;
mod collectives;
mod corpus;
mod devices;
mod embedding;
mod engine;
mod normalized;
mod numerics;
mod programs;
mod refusals;
mod semantics;
