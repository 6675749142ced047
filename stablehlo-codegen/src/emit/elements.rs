//! Computes any element of any value of a group, from the group's inputs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use stablehlo_ir::op::Gather;
use stablehlo_ir::{ElementType, Module, Op, Operation, RegionId, Value};

use super::index::Index;
use super::memory::Stored;
use crate::classify::{Kind, classify, count, tensor};
use crate::kernel::{Bit, Builder, Word};
use crate::scalar::{self, Element, Wide};

pub(super) struct Elements<'k> {
    pub(super) builder: &'k Builder<'k>,
    pub(super) module: &'k Module,
    inputs: &'k FxHashMap<Value, Stored>,
    known: RefCell<FxHashMap<(Value, Index), Element<'k>>>,
}

impl<'k> Elements<'k> {
    pub(super) fn new(
        builder: &'k Builder<'k>,
        module: &'k Module,
        inputs: &'k FxHashMap<Value, Stored>,
    ) -> Self {
        Self { builder, module, inputs, known: RefCell::default() }
    }

    pub(super) fn dims(&self, value: Value) -> &'k [usize] {
        tensor(self.module, value).dims()
    }

    /// Gives an element that the kernel has computed in its own way.
    pub(super) fn set(&self, value: Value, index: &Index, element: Element<'k>) {
        self.known.borrow_mut().insert((value, index.clone()), element);
    }

    pub(super) fn first(&self, value: Value) -> Element<'k> {
        self.get(value, &Index::default())
    }

    pub(super) fn get(&self, value: Value, index: &Index) -> Element<'k> {
        let ty = tensor(self.module, value);
        let index = match ty.element_count() {
            0 => return Element::zero(self.builder, ty.element()),
            1 => &Index::default(),
            _ => index,
        };
        let is_visible =
            |element: &Element| element.words().all(|word| self.builder.is_visible(word.value));
        if let Some(element) =
            self.known.borrow().get(&(value, index.clone())).copied().filter(is_visible)
        {
            return element;
        }
        let element = match self.inputs.get(&value) {
            Some(stored) => stored.load(self.builder, index),
            None => {
                self.compute(self.module.producer(value).expect("a parameter is an input"), index)
            }
        };
        self.set(value, index, element);
        element
    }

    pub(super) fn get_at(
        &self,
        value: Value,
        coordinates: impl IntoIterator<Item = Index>,
    ) -> Element<'k> {
        self.get(value, &Index::join(coordinates, self.dims(value)))
    }

    /// Runs the body of a reduction, a scatter or a sort, whose values have one element each.
    pub(super) fn call(
        &self,
        region: RegionId,
        arguments: impl IntoIterator<Item = Element<'k>>,
    ) -> Vec<Element<'k>> {
        let (module, region) = (self.module, &self.module[region]);
        let own = region.ops().iter().flat_map(|&id| module[id].results());
        own.for_each(|&value| _ = self.known.borrow_mut().remove(&(value, Index::default())));
        for (&param, argument) in region.params().iter().zip(arguments) {
            self.set(
                param,
                &Index::default(),
                scalar::convert(argument, tensor(module, param).element()),
            );
        }
        // In order, so that a long body needs no stack.
        region.ops().iter().for_each(|&id| _ = self.first(module[id].results()[0]));
        region.results().iter().map(|&result| self.first(result)).collect()
    }

    fn compute(&self, operation: &Operation, index: &Index) -> Element<'k> {
        let (operands, result) =
            (operation.operands(), tensor(self.module, operation.results()[0]));
        match classify(self.module, operation) {
            Some(Kind::Reshape) => return self.get(operands[0], index),
            Some(Kind::Elementwise) => {
                let elements: Vec<_> =
                    operands.iter().map(|&operand| self.get(operand, index)).collect();
                return scalar::apply(operation.op(), &elements, result.element());
            }
            _ => {}
        }
        let mut at = index.coordinates(result.dims());
        match operation.op() {
            Op::Constant(constant) => {
                Element::constant(self.builder, result.element(), constant.value.bytes())
            }
            Op::Iota(iota) => {
                let position = at[iota.iota_dimension].to_word(self.builder);
                scalar::convert(
                    Element { ty: ElementType::U32, bits: position.into() },
                    result.element(),
                )
            }
            Op::BroadcastInDim(broadcast) => {
                let axes = broadcast.broadcast_dimensions.iter().zip(self.dims(operands[0]));
                self.get_at(
                    operands[0],
                    axes.map(|(&axis, &size)| at[axis].clone() * i64::from(size > 1)),
                )
            }
            Op::Transpose(transpose) => {
                self.get(operands[0], &index.along(&transpose.permutation, self.dims(operands[0])))
            }
            Op::Slice(slice) => {
                let axes = at.into_iter().zip(slice.start_indices.iter().zip(&slice.strides));
                self.get_at(
                    operands[0],
                    axes.map(|(at, (&start, &step))| at * step as i64 + start as i64),
                )
            }
            Op::Reverse(reverse) => {
                for &axis in &reverse.dimensions {
                    at[axis] = at[axis].clone() * -1 + (result.dims()[axis] as i64 - 1);
                }
                self.get_at(operands[0], at)
            }
            Op::DynamicSlice(_) => {
                self.get(operands[0], &self.within(operands[0], &operands[1..], at, result.dims()))
            }
            Op::Pad(pad) => {
                let axes =
                    at.into_iter().zip(pad.edge_padding_low.iter().zip(&pad.interior_padding));
                let (is_inside, element) = self
                    .get_padded(operands[0], axes.map(|(at, (&low, &gap))| (at + -low, gap + 1)));
                Element::select(is_inside, element, self.first(operands[1]))
            }
            Op::Concatenate(concatenate) => self.concatenated(operands, concatenate.dimension, &at),
            Op::Gather(gather) => self.gathered(gather, operands[0], operands[1], at),
            Op::BitcastConvert => self.regrouped(operands[0], result.element(), index),
            op => unreachable!("the result of {} is an input of its readers", op.name()),
        }
    }

    /// The position in `whole` of coordinates in a window of `sizes`, which is moved to fit.
    pub(super) fn within(
        &self,
        whole: Value,
        starts: &[Value],
        at: Vec<Index>,
        sizes: &[usize],
    ) -> Index {
        let dims = self.dims(whole);
        let start = |axis: usize| clamped(self.first(starts[axis]), dims[axis] - sizes[axis]);
        Index::join(at.into_iter().enumerate().map(|(axis, at)| at + start(axis)), dims)
    }

    /// Takes for each axis a position that may be outside, and the spacing of the elements. Gives
    /// whether an element is there, and it or some other.
    pub(super) fn get_padded(
        &self,
        value: Value,
        axes: impl Iterator<Item = (Index, usize)>,
    ) -> (Bit<'k>, Element<'k>) {
        let mut is_inside = self.builder.bit(count(self.module, value) > 0);
        let coordinates = axes.zip(self.dims(value)).map(|((position, spacing), &size)| {
            let (span, (least, most)) = (size.saturating_sub(1) * spacing + 1, position.range());
            if spacing == 1 && least >= 0 && most < span as i64 {
                return position;
            }
            let word = position.to_word(self.builder);
            is_inside = is_inside & word.below(span as u32) & (word % spacing as u32).equals(0);
            Index::of((word / spacing as u32).min(size.saturating_sub(1) as u32), size)
        });
        let element = self.get_at(value, coordinates);
        (is_inside, element)
    }

    fn concatenated(&self, operands: &[Value], axis: usize, at: &[Index]) -> Element<'k> {
        let (builder, ty) = (self.builder, tensor(self.module, operands[0]).element());
        let from = |operand, position| {
            self.get_at(operand, [&at[..axis], &[position], &at[axis + 1..]].concat())
        };
        let ((least, most), mut end, mut candidates) = (at[axis].range(), 0, Vec::new());
        for &operand in operands {
            let start = end;
            end += self.dims(operand)[axis] as i64;
            if start <= least && most < end {
                return from(operand, at[axis].clone() + -start);
            }
            candidates.extend((start < end && start <= most && least < end).then_some((
                operand,
                start,
                end - start,
            )));
        }
        let words: Vec<_> =
            Element::zero(builder, ty).words().map(|word| builder.variable(word.value)).collect();
        for (operand, start, size) in candidates {
            let position = at[axis].to_word(builder) - start as u32;
            position.below(size as u32).then(|| {
                let element = from(operand, Index::of(position, size as usize));
                words
                    .iter()
                    .zip(element.words())
                    .for_each(|(&to, word)| builder.assign(to, word.value));
            });
        }
        Element::from_words(
            ty,
            &mut words.iter().map(|&word| Word { builder, value: builder.read(word) }),
        )
    }

    fn gathered(
        &self,
        gather: &Gather,
        operand: Value,
        indices: Value,
        at: Vec<Index>,
    ) -> Element<'k> {
        let dims = self.dims(operand);
        let (offsets, batch): (Vec<_>, Vec<_>) =
            at.into_iter().enumerate().partition(|(axis, _)| gather.offset_dims.contains(axis));
        let batch: Vec<_> = batch.into_iter().map(|(_, coordinate)| coordinate).collect();
        let mut offsets = offsets.into_iter().map(|(_, coordinate)| coordinate);
        let coordinates = (0..dims.len()).map(|axis| {
            if let Some(pair) =
                gather.operand_batching_dims.iter().position(|&batching| batching == axis)
            {
                let theirs = gather.start_indices_batching_dims[pair];
                return batch[theirs - usize::from(theirs > gather.index_vector_dim)].clone();
            }
            let offset =
                (!gather.collapsed_slice_dims.contains(&axis)).then(|| offsets.next()).flatten();
            let start =
                gather.start_index_map.iter().position(|&mapped| mapped == axis).map(|entry| {
                    let start = self.index_entry(indices, gather.index_vector_dim, &batch, entry);
                    clamped(start, dims[axis].saturating_sub(gather.slice_sizes[axis].max(1)))
                });
            offset.unwrap_or_default() + start.unwrap_or_default()
        });
        self.get_at(operand, coordinates)
    }

    /// One entry of the index vector of a gather or a scatter.
    pub(super) fn index_entry(
        &self,
        indices: Value,
        vector_axis: usize,
        batch: &[Index],
        entry: usize,
    ) -> Element<'k> {
        let mut coordinates = batch.to_vec();
        if vector_axis < self.dims(indices).len() {
            coordinates.insert(vector_axis, entry.into());
        }
        self.get_at(indices, coordinates)
    }

    /// A `bitcast_convert` between widths.
    fn regrouped(&self, operand: Value, ty: ElementType, index: &Index) -> Element<'k> {
        let (from, to) = (tensor(self.module, operand).element().bit_width(), ty.bit_width());
        if from > to {
            let [whole, part] = index.split([count(self.module, operand), from / to]);
            return Element::wrapping(
                ty,
                self.get(operand, &whole).bits >> (part * to as i64).to_word(self.builder),
            );
        }
        let bits = (0..to / from).fold(Wide::constant(self.builder, 0), |bits, part| {
            let narrow = self.get(operand, &(index.clone() * (to / from) as i64 + part as i64));
            bits | (narrow.bits << self.builder.word((part * from) as u32))
        });
        Element { ty, bits }
    }
}

pub(super) fn clamped(start: Element, limit: usize) -> Index {
    Index::of(start.clamped(limit), limit + 1)
}
