//! Several elementwise functions as one loop of machine code.
//!
//! A loop for each function stores every value and reads one array at a time. This keeps values
//! in registers and reads all arrays at once.

#![cfg_attr(
    not(any(target_arch = "x86_64", all(feature = "cranelift", target_arch = "aarch64"))),
    allow(dead_code, reason = "this build has no generator")
)]

#[cfg(all(feature = "cranelift", any(target_arch = "aarch64", test)))]
mod portable;
mod signature;
mod turn;
#[cfg(target_arch = "x86_64")]
mod x86;

use smallvec::SmallVec;

pub use self::signature::{Cursor, Shape, Source};
use self::signature::{Function, Generator, Signature};
use crate::elementwise::Formula;
use crate::machine_code::MachineCode;

/// Without one, each function's own loop runs.
fn generator() -> Option<Generator> {
    cfg_select! {
        target_arch = "x86_64" => x86::generator(),
        all(feature = "cranelift", target_arch = "aarch64") => Some(portable::GENERATOR),
        _ => None,
    }
}

/// Whether `bytes` have room for `rows` rows of `row` bytes that are `pitch` apart.
#[inline]
fn holds(bytes: usize, pitch: usize, rows: usize, row: usize) -> bool {
    pitch.saturating_mul(rows.wrapping_sub(1)).saturating_add(row) <= bytes
}

/// Computes a [`Formula`] on whole arrays.
pub struct Compound {
    code: MachineCode,
    /// The elements that one turn of the loop does.
    step: usize,
    signature: Signature,
}

impl Compound {
    /// Whether this CPU has compounds.
    pub fn is_available() -> bool {
        generator().is_some()
    }

    /// Whether vectors can compute all of a formula.
    pub fn can_compute(formula: &Formula) -> bool {
        generator().is_some_and(|generator| (generator.has_instructions)(formula))
    }

    /// Whether the elements of a source can be read where they are.
    pub fn can_read(source: Source, shape: Shape) -> bool {
        generator().is_some_and(|generator| generator.can_read(source, shape))
    }

    /// `None` if it cannot be computed, or the system allows no code to be made.
    pub fn new(
        formula: &Formula,
        sources: Vec<Source>,
        result_widths: Vec<usize>,
        shape: Shape,
    ) -> Option<Self> {
        Self::generate(generator()?, formula, Signature { sources, result_widths, shape })
    }

    fn generate(generator: Generator, formula: &Formula, signature: Signature) -> Option<Self> {
        (generator.has_instructions)(formula).then_some(())?;
        // The code's accesses to memory depend on these alone.
        let of_sources = signature.sources.iter().map(|source| &source.width);
        assert!(of_sources.chain(&signature.result_widths).all(|x| matches!(x, 1 | 2 | 4 | 8)));
        assert!(signature.sources.iter().all(|&x| generator.can_read(x, signature.shape)));
        let Function { bytes, entry, step } = (generator.compile)(formula, &signature)?;
        Some(Self { code: MachineCode::new(&bytes, entry)?, step, signature })
    }

    /// The fewest elements in a row that [`call`](Self::call) takes.
    pub fn shortest_row(&self) -> usize {
        self.step
    }

    /// The number of arrays that it reads.
    pub fn source_count(&self) -> usize {
        self.signature.sources.len()
    }

    /// Whether [`call`](Self::call) keeps within arrays of these sizes and pitches.
    #[inline]
    pub fn fits(
        &self,
        [rows, length]: [usize; 2],
        mut arrays: impl Iterator<Item = (usize, usize)>,
    ) -> bool {
        let of_sources = self.signature.sources.iter().map(|source| source.row_bytes(length));
        let mut row_sizes = of_sources
            .chain(self.signature.result_widths.iter().map(|width| width.saturating_mul(length)));
        self.takes([rows, length])
            && row_sizes.all(|row| {
                arrays.next().is_some_and(|(bytes, pitch)| holds(bytes, pitch, rows, row))
            })
    }

    #[inline]
    fn takes(&self, [rows, length]: [usize; 2]) -> bool {
        length >= self.step && (rows == 1 || rows > 1 && self.signature.shape.has_rows)
    }

    /// Computes `rows` rows of `length` elements of each result. Each source comes with the bytes
    /// from one of its rows to the next.
    #[inline]
    pub fn run(
        &self,
        [rows, length]: [usize; 2],
        sources: &[(&[u8], usize)],
        results: &mut [&mut [u8]],
    ) {
        if length < self.step {
            return (0..rows).for_each(|row| self.run_padded(row, length, sources, results));
        }
        assert!(
            sources.len() == self.signature.sources.len()
                && results.len() == self.signature.result_widths.len()
        );
        let mut cursors = SmallVec::<[Cursor; 32]>::new();
        let mut fits = self.takes([rows, length]);
        for (&(bytes, pitch), source) in sources.iter().zip(&self.signature.sources) {
            fits &= holds(bytes.len(), pitch, rows, source.row_bytes(length));
            cursors.push(Cursor(bytes.as_ptr(), pitch));
        }
        for (bytes, width) in results.iter_mut().zip(&self.signature.result_widths) {
            let pitch = width.saturating_mul(length);
            fits &= holds(bytes.len(), pitch, rows, pitch);
            cursors.push(Cursor(bytes.as_mut_ptr(), pitch));
        }
        assert!(fits);
        MachineCode::synchronize();
        // SAFETY: the slices fit, and the results are borrowed uniquely.
        unsafe { self.call([rows, length], cursors.as_mut_ptr()) }
    }

    /// As [`run`](Self::run), with no checks. It may change the cursors.
    ///
    /// # Safety
    ///
    /// There is a cursor for each source and then each result, to arrays that [fit](Self::fits). No
    /// result overlaps another array. The thread has [synchronized](MachineCode::synchronize).
    #[inline]
    pub unsafe fn call(&self, [rows, length]: [usize; 2], cursors: *mut Cursor) {
        #[cfg(target_arch = "x86_64")]
        type Entry = extern "sysv64" fn(*mut Cursor, usize, usize);
        #[cfg(not(target_arch = "x86_64"))]
        type Entry = extern "C" fn(*mut Cursor, usize, usize);
        // SAFETY: the code has this signature and was made for this CPU. It accesses `step` elements
        // of each row at positions up to the one given, which the caller has promised.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.code.entry()) };
        entry(cursors, length - self.step, rows);
    }

    #[cold]
    fn run_padded(
        &self,
        row: usize,
        length: usize,
        sources: &[(&[u8], usize)],
        results: &mut [&mut [u8]],
    ) {
        let rows = self.signature.sources.iter().map(|source| source.row_bytes(self.step));
        let room = rows.fold(8 * self.step, usize::max);
        let mut memory = vec![0; room * (sources.len() + results.len())];
        let (padded, computed) = memory.split_at_mut(room * sources.len());
        for (padded, (bytes, pitch)) in padded.chunks_mut(room).zip(sources) {
            let rest = &bytes[row * pitch..];
            padded[..rest.len().min(room)].copy_from_slice(&rest[..rest.len().min(room)]);
        }
        let sources: Vec<_> = padded.chunks(room).map(|vector| (vector, 0)).collect();
        self.run([1, self.step], &sources, &mut computed.chunks_mut(room).collect::<Vec<_>>());
        for ((result, vector), width) in
            results.iter_mut().zip(computed.chunks(room)).zip(&self.signature.result_widths)
        {
            result[row * length * width..][..length * width]
                .copy_from_slice(&vector[..length * width]);
        }
    }
}

#[cfg(test)]
mod tests;
