//! Copies blocks of an operand into the order in which tiles read them.

use crate::layout::by_width;
use crate::short_runs::copy_run;
use crate::simd::{prefetch, transposed, vectorised};
use crate::transfer::eight_lines;

pub(super) fn are_neighbours(offsets: &[isize]) -> bool {
    offsets.iter().zip(offsets[0]..).all(|(&offset, expected)| offset == expected)
}

/// A block of an operand, whose elements are at `start + line + term`.
pub(super) struct Block<'a> {
    pub(super) start: isize,
    /// The rows of `a` or the columns of `b`.
    pub(super) lines: &'a [isize],
    pub(super) terms: &'a [isize],
}

/// Lays out panels of `pitch` lines one after another, each term by term. Where the last has too
/// few lines it is filled with zeros, since stale subnormals would be slow.
pub(super) fn pack(source: &[u8], width: usize, block: &Block, pitch: usize, out: &mut [u8]) {
    by_width!(width, pack_bytes(source, block, pitch, out));
}

fn pack_bytes<const WIDTH: usize>(source: &[u8], block: &Block, pitch: usize, out: &mut [u8]) {
    /// Going through this many terms at a time reads each from left to right.
    const BAND: usize = 8;
    let (source, out) = (source.as_chunks::<WIDTH>().0, out.as_chunks_mut::<WIDTH>().0);
    let Block { start, lines, terms } = *block;
    let panel_size = pitch * terms.len();
    if !lines.len().is_multiple_of(pitch) {
        out[lines.len() / pitch * panel_size..][..panel_size].fill([0; WIDTH]);
    }
    vectorised(
        #[inline(always)]
        |_| {
            if are_neighbours(lines) {
                for (band, terms) in terms.chunks(BAND).enumerate() {
                    let next_band = block.terms.get((band + 1) * BAND..).unwrap_or(&[]);
                    for (lines, panel) in lines.chunks(pitch).zip(out.chunks_mut(panel_size)) {
                        for term in next_band.iter().take(BAND) {
                            prefetch(source.as_ptr().wrapping_offset(start + lines[0] + term));
                        }
                        copy_lines(
                            source,
                            start,
                            lines,
                            terms,
                            pitch,
                            &mut panel[band * BAND * pitch..],
                        );
                    }
                }
                return;
            }
            for (lines, panel) in lines.chunks(pitch).zip(out.chunks_mut(panel_size)) {
                for (group, lines) in lines.chunks(8).enumerate() {
                    pack_group(source, start, lines, terms, pitch, &mut panel[group * 8..]);
                }
            }
        },
    );
}

/// For lines that are neighbours.
#[inline(always)]
fn copy_lines<T: Copy>(
    source: &[T],
    start: isize,
    lines: &[isize],
    terms: &[isize],
    pitch: usize,
    out: &mut [T],
) {
    for (&term, out) in terms.iter().zip(out.chunks_mut(pitch)) {
        let first = (start + lines[0] + term) as usize;
        copy_run(&source[first..][..lines.len()], &mut out[..lines.len()]);
    }
}

/// Packs up to eight lines of a panel.
#[inline(always)]
fn pack_group<const WIDTH: usize>(
    source: &[[u8; WIDTH]],
    start: isize,
    lines: &[isize],
    terms: &[isize],
    pitch: usize,
    out: &mut [[u8; WIDTH]],
) {
    if are_neighbours(lines) {
        return copy_lines(source, start, lines, terms, pitch, out);
    }
    for (terms, out) in terms.chunks(8).zip(out.chunks_mut(8 * pitch)) {
        if lines.len() == 8 && terms.len() == 8 && are_neighbours(terms) {
            let square = transposed(eight_lines(source, |n| start + lines[n] + terms[0]));
            for (n, term) in square.iter().enumerate() {
                out[n * pitch..][..8].copy_from_slice(term);
            }
            continue;
        }
        for (&term, out) in terms.iter().zip(out.chunks_mut(pitch)) {
            for (&line, out) in lines.iter().zip(out) {
                *out = source[(start + line + term) as usize];
            }
        }
    }
}
