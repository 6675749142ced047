//! Tests of the crate through its public interface.

mod bytecode;
mod data;
mod editing;
mod partition;
mod published_bytecode;
mod random;
mod replica_groups;
mod shardings;
mod text;
mod text_corpus;
mod verifier;
