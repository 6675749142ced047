//! A stable merge sort of positions, after which each operand is gathered.
//!
//! In each pass an invocation finds the one element that belongs at its place, by bisecting the two
//! runs that are merged there. It reads only positions that exist, whatever the comparator says.

use stablehlo_ir::{ElementType, Operation, Result};

use super::elements::Elements;
use super::grid::for_each_invocation;
use super::index::Index;
use super::launcher::{Launcher, Outputs};
use super::map::fill;
use super::memory::Stored;
use crate::classify::tensor;
use crate::kernel::Word;
use crate::scalar::Element;

pub(super) fn emit(
    launcher: &mut Launcher,
    operation: &Operation,
    dimension: i64,
    outputs: Outputs,
) -> Result<()> {
    let ty = tensor(launcher.module, operation.operands()[0]);
    let axis = dimension.rem_euclid(ty.rank() as i64) as usize;
    let lines = Lines([
        ty.dims()[..axis].iter().product(),
        ty.dims()[axis],
        ty.dims()[axis + 1..].iter().product(),
    ]);

    let mut order = launcher.temporary(ElementType::U32, ty.element_count());
    fill(launcher, &[order], 1, |elements, index| vec![position(lines.place(elements, index))])?;
    for pass in 0..lines.length().next_power_of_two().ilog2() {
        let (merged, parameters) =
            (launcher.temporary(order.element, order.count), launcher.parameters(&[pass]));
        launcher.launch(|elements| {
            for_each_invocation(elements.builder, order.count, |index| {
                let pass = parameters.load(elements.builder, &Index::default()).bits.low;
                merged.store(
                    &index,
                    position(lines.merged(elements, operation, order, &index, pass)),
                );
            });
        })?;
        order = merged;
    }
    outputs.0.iter().try_for_each(|&(value, array)| {
        let operand = operation
            .results()
            .iter()
            .zip(operation.operands())
            .find(|(result, _)| **result == value);
        let operand = *operand.expect("a sort has no other outputs").1;
        fill(launcher, &[array], 1, |elements, index| {
            vec![
                elements.get(
                    operand,
                    &lines.moved(index, order.load(elements.builder, index).bits.low),
                ),
            ]
        })
    })
}

fn position(place: Word<'_>) -> Element<'_> {
    Element { ty: ElementType::U32, bits: place.into() }
}

/// The sizes before, along and after the sorted axis.
#[derive(Clone, Copy)]
struct Lines([usize; 3]);

impl Lines {
    fn length(self) -> usize {
        self.0[1]
    }

    fn place<'k>(self, elements: &Elements<'k>, index: &Index) -> Word<'k> {
        index.split(self.0)[1].to_word(elements.builder)
    }

    /// The index of another place in the same line.
    fn moved(self, index: &Index, place: Word) -> Index {
        let [before, _, after] = index.split(self.0);
        Index::join([before, Index::of(place, self.length()), after], &self.0)
    }

    /// The entry of `order` that belongs at `index`, once runs of `2^pass` are merged in pairs.
    fn merged<'k>(
        self,
        elements: &Elements<'k>,
        sort: &Operation,
        order: Stored,
        index: &Index,
        pass: Word<'k>,
    ) -> Word<'k> {
        let (builder, length, place) =
            (elements.builder, self.length() as u32, self.place(elements, index));
        let (run, first) = (builder.word(1) << pass, place >> (pass + 1) << (pass + 1));
        let second = (first + run).min(length);
        let (first_length, second_length, rank) =
            (second - first, (second + run).min(length) - second, place - first);

        let entry = |place: Word<'k>| {
            order.load(builder, &self.moved(index, place.min(length - 1))).bits.low
        };
        let precedes = |a: Word<'k>, b: Word<'k>| {
            let pairs = sort.operands().iter().flat_map(|&operand| {
                [a, b].map(|place| elements.get(operand, &self.moved(index, place)))
            });
            elements.call(sort.regions()[0], pairs.collect::<Vec<_>>())[0].to_bit()
        };
        // How many of the `rank` elements before this one come from the first run.
        let bounds = [rank.max(second_length) - second_length, rank.min(first_length)];
        let taken = (pass + 1).fold(32, &bounds, |_, bounds| {
            let (low, high, middle) = (bounds[0], bounds[1], (bounds[0] + bounds[1]) >> 1);
            let is_enough = low.equals(high)
                | precedes(entry(second + rank - middle - 1), entry(first + middle));
            vec![is_enough.word(low, middle + 1), is_enough.word(middle, high)]
        })[0];
        let (a, b) = (entry(first + taken), entry(second + rank - taken));
        (taken.equals(first_length) | ((rank - taken).below(second_length) & precedes(b, a)))
            .word(b, a)
    }
}
