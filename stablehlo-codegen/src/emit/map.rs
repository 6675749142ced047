//! Kernels that compute each element by itself.

use stablehlo_ir::Result;

use super::elements::Elements;
use super::grid::{for_each_invocation, run_length};
use super::index::Index;
use super::launcher::Launcher;
use super::memory::Stored;
use crate::Target;
use crate::scalar::Element;

/// Fills arrays of one length. An invocation makes whole words, so that none needs an atomic.
/// `row` is the size of their last dimension.
pub(super) fn fill(
    launcher: &mut Launcher,
    arrays: &[Stored],
    row: usize,
    compute: impl for<'k> FnOnce(&Elements<'k>, &Index) -> Vec<Element<'k>>,
) -> Result<()> {
    let (count, target) = (arrays[0].count, launcher.target);
    let packing = arrays.iter().map(|array| array.packing(target)).max().unwrap_or(1);
    let run = shared_run(target, count, row, packing).unwrap_or(packing);
    launcher.launch(|elements| {
        let builder = elements.builder;
        for_each_invocation(builder, count.div_ceil(run), |invocation| {
            let (start, zeros) = (
                invocation * run as i64,
                vec![builder.word(0); arrays.len() * usize::from(packing > 1)],
            );
            let length = run_length(builder, &start, run, count);
            length.fold(run, &zeros, |turn, words| {
                let index = start + Index::of(turn, run);
                let mut words = words.to_vec();
                for (position, (array, element)) in
                    arrays.iter().zip(compute(elements, &index)).enumerate()
                {
                    match array.packing(target) {
                        1 => array.store(&index, element),
                        packing => {
                            let is_full = (turn % packing as u32).equals(packing as u32 - 1)
                                | (turn + 1).equals(length);
                            let (at, shift) = array.within_word(builder, &index);
                            let word = words[position] | (element.bits.low << shift);
                            is_full.then(|| array.store_word(&at, word));
                            words[position] = is_full.word(0, word);
                        }
                    }
                }
                words
            });
        });
    })
}

/// Where memory is read lane by lane, an invocation makes several elements of one row, and so reads
/// what is broadcast along it only once.
fn shared_run(target: &Target, count: usize, row: usize, packing: usize) -> Option<usize> {
    /// The turns that are left for the loops within the ops of one element.
    const TURNS_FOR_EACH: usize = 4096;
    let tuning = &target.tuning;
    if tuning.invocations_cooperate || tuning.min_group_size == 1 {
        return None;
    }
    let longest = (target.max_loop_turns / TURNS_FOR_EACH)
        .min(count / (tuning.parallelism * tuning.group_size).max(1));
    (1..=longest.min(16)).rev().find(|&run| row.is_multiple_of(run) && run.is_multiple_of(packing))
}
