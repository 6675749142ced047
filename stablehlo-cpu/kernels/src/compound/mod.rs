//! Several elementwise functions as one loop of AVX2 code.
//!
//! A loop for each function stores every value and reads one array at a time. This keeps values
//! in registers and reads all arrays at once. Cranelift cannot, having no 256-bit vectors.

mod assembler;
mod functions;
mod term;
mod writer;

use memmap2::{Mmap, MmapMut};
use smallvec::SmallVec;
use stablehlo_ir::ElementType;

use self::assembler::VECTOR_BYTES;
pub use self::term::{Operand, Source, Term};
use crate::elementwise::Function;
use crate::simd::has_fma;

/// Gives the bits that the [`elementwise`](crate::elementwise) loops of its terms would.
pub struct Compound {
    code: Mmap,
    lanes: usize,
    sources: Vec<Source>,
    result_widths: Vec<usize>,
}

impl Compound {
    /// The width of the lanes in which a function can be a term. `None` if it cannot, on this CPU.
    pub fn lane_width(function: Function, element: ElementType) -> Option<usize> {
        functions::lane_width(function, element)
            .filter(|_| cfg!(target_arch = "x86_64") && has_fma())
    }

    /// `results` are the position and the element width of each term to store. `None` if there is
    /// too much to keep track of, or the system allows no code to be made.
    pub fn new(sources: Vec<Source>, terms: &[Term], results: &[(usize, usize)]) -> Option<Self> {
        let width = Self::lane_width(terms[0].function, terms[0].element)?;
        let result_widths: Vec<_> = results.iter().map(|&(_, width)| width).collect();
        let mut widths = sources.iter().map(|source| &source.width).chain(&result_widths);
        // These are all that the code's accesses to memory depend on.
        assert!(widths.all(|&other| other == width || (other, width) == (1, 4)));
        let bytes = writer::write(width, &sources, terms, results)?;
        let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
        memory.copy_from_slice(&bytes);
        Some(Self {
            code: memory.make_exec().ok()?,
            lanes: VECTOR_BYTES / width,
            sources,
            result_widths,
        })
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
        if length < self.lanes {
            return (0..rows).for_each(|row| self.run_padded(row, length, sources, results));
        }
        assert!(sources.len() == self.sources.len() && results.len() == self.result_widths.len());
        let (mut pointers, mut pitches) =
            (SmallVec::<[*const u8; 16]>::new(), SmallVec::<[usize; 16]>::new());
        let extent = |pitch: usize, row: usize| {
            pitch.saturating_mul(rows.saturating_sub(1)).saturating_add(row)
        };
        for (&(bytes, pitch), source) in sources.iter().zip(&self.sources) {
            let row = source.width.saturating_mul(if source.is_uniform { 1 } else { length });
            pointers.push(bytes[..extent(pitch, row)].as_ptr());
            pitches.push(pitch);
        }
        for (bytes, width) in results.iter_mut().zip(&self.result_widths) {
            let row = width.saturating_mul(length);
            pointers.push(bytes[..extent(row, row)].as_mut_ptr());
            pitches.push(row);
        }
        for _ in 0..rows {
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: the CPU has AVX2, and the code has this signature. It accesses a vector of
            // each row at positions up to the one given, and the slices above hold all rows.
            unsafe {
                let entry: extern "sysv64" fn(*const *const u8, usize) =
                    std::mem::transmute(self.code.as_ptr());
                entry(pointers.as_ptr(), length - self.lanes);
            }
            pointers.iter_mut().zip(&pitches).for_each(|(at, &pitch)| *at = at.wrapping_add(pitch));
        }
    }

    #[cold]
    fn run_padded(
        &self,
        row: usize,
        length: usize,
        sources: &[(&[u8], usize)],
        results: &mut [&mut [u8]],
    ) {
        let padded = sources.iter().map(|(bytes, pitch)| {
            std::array::from_fn(|n| bytes.get(row * pitch + n).copied().unwrap_or(0))
        });
        let padded: Vec<[u8; VECTOR_BYTES]> = padded.collect();
        let sources: Vec<_> = padded.iter().map(|vector| (&vector[..], 0)).collect();
        let mut computed = vec![[0; VECTOR_BYTES]; results.len()];
        self.run(
            [1, self.lanes],
            &sources,
            &mut computed.iter_mut().map(|vector| &mut vector[..]).collect::<Vec<_>>(),
        );
        for ((result, vector), width) in results.iter_mut().zip(computed).zip(&self.result_widths) {
            result[row * length * width..][..length * width]
                .copy_from_slice(&vector[..length * width]);
        }
    }
}
