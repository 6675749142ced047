//! Machine code gives the bits of the loops that come from the same definitions.

use stablehlo_ir::ElementType::{self, *};
use stablehlo_ir::op::ComparisonDirection::{Eq, Le, Lt, Ne};
use stablehlo_ir::{BinaryOp, UnaryOp};

use super::*;
use crate::{FloatMode, Function, Operand, Term, elementwise};

const TYPES: [ElementType; 14] =
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, BF16, F16, F32, F64, C64];

/// This CPU's generator, and Arm's, whose code any CPU with vectors can be given.
fn generators() -> impl Iterator<Item = Generator> {
    let portable = cfg_select! {
        all(feature = "cranelift", target_arch = "x86_64") => generator().and(Some(portable::GENERATOR)),
        _ => None,
    };
    generator().into_iter().chain(portable)
}

/// Each function, with the types of its operands and its result, if its last operand is an `x`.
fn signatures(x: ElementType) -> Vec<(Function, Vec<ElementType>, ElementType)> {
    use BinaryOp::*;
    use UnaryOp::*;
    let same = [
        Ceil,
        Exp2,
        Exponential,
        ExponentialMinusOne,
        Floor,
        Log,
        Log2,
        LogPlusOne,
        Logistic,
        Negate,
        Not,
        RoundNearestAfz,
        RoundNearestEven,
        Rsqrt,
        Sign,
        Sqrt,
        Tanh,
    ];
    let binary = [
        Add,
        And,
        Divide,
        Maximum,
        Minimum,
        Multiply,
        Or,
        Remainder,
        ShiftLeft,
        ShiftRightArithmetic,
        ShiftRightLogical,
        Subtract,
        Xor,
    ];
    let mut all = vec![
        (Function::Select, vec![Bool, x, x], x),
        (Function::Fma, vec![x; 3], x),
        (Function::Erf, vec![x], x),
        (Function::Unary(IsFinite), vec![x], Bool),
    ];
    all.extend(
        [Function::FusedMinusProduct, Function::FusedProductMinus].map(|f| (f, vec![x; 3], x)),
    );
    all.extend((x == F32).then(|| (Function::Binary(Complex), vec![x; 2], C64)));
    all.extend(same.map(|op| (Function::Unary(op), vec![x], x)));
    all.extend([Abs, Imag, Real].map(|op| (Function::Unary(op), vec![x], x.real())));
    all.extend(binary.map(|op| (Function::Binary(op), vec![x; 2], x)));
    all.extend([Eq, Le, Lt, Ne].map(|direction| (Function::Compare(direction), vec![x; 2], Bool)));
    all.extend(TYPES.map(|to| (Function::Convert(to), vec![x], to)));
    all
}

/// Random bits, among small numbers and the edges of each type. They are aligned for any type.
fn samples(element: ElementType, count: usize, random: &mut fastrand::Rng) -> Vec<u64> {
    let width = element.real().byte_width();
    let mut part = |_| {
        let number = match random.u8(..4) {
            0 => [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, f64::INFINITY, f64::NAN, 3e9, -3e9, 1e-40]
                [random.usize(..11)],
            1 => return random.u64(..),
            _ => (random.f64() - 0.4) * 80.0,
        };
        match element.real() {
            F32 => (number as f32).to_bits().into(),
            F64 => number.to_bits(),
            _ => number as i64 as u64,
        }
    };
    let parts = (0..count * element.byte_width() / width).map(&mut part);
    let mut bytes: Vec<u8> =
        parts.flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}

/// The bytes with every NaN the same.
fn canonical(bytes: &[u8], element: ElementType) -> Vec<&[u8]> {
    let is_nan = |part: &[u8]| match element.real() {
        F32 => bytemuck::pod_read_unaligned::<f32>(part).is_nan(),
        F64 => bytemuck::pod_read_unaligned::<f64>(part).is_nan(),
        _ => false,
    };
    bytes
        .chunks(element.real().byte_width())
        .map(|part| if is_nan(part) { &[] } else { part })
        .collect()
}

/// The last operand is an array, a uniform source or a constant. `None` if there is no code.
fn check(
    generator: Generator,
    function: Function,
    types: &[ElementType],
    result: ElementType,
    length: usize,
    variant: usize,
    random: &mut fastrand::Rng,
) -> Option<Result<(), String>> {
    let (last, element) = (types.len() - 1, types[types.len() - 1]);
    let map = elementwise(function, element)?;
    let is_uniform = |n: usize| n == last && n > 0 && variant > 0;
    let counts: Vec<_> = (0..types.len()).map(|n| if is_uniform(n) { 1 } else { length }).collect();
    let mut arrays: Vec<_> =
        types.iter().zip(&counts).map(|(&ty, &count)| samples(ty, count, random)).collect();
    if element == Bool {
        arrays[last][0] &= u64::MAX / 255;
    }
    let bytes = |n: usize| {
        types
            .get(n)
            .map_or(&[][..], |ty| &bytemuck::cast_slice(&arrays[n])[..counts[n] * ty.byte_width()])
    };
    let mut operands: SmallVec<_> =
        types.iter().enumerate().map(|(n, &ty)| Operand::Source(n, ty)).collect();
    let mut sources: Vec<_> = (0..types.len())
        .map(|n| Source { width: types[n].byte_width(), stride: usize::from(!is_uniform(n)) })
        .collect();
    if is_uniform(last) && variant == 2 {
        (operands[last], _) = (Operand::Constant(arrays[last][0], element), sources.pop());
    }
    let shape = Shape { row: length, has_rows: false };
    let inputs: Vec<_> = (0..sources.len()).map(|n| (bytes(n), 0)).collect();
    let formula = Formula::new(&[Term { function, element, operands }], &[0]);
    let signature = Signature { sources, result_widths: vec![result.byte_width()], shape };
    let compound = Compound::generate(generator, &formula?, signature)?;
    for mode in [FloatMode::Ieee, FloatMode::FlushToZero] {
        // The bytes after the result must stay as they are.
        let mut outputs = [vec![u64::MAX; length + 8], vec![u64::MAX; length + 8]];
        let [expected, actual] =
            outputs.each_mut().map(|words| bytemuck::cast_slice_mut::<_, u8>(words));
        let size = length * result.byte_width();
        mode.run(|| map(&mut expected[..size], &[0, 1, 2].map(bytes)));
        mode.run(|| compound.run([1, length], &inputs, &mut [&mut actual[..size]]));
        let pairs = canonical(actual, result).into_iter().zip(canonical(expected, result));
        if let Some((n, (actual, expected))) = pairs.enumerate().find(|(_, (a, b))| a != b) {
            let fault = format!("part {n} of {length} is {actual:x?}, not {expected:x?}");
            return Some(Err(format!("{function:?} on {types:?}, {mode:?}: {fault}")));
        }
    }
    Some(Ok(()))
}

#[test]
fn each_function_on_each_type_gives_the_bits_of_its_loop() {
    generators().for_each(check_each_function);
}

fn check_each_function(generator: Generator) {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(0), Vec::new());
    for (function, types, result) in TYPES.into_iter().flat_map(signatures) {
        for (n, length) in [1, 2, 3, 5, 8, 11, 16, 31, 64, 250, 251, 252].into_iter().enumerate() {
            outcomes.extend(check(generator, function, &types, result, length, n % 3, &mut random));
        }
    }
    let compiled = outcomes.len();
    let faults: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compiled > 3000, "{compiled} were compiled");
}

/// More values are live than there are registers, and more arrays than registers for addresses.
#[test]
fn a_long_formula_on_rows_of_many_arrays_is_right() {
    generators().for_each(check_long_formula);
}

fn check_long_formula(generator: Generator) {
    const ARRAYS: usize = 40;
    let term = |op, a, b| Term {
        function: Function::Binary(op),
        element: U32,
        operands: [a, b][..].into(),
    };
    let source = |n| Operand::Source(n, U32);
    let mut terms: Vec<_> =
        (0..ARRAYS).map(|n| term(BinaryOp::Multiply, source(n), source(n))).collect();
    terms.extend(
        (0..ARRAYS).map(|n| term(BinaryOp::Xor, Operand::Term(ARRAYS + n - 1), Operand::Term(n))),
    );
    let [rows, length, pitch] = [3, 37, 50];
    let mut random = fastrand::Rng::with_seed(0);
    let arrays: Vec<Vec<u32>> =
        (0..ARRAYS).map(|_| (0..rows * pitch).map(|_| random.u32(..)).collect()).collect();
    let sources = vec![Source { width: 4, stride: 1 }; ARRAYS];
    let formula = Formula::new(&terms, &[2 * ARRAYS - 1]).unwrap();
    let shape = Shape { row: 64, has_rows: true };
    let signature = Signature { sources, result_widths: vec![4], shape };
    let compound = Compound::generate(generator, &formula, signature).unwrap();

    let mut actual = vec![0u32; rows * length];
    let inputs: Vec<_> =
        arrays.iter().map(|array| (bytemuck::cast_slice(array), 4 * pitch)).collect();
    compound.run([rows, length], &inputs, &mut [bytemuck::cast_slice_mut(&mut actual)]);
    let expected = (0..rows * length).map(|n| {
        let squares = arrays[..ARRAYS - 1]
            .iter()
            .map(|array| array[n / length * pitch + n % length].wrapping_pow(2));
        squares.fold(0, |all, square| all ^ square)
    });
    assert_eq!(actual, expected.collect::<Vec<_>>());
}

/// Each source ends with its last element, and the last turn of the loop overlaps the one before.
#[test]
fn elements_that_are_apart_are_picked() {
    const SOURCES: usize = 12;
    let shape = Shape { row: 64, has_rows: true };
    for (element, stride) in [U32, U64].into_iter().flat_map(|x| [2, 3, 4].map(|n| (x, n))) {
        let source = Source { width: element.byte_width(), stride };
        if !Compound::can_read(source, shape) {
            continue;
        }
        let copy = |n| Term {
            function: Function::Bitcast(element),
            element,
            operands: [Operand::Source(n, element)][..].into(),
        };
        let (terms, results): (Vec<_>, Vec<_>) = (0..SOURCES).map(|n| (copy(n), n)).unzip();
        let formula = Formula::new(&terms, &results).unwrap();
        let (sources, widths) = (vec![source; SOURCES], vec![source.width; SOURCES]);
        let compound = Compound::new(&formula, sources, widths, shape).unwrap();
        for length in [3, 64, 101] {
            let pitch = (length * stride + 1) * source.width;
            let mut bytes = vec![0; pitch + source.row_bytes(length)];
            fastrand::Rng::with_seed(0).fill(&mut bytes);
            let mut actual = vec![vec![0; 2 * length * source.width]; SOURCES];
            let mut results: Vec<_> = actual.iter_mut().map(|x| &mut x[..]).collect();
            compound.run([2, length], &[(&bytes[..], pitch); SOURCES], &mut results);
            let row =
                |start: usize| bytes[start..].chunks(source.width).step_by(stride).take(length);
            let expected: Vec<u8> = row(0).chain(row(pitch)).flatten().copied().collect();
            assert_eq!(actual, vec![expected; SOURCES], "{length} of {source:?}");
        }
    }
}
