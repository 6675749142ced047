//! Runs StableHLO programs on the CPU.
