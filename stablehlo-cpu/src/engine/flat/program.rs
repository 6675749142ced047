//! The calls of a planned loop, and how they run.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use bytemuck::pod_read_unaligned;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Compound, Cursor, MachineCode};

use crate::engine::context::{Context, Fill, chosen};
use crate::engine::mapper::Mapper;
use crate::engine::origin::Label;
use crate::error::Result;
use crate::storage::Storage;

/// A part of a buffer.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Span {
    pub(in crate::engine) buffer: usize,
    pub(in crate::engine) start: usize,
    pub(in crate::engine) bytes: usize,
}

impl Span {
    pub(in crate::engine) fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.bytes);
        Self { start: self.start + range.start, bytes: range.len(), ..self }
    }
}

type Several = dyn Fn(&mut [&mut [u8]], &[&[u8]], &Context) -> Result<()> + Send + Sync;

/// What is written comes first, and then what is read.
#[repr(u8)]
pub(in crate::engine) enum Call {
    /// With its numbers of rows and of elements in each. Its sources come first, each with its pitch.
    Compound(Arc<Compound>, [usize; 2], Box<[(Span, usize)]>),
    Map(Mapper, Span, SmallVec<[Span; 3]>),
    Fill(Fill, Span, SmallVec<[Span; 3]>),
    Several(Box<Several>, Box<[Span]>, Box<[Span]>),
    Copy(Span, Span),
    /// Fills the first from the second, from the position on that the third holds. It ends with the
    /// bytes in an element.
    Slice(Span, [Span; 2], usize),
    /// Moves a [`Buffer::Window`] to that position of what it looks into.
    Look(Span, [Span; 2], usize),
    /// Copies the second to that position of the first, unless it is negative.
    Update(Span, [Span; 2], usize),
    /// Jumps once each of these pairs of buffers of one size have changed places.
    Jump(usize, SmallVec<[[usize; 2]; 4]>),
    /// Jumps unless the predicate holds.
    Unless(Span, usize),
    /// Jumps as a branch with this selector chooses.
    Switch(Span, Box<[usize]>),
}

pub(super) enum Buffer {
    /// Its size. The first are the loop's state.
    Own(usize),
    /// The captured value at this position, and its size.
    Captured(usize, usize),
    Constant(Storage),
    /// A part, of this size, of an earlier buffer that nothing writes.
    Window(usize, usize),
}

impl Buffer {
    pub(super) fn is_own(&self) -> bool {
        matches!(self, Self::Own(_))
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Own(bytes) | Self::Captured(_, bytes) | Self::Window(_, bytes) => *bytes,
            Self::Constant(storage) => storage.bytes().len(),
        }
    }
}

pub(in crate::engine) struct Program {
    calls: Vec<Call>,
    labels: Vec<Option<Arc<Label>>>,
    buffers: Vec<Buffer>,
    state_count: usize,
    /// The most that one compound has.
    most_arrays: usize,
}

impl Program {
    /// Checks all that running relies on for the safety of memory.
    pub(super) fn new(
        calls: Vec<Call>,
        labels: Vec<Option<Arc<Label>>>,
        buffers: Vec<Buffer>,
        state_count: usize,
    ) -> Self {
        let is_own = |buffer: usize| buffers[buffer].is_own();
        let check = |written: &[Span], read: &[Span]| {
            assert!(
                written.iter().chain(read).all(|x| x.start + x.bytes <= buffers[x.buffer].bytes())
            );
            for (position, span) in written.iter().enumerate() {
                let mut others = written[..position].iter().chain(read);
                assert!(is_own(span.buffer) && others.all(|other| other.buffer != span.buffer));
            }
        };
        for call in &calls {
            match call {
                Call::Compound(compound, shape, arrays) => {
                    let spans: Vec<_> = arrays.iter().map(|&(span, _)| span).collect();
                    let (read, written) = spans.split_at(compound.source_count());
                    check(written, read);
                    assert!(
                        compound
                            .fits(*shape, arrays.iter().map(|(span, pitch)| (span.bytes, *pitch)))
                    );
                }
                Call::Map(_, out, inputs) | Call::Fill(_, out, inputs) => check(&[*out], inputs),
                Call::Several(_, outputs, inputs) => check(outputs, inputs),
                Call::Copy(out, from) => check(&[*out], &[*from]),
                Call::Slice(out, inputs, _) | Call::Update(out, inputs, _) => {
                    check(&[*out], inputs)
                }
                Call::Look(window, inputs, _) => {
                    check(&[], inputs);
                    let (from, bytes) = (inputs[0].buffer, window.bytes);
                    assert!(
                        matches!(buffers[window.buffer], Buffer::Window(of, size) if (of, size) == (from, bytes))
                    );
                }
                Call::Jump(_, swaps) => assert!(swaps.iter().all(|&[a, b]| {
                    is_own(a) && is_own(b) && buffers[a].bytes() == buffers[b].bytes()
                })),
                Call::Unless(span, _) | Call::Switch(span, _) => check(&[], &[*span]),
            }
        }
        let arrays = calls
            .iter()
            .map(|call| if let Call::Compound(.., arrays) = call { arrays.len() } else { 0 });
        Self { most_arrays: arrays.max().unwrap_or(0), calls, labels, buffers, state_count }
    }

    /// Runs the loop to its end. `values` are its state, and then what it captures.
    pub(in crate::engine) fn run(&self, values: &mut [Storage], context: &Context) -> Result<()> {
        let (state, captures) = values.split_at_mut(self.state_count);
        let mut owned = Vec::with_capacity(self.buffers.len());
        for (position, buffer) in self.buffers.iter().enumerate() {
            owned.push(match buffer {
                Buffer::Own(_) if position < state.len() => std::mem::take(&mut state[position]),
                Buffer::Own(bytes) => Storage::unspecified(*bytes)?,
                Buffer::Captured(position, _) => captures[*position].clone(),
                Buffer::Constant(storage) => storage.clone(),
                Buffer::Window(..) => Storage::default(),
            });
        }
        let mut addresses = Vec::with_capacity(owned.len());
        for (buffer, storage) in self.buffers.iter().zip(&mut owned) {
            if let Buffer::Window(of, bytes) = *buffer {
                assert!(!self.buffers[of].is_own() && bytes <= self.buffers[of].bytes());
                addresses.push(addresses[of]);
                continue;
            }
            assert_eq!(storage.bytes().len(), buffer.bytes());
            addresses.push(match buffer {
                Buffer::Own(_) => storage.bytes_mut()?.as_mut_ptr(),
                _ => storage.bytes().as_ptr().cast_mut(),
            });
        }
        let mut current = addresses.clone();
        MachineCode::synchronize();
        // SAFETY: each address is of a buffer of the planned size, of which the own ones are not
        // shared. `owned` keeps them alive and is not touched meanwhile.
        unsafe { self.run_on(&mut current, context) }?;
        for (value, address) in state.iter_mut().zip(current) {
            let home = addresses
                .iter()
                .zip(&self.buffers)
                .position(|(&first, buffer)| first == address && buffer.is_own());
            *value = std::mem::take(&mut owned[home.expect("buffers only change places")]);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// Each address is of the buffer at its position, and nothing else accesses those that are own.
    unsafe fn run_on(&self, addresses: &mut [*mut u8], context: &Context) -> Result<()> {
        let (mut next, mut cursors) = (0, vec![Cursor(std::ptr::null(), 0); self.most_arrays]);
        while let Some(call) = self.calls.get(next) {
            next += 1;
            let address = |span: &Span| addresses[span.buffer].wrapping_add(span.start);
            // SAFETY: `new` has checked that each span is in its buffer, and that what a call writes
            // is own and is no other of its buffers. No slice outlives its call.
            let read = |span: &Span| unsafe {
                slice::from_raw_parts(address(span).cast_const(), span.bytes)
            };
            // SAFETY: `new` has checked that the span is in its buffer, which nothing else accesses.
            let write =
                |span: &Span| unsafe { slice::from_raw_parts_mut(address(span), span.bytes) };
            let three = |spans: &[Span]| match spans {
                [] => [&[][..]; 3],
                [a] => [read(a), &[], &[]],
                [a, b] => [read(a), read(b), &[]],
                [a, b, c, ..] => [read(a), read(b), read(c)],
            };
            let run = |[from, at]: &[Span; 2], width: usize, bytes: usize| {
                &read(from)[pod_read_unaligned::<i32>(read(at)) as usize * width..][..bytes]
            };
            let blame = |error| Label::blame(self.labels[next - 1].as_deref(), error);
            match call {
                Call::Compound(compound, shape, arrays) => {
                    for (cursor, (span, pitch)) in cursors.iter_mut().zip(arrays) {
                        *cursor = Cursor(address(span), *pitch);
                    }
                    // SAFETY: `new` has checked that the spans fit the compound, and are apart.
                    unsafe { compound.call(*shape, cursors.as_mut_ptr()) };
                }
                Call::Map(mapper, out, inputs) => mapper.run(write(out), &three(inputs)),
                Call::Fill(fill, out, inputs) if inputs.len() <= 3 => {
                    fill(write(out), &three(inputs), context.threads).map_err(blame)?;
                }
                Call::Fill(fill, out, inputs) => {
                    let inputs: SmallVec<[_; 16]> = inputs.iter().map(read).collect();
                    fill(write(out), &inputs, context.threads).map_err(blame)?;
                }
                Call::Several(work, outputs, inputs) => {
                    let mut outputs: SmallVec<[_; 8]> = outputs.iter().map(write).collect();
                    let inputs: SmallVec<[_; 16]> = inputs.iter().map(read).collect();
                    work(&mut outputs, &inputs, context).map_err(blame)?;
                }
                Call::Copy(out, from) => write(out).copy_from_slice(read(from)),
                Call::Slice(out, inputs, width) => {
                    write(out).copy_from_slice(run(inputs, *width, out.bytes))
                }
                Call::Look(window, inputs, width) => {
                    addresses[window.buffer] =
                        run(inputs, *width, window.bytes).as_ptr().cast_mut();
                }
                Call::Update(out, [from, at], width) => {
                    if let Ok(start) = usize::try_from(pod_read_unaligned::<i32>(read(at))) {
                        write(out)[start * width..][..from.bytes].copy_from_slice(read(from));
                    }
                }
                Call::Jump(target, swaps) => {
                    swaps.iter().for_each(|&[a, b]| addresses.swap(a, b));
                    next = *target;
                }
                Call::Unless(predicate, target) if read(predicate)[0] & 1 == 0 => next = *target,
                Call::Unless(..) => {}
                Call::Switch(selector, targets) => {
                    next = targets[chosen(read(selector), targets.len())];
                }
            }
        }
        Ok(())
    }
}
