//! A PJRT plugin that runs StableHLO on the CPU.
