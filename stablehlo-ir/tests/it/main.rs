//! Tests of the crate through its public interface.

mod data;
mod published_bytecode;
mod text;
mod text_corpus;
mod verifier;
