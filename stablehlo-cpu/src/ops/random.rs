//! Random bits, in the order in which XLA gives them, and the `rng` op.

use std::f64::consts::TAU;
use std::hash::{BuildHasher, RandomState};

use stablehlo_ir::{ElementKind, ElementType};

use super::convert::convert;
use super::shape;
use crate::error::Result;
use crate::scalar::write_bits;
use crate::tensor::Tensor;

/// The generators of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Generator {
    ThreeFry,
    Philox,
}

/// The next state and the random tensor. A state is a key and then a counter, as 64-bit words.
pub(crate) fn bit_generator(
    generator: Generator,
    state: &Tensor,
    element: ElementType,
    shape: &[usize],
) -> Result<[Tensor; 2]> {
    let mut words: Vec<u64> = bytemuck::pod_collect_to_vec(state.bytes());
    let mut out = Tensor::zeros(element, shape)?;
    let mut sink = Sink { element, count: out.element_count(), bytes: out.bytes_mut()? };
    match generator {
        Generator::ThreeFry => {
            let used = fill_threefry(words[0], words[1], shape, &mut sink);
            words[1] = words[1].wrapping_add(used as u64);
        }
        Generator::Philox => {
            // A state of two words lends its key as the high half of the counter.
            let counter = u128::from(words[1]) | u128::from(words[2 % words.len()]) << 64;
            let next = counter.wrapping_add(fill_philox(words[0], counter, &mut sink) as u128);
            words[1..].iter_mut().zip([next, next >> 64]).for_each(|(w, half)| *w = half as u64);
        }
    }
    Ok([Tensor::from_slice(state.element(), state.dims(), &words)?, out])
}

/// Takes random words as elements, dropping spare bits and spare words.
struct Sink<'a> {
    element: ElementType,
    count: usize,
    bytes: &'a mut [u8],
}

impl Sink<'_> {
    fn is_wide(&self) -> bool {
        self.element.bit_width() == 64
    }

    fn put(&mut self, index: usize, word: u64) {
        if index < self.count {
            let bits = word & u64::MAX >> (64 - self.element.bit_width());
            write_bits(self.bytes, self.element.byte_width(), index, bits.into());
        }
    }
}

fn split(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// Returns how many counter values it used.
fn fill_threefry(key: u64, counter: u64, shape: &[usize], sink: &mut Sink) -> usize {
    let block = |step: usize| threefry(split(key), split(counter.wrapping_add(step as u64)));
    if sink.is_wide() || sink.count == 0 {
        for index in 0..sink.count {
            let [low, high] = block(index);
            sink.put(index, join(low, high));
        }
        return sink.count;
    }
    // The two words of a block are neighbours along the first even axis, or else the first longest.
    let shape = if shape.is_empty() { &[1] } else { shape };
    let longest = (0..shape.len()).rev().max_by_key(|&axis| shape[axis]).unwrap_or(0);
    let axis = shape.iter().position(|size| size % 2 == 0).unwrap_or(longest);
    let (size, inner): (usize, usize) = (shape[axis], shape[axis + 1..].iter().product());
    let mut step = 0;
    for outer in 0..sink.count / (size * inner) {
        for position in (0..size).step_by(2) {
            for index in ((outer * size + position) * inner..).take(inner) {
                let [first, second] = block(step);
                sink.put(index, first.into());
                if position + 1 < size {
                    sink.put(index + inner, second.into());
                }
                step += 1;
            }
        }
    }
    step
}

/// Returns how many counter values it used.
fn fill_philox(key: u64, counter: u128, sink: &mut Sink) -> usize {
    let steps = sink.count.div_ceil(if sink.is_wide() { 2 } else { 4 });
    for step in 0..steps {
        let words = philox(split(key), bytemuck::cast(counter.wrapping_add(step as u128)));
        if sink.is_wide() {
            sink.put(2 * step, join(words[0], words[1]));
            sink.put(2 * step + 1, join(words[2], words[3]));
        } else {
            (4 * step..).zip(words).for_each(|(index, word)| sink.put(index, word.into()));
        }
    }
    steps
}

/// Threefry-2x32 with 20 rounds.
fn threefry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    let schedule = [key[0], key[1], key[0] ^ key[1] ^ 0x1BD1_1BDA];
    let [mut a, mut b] = [counter[0].wrapping_add(key[0]), counter[1].wrapping_add(key[1])];
    for group in 1..=5 {
        for rotation in ROTATIONS[(group - 1) % 2] {
            a = a.wrapping_add(b);
            b = b.rotate_left(rotation) ^ a;
        }
        a = a.wrapping_add(schedule[group % 3]);
        b = b.wrapping_add(schedule[(group + 1) % 3]).wrapping_add(group as u32);
    }
    [a, b]
}

/// Philox-4x32 with 10 rounds.
fn philox(mut key: [u32; 2], mut words: [u32; 4]) -> [u32; 4] {
    for _ in 0..10 {
        let [low_0, high_0] = split(u64::from(words[0]) * 0xD251_1F53);
        let [low_2, high_2] = split(u64::from(words[2]) * 0xCD9E_8D57);
        words = [high_2 ^ words[1] ^ key[0], low_2, high_0 ^ words[3] ^ key[1], low_0];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    words
}

/// A tensor of `draw` applied to fresh random words, converted from `drawn_as`.
fn sample<T: bytemuck::Pod>(
    drawn_as: ElementType,
    element: ElementType,
    shape: &[usize],
    draw: impl Fn([u64; 2]) -> T,
) -> Result<Tensor> {
    let key = split(RandomState::new().hash_one(()));
    let drawn = Tensor::build(drawn_as, shape, |out: &mut [T]| {
        for (slot, step) in out.iter_mut().zip(0u128..) {
            *slot = draw(bytemuck::cast(philox(key, bytemuck::cast(step))));
        }
    })?;
    convert(drawn, element)
}

/// A fraction in `[0, 1)`.
fn fraction(word: u64) -> f64 {
    (word >> 11) as f64 / (1u64 << 53) as f64
}

fn real(scalar: &Tensor) -> Result<f64> {
    Ok(convert(scalar.clone(), ElementType::F64)?.values()[0])
}

/// Numbers from `low` up to, and never at, `high`.
pub(crate) fn uniform(low: &Tensor, high: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let element = low.element();
    if element.kind() != ElementKind::Float {
        let word =
            |bound: &Tensor| convert(bound.clone(), ElementType::U64).map(|x| x.values::<u64>()[0]);
        let (low, range) = (word(low)?, word(high)?.wrapping_sub(word(low)?));
        return sample(ElementType::U64, element, shape, |[word, _]| {
            low.wrapping_add(((u128::from(word) * u128::from(range)) >> 64) as u64)
        });
    }
    let (start, end) = (real(low)?, real(high)?);
    if start == end {
        return shape::splat(low, shape);
    }
    let mut out = sample(ElementType::F64, element, shape, |[word, _]| {
        start * (1.0 - fraction(word)) + end * fraction(word)
    })?;
    // What rounded up to the open end wraps round to the closed one.
    let rounded = convert(out.clone(), ElementType::F64)?;
    let bytes = out.bytes_mut()?;
    for (index, _) in rounded.values::<f64>().iter().enumerate().filter(|(_, x)| **x == end) {
        write_bits(bytes, element.byte_width(), index, low.bits_at(0));
    }
    Ok(out)
}

/// The Box-Muller transform.
pub(crate) fn normal(mean: &Tensor, deviation: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let (element, mean, deviation) = (mean.element(), real(mean)?, real(deviation)?);
    sample(ElementType::F64, element, shape, |[radius, angle]| {
        let radius = (-2.0 * (1.0 - fraction(radius)).ln()).sqrt();
        mean + deviation * radius * (TAU * fraction(angle)).cos()
    })
}
