//! `rng_bit_generator`, with the bits of XLA: Threefry-2x32 and Philox-4x32, of Salmon et al.,
//! "Parallel random numbers: as easy as 1, 2, 3".

use stablehlo_ir::ElementType::{U8, U16, U32, U64};
use stablehlo_ir::op::{ComparisonDirection, RngAlgorithm};
use stablehlo_ir::{Module, Op, Operation, TensorType};

use super::arrays::Array;

pub(super) fn has_rule(module: &Module, operation: &Operation) -> bool {
    let [state, bits] = [0, 1].map(|result| module.ty(operation.results()[result]).as_tensor());
    state.is_some_and(|ty| matches!(ty.element(), U32 | U64) && matches!(ty.byte_size(), 16 | 24))
        && bits.is_some_and(|ty| {
            matches!(ty.element().bit_width(), 8 | 16 | 32 | 64)
                && ty.element().real() == ty.element()
        })
}

/// The next state and the random array. A state is a key and then a counter, as 64-bit words.
pub(super) fn bits<'w>(
    algorithm: RngAlgorithm,
    state: Array<'w>,
    ty: &TensorType,
) -> Vec<Array<'w>> {
    let length = state.ty().byte_size() / 8;
    let pairs = if state.element() == U64 { vec![length] } else { vec![length, 2] };
    let words = state.reshape(&pairs).typed(Op::BitcastConvert, U64, &[length]);
    let mut words: Vec<_> = (0..length).map(|at| words.slice(0, at..at + 1)).collect();
    let drawn = match algorithm {
        _ if ty.element_count() == 0 => state.sink.constant(TensorType::new(U32, [0]), Vec::new()),
        RngAlgorithm::ThreeFry => threefry_words(&mut words, ty),
        _ => philox_words(&mut words, ty),
    };
    let unsigned = [U8, U16, U32, U64][ty.element().byte_width().ilog2() as usize];
    let next =
        words[0].concatenate(&words[1..], 0).typed(Op::BitcastConvert, state.element(), &pairs);
    vec![
        next,
        drawn.convert(unsigned).reshape(ty.dims()).typed(
            Op::BitcastConvert,
            ty.element(),
            ty.dims(),
        ),
    ]
}

fn split(word: Array<'_>) -> [Array<'_>; 2] {
    [word, word >> 32.0].map(|half| half.convert(U32))
}

fn join<'w>(low: Array<'w>, high: Array<'w>) -> Array<'w> {
    low.convert(U64) | (high.convert(U64) << 32.0)
}

/// The counters of so many blocks. `first` moves past them.
fn count<'w>(first: &mut Array<'w>, blocks: usize) -> Array<'w> {
    let counters = *first + first.sink.iota(U64, &[blocks], 0);
    *first = *first + blocks as f64;
    counters
}

fn threefry_words<'w>(state: &mut [Array<'w>], ty: &TensorType) -> Array<'w> {
    let (key, total) = (split(state[0]), ty.element_count());
    if ty.element().bit_width() == 64 {
        let [low, high] = threefry(key, split(count(&mut state[1], total)));
        return join(low, high);
    }
    // The two words of a block are neighbours along the first even axis, or else the first longest.
    let dims = if ty.rank() == 0 { &[1] } else { ty.dims() };
    let longest = (0..dims.len()).rev().max_by_key(|&axis| dims[axis]).unwrap_or(0);
    let axis = dims.iter().position(|size| size % 2 == 0).unwrap_or(longest);
    let (size, inner) = (dims[axis], dims[axis + 1..].iter().product::<usize>());
    let (outer, halves) = (total / (size * inner), size.div_ceil(2));
    let blocks = threefry(key, split(count(&mut state[1], outer * halves * inner)));
    let [first, second] = blocks.map(|words| words.reshape(&[outer, halves, 1, inner]));
    first.concatenate(&[second], 2).reshape(&[outer, 2 * halves, inner]).slice(1, 0..size)
}

fn philox_words<'w>(state: &mut [Array<'w>], ty: &TensorType) -> Array<'w> {
    let (is_wide, total) = (ty.element().bit_width() == 64, ty.element_count());
    // A state of two words lends its key as the high half of the counter.
    let (start, upper, blocks) =
        (state[1], state[2 % state.len()], total.div_ceil(if is_wide { 2 } else { 4 }));
    let carried = |low: Array<'w>| upper + low.compare(ComparisonDirection::Lt, start).convert(U64);
    let low = count(&mut state[1], blocks);
    if let [_, next, high] = state {
        *high = carried(*next);
    }
    let ([a, b], [c, d]) = (split(low), split(carried(low)));
    let [a, b, c, d] =
        philox(split(state[0]), [a, b, c, d]).map(|words| words.reshape(&[blocks, 1]));
    let rows = if is_wide {
        join(a, b).concatenate(&[join(c, d)], 1)
    } else {
        a.concatenate(&[b, c, d], 1)
    };
    rows.reshape(&[rows.ty().element_count()]).slice(0, 0..total)
}

fn threefry<'w>(key: [Array<'w>; 2], counter: [Array<'w>; 2]) -> [Array<'w>; 2] {
    const ROTATIONS: [[f64; 4]; 2] = [[13.0, 15.0, 26.0, 6.0], [17.0, 29.0, 16.0, 24.0]];
    let schedule = [key[0], key[1], key[0] ^ key[1] ^ f64::from(0x1BD1_1BDA)];
    let [mut a, mut b] = [counter[0] + key[0], counter[1] + key[1]];
    for group in 1..=5 {
        for rotation in ROTATIONS[(group - 1) % 2] {
            a = a + b;
            b = ((b << rotation) | (b >> (32.0 - rotation))) ^ a;
        }
        (a, b) = (a + schedule[group % 3], b + schedule[(group + 1) % 3] + group as f64);
    }
    [a, b]
}

fn philox<'w>(mut key: [Array<'w>; 2], mut words: [Array<'w>; 4]) -> [Array<'w>; 4] {
    for _ in 0..10 {
        let [low_0, high_0] = split(words[0].convert(U64) * f64::from(0xD251_1F53_u32));
        let [low_2, high_2] = split(words[2].convert(U64) * f64::from(0xCD9E_8D57_u32));
        words = [high_2 ^ words[1] ^ key[0], low_2, high_0 ^ words[3] ^ key[1], low_0];
        key = [key[0] + f64::from(0x9E37_79B9_u32), key[1] + f64::from(0xBB67_AE85_u32)];
    }
    words
}
