//! A stand-in for the hardware, which adds `f32` arrays in host memory. Replace it with your own.

use std::sync::Arc;

use pjrt_plugin_sdk::{Bytes, Result};

pub(crate) struct Card;

#[derive(Clone)]
pub(crate) struct Memory(Bytes);

/// The arguments are the first registers, and each addition writes the next.
pub(crate) struct Kernel {
    pub(crate) additions: Vec<[usize; 2]>,
    pub(crate) results: Vec<usize>,
}

pub(crate) fn open_cards() -> Result<Vec<Card>> {
    Ok(vec![Card, Card])
}

impl Card {
    pub(crate) fn write(&self, bytes: Vec<u8>) -> Result<Memory> {
        Ok(Memory(bytes.into()))
    }

    pub(crate) fn run(&self, kernel: &Kernel, arguments: &[Arc<Memory>]) -> Result<Vec<Memory>> {
        let mut registers: Vec<_> = arguments.iter().map(Arc::as_ref).cloned().collect();
        for &[x, y] in &kernel.additions {
            let pairs = registers[x].floats().zip(registers[y].floats());
            let sums = pairs.flat_map(|(x, y)| (x + y).to_le_bytes());
            registers.push(Memory(sums.collect()));
        }
        let results = kernel.results.iter().map(|&at| registers[at].clone());
        Ok(results.collect())
    }
}

impl Memory {
    pub(crate) fn read(&self) -> Result<&[u8]> {
        Ok(&self.0)
    }

    fn floats(&self) -> impl Iterator<Item = f32> {
        self.0.as_chunks().0.iter().copied().map(f32::from_le_bytes)
    }
}
