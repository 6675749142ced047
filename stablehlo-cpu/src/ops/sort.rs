//! `sort` and top-k. Every sort is stable.

use stablehlo_ir::ElementType;

use super::body::{Body, Columns, ColumnsMut};
use super::reduce::outputs_like;
use super::shape;
use crate::error::Result;
use crate::scalar::{Bits, order_key};
use crate::storage::zeroed_vec;
use crate::tensor::Tensor;

/// A sort key, then the position that the element came from.
type Entry = [u64; 2];

pub(crate) fn sort(inputs: Vec<Tensor>, axis: usize, less: &mut Body) -> Result<Vec<Tensor>> {
    /// The comparator takes the two elements of each input side by side.
    fn load(body: &mut Body, side: usize, columns: &Columns, index: u64) {
        for (pair, bits) in body.registers().chunks_exact_mut(2).zip(columns.at(index as usize)) {
            pair[side] = bits;
        }
    }

    if let Some(key) = less.program().and_then(|program| program.sort_key()) {
        // Computing each element's key once is many times faster than calling the comparator.
        return reorder(inputs, axis, |columns, entries| {
            for [slot, index] in entries.iter_mut() {
                load(less, 0, columns, *index);
                less.call()?;
                *slot = ordered(key.element, less.registers()[key.register], key.descending);
            }
            entries.sort_unstable();
            Ok(())
        });
    }
    let mut scratch = zeroed_vec(inputs[0].dims()[axis].min(inputs[0].element_count()) / 2)?;
    reorder(inputs, axis, |columns, entries| {
        merge_sort(entries, &mut scratch, &mut |[_, lhs], [_, rhs]| {
            load(less, 0, columns, lhs);
            load(less, 1, columns, rhs);
            Ok(less.call()?[0] & 1 == 1)
        })
    })
}

fn ordered(element: ElementType, bits: Bits, descending: bool) -> u64 {
    let key = order_key(element)(bits as u64);
    if descending { !key } else { key }
}

/// The `k` largest or smallest of each row in total order, and their positions.
pub(crate) fn top_k(operand: Tensor, k: usize, largest: bool) -> Result<Vec<Tensor>> {
    let (element, last) = (operand.element(), operand.rank() - 1);
    let positions = shape::iota(ElementType::I32, operand.dims(), last)?;
    let sorted = reorder(vec![operand, positions], last, |columns, entries| {
        for [slot, index] in entries.iter_mut() {
            *slot = ordered(element, columns.first(*index as usize), largest);
        }
        if k < entries.len() {
            entries.select_nth_unstable(k);
        }
        entries[..k].sort_unstable();
        Ok(())
    })?;
    sorted.iter().map(|tensor| shape::slice_axis(tensor, last, 0, k)).collect()
}

/// Permutes each line along `axis`, in all inputs alike, as `arrange` permutes its entries.
fn reorder(
    inputs: Vec<Tensor>,
    axis: usize,
    mut arrange: impl FnMut(&Columns, &mut [Entry]) -> Result<()>,
) -> Result<Vec<Tensor>> {
    if inputs[0].is_empty() {
        return Ok(inputs);
    }
    let (last, length) = (inputs[0].rank() - 1, inputs[0].dims()[axis]);
    let rows = inputs.into_iter().map(|input| shape::swap_axes(input, axis, last));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let mut outputs = outputs_like(&rows, rows[0].dims())?;
    let (columns, mut sink) = (Columns::new(&rows), ColumnsMut::new(&mut outputs)?);
    let (mut entries, mut element) = (zeroed_vec::<Entry>(length)?, vec![0; rows.len()]);
    for start in (0..rows[0].element_count()).step_by(length) {
        entries.iter_mut().zip(start as u64..).for_each(|(entry, index)| entry[1] = index);
        arrange(&columns, &mut entries)?;
        for (target, &[_, source]) in (start..).zip(&entries) {
            columns.read(source as usize, &mut element);
            sink.write(target, &element);
        }
    }
    outputs.into_iter().map(|output| shape::swap_axes(output, axis, last)).collect()
}

/// Unlike the standard library's sorts, this one may be given a comparator that fails or is not
/// an order.
fn merge_sort(
    entries: &mut [Entry],
    scratch: &mut [Entry],
    less: &mut impl FnMut(Entry, Entry) -> Result<bool>,
) -> Result<()> {
    let middle = entries.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut entries[..middle], scratch, less)?;
    merge_sort(&mut entries[middle..], scratch, less)?;
    scratch[..middle].copy_from_slice(&entries[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let target = left + right - middle;
        if right < entries.len() && less(entries[right], scratch[left])? {
            entries[target] = entries[right];
            right += 1;
        } else {
            entries[target] = scratch[left];
            left += 1;
        }
    }
    Ok(())
}
