//! Changes that have a fair chance of leaving an input valid, as flipped bits in text do not.

use fastrand::Rng;
use stablehlo_ir::ElementType;

const NUMBERS: &[&str] = &[
    "0",
    "0",
    "1",
    "1",
    "2",
    "3",
    "4",
    "5",
    "8",
    "17",
    "64",
    "-1",
    "-2",
    "1048576",
    "2147483647",
    "4294967296",
    "1099511627776",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
];

/// `input` with one change.
pub fn mutate(input: &[u8], random: &mut Rng) -> Vec<u8> {
    match str::from_utf8(input) {
        _ if input.is_empty() => vec![random.u8(..)],
        Ok(text) if !text.contains('\0') => mutate_text(text, random).into_bytes(),
        _ => mutate_binary(input.to_vec(), random),
    }
}

fn mutate_binary(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let place = random.usize(..bytes.len());
    match random.u8(..8) {
        // The largest integer of MLIR bytecode.
        0 => bytes[place..]
            .iter_mut()
            .zip([0].into_iter().chain([0x7F; 8]))
            .for_each(|(to, from)| *to = from),
        1 | 2 => bytes[place] = random.u8(..),
        3 | 4 => bytes[place] ^= 1 << random.u8(..8),
        // A small one.
        _ => bytes[place] = random.u8(..16) << 1 | 1,
    }
    bytes
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    Element,
    Word,
    Mark,
}

/// Splits `tensor<2x3xf32>` into `tensor`, `<`, `2`, `x`, `3`, `x`, `f32` and `>`.
fn tokens(mut text: &str) -> Vec<(Class, &str)> {
    let mut tokens: Vec<(Class, &str)> = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = |part: fn(char) -> bool| text.find(|c| !part(c)).unwrap_or(text.len());
        let follows_number = tokens.last().is_some_and(|(class, _)| *class == Class::Number);
        let (class, length) = match first {
            '0'..='9' => (Class::Number, run(|c| c.is_ascii_digit())),
            'x' if follows_number => (Class::Mark, 1),
            '%' | 'a'..='z' | 'A'..='Z' => {
                let length = run(|c| c.is_ascii_alphanumeric() || "%_.".contains(c));
                let is_element = ElementType::from_name(&text[..length]).is_some();
                (if is_element { Class::Element } else { Class::Word }, length)
            }
            _ => (Class::Mark, first.len_utf8()),
        };
        tokens.push((class, &text[..length]));
        text = &text[length..];
    }
    tokens
}

/// Replaces one token or, so that types go on agreeing, all that are equal to it.
fn mutate_text(text: &str, random: &mut Rng) -> String {
    let mut tokens = tokens(text);
    let class = random.choice([
        Class::Number,
        Class::Number,
        Class::Number,
        Class::Element,
        Class::Word,
        Class::Mark,
    ]);
    let places: Vec<_> =
        (0..tokens.len()).filter(|&place| Some(tokens[place].0) == class).collect();
    let place = random.choice(&places).copied().unwrap_or(0);
    let (class, old) = tokens[place];
    let new = match class {
        Class::Number => NUMBERS[random.usize(..NUMBERS.len())],
        Class::Element => ElementType::ALL[random.usize(..ElementType::ALL.len())].name(),
        Class::Word | Class::Mark => random.choice(&places).map_or("", |&other| tokens[other].1),
    };
    let is_dimension =
        |tokens: &[(Class, &str)], place: usize| tokens.get(place + 1) == Some(&(Class::Mark, "x"));
    let (reach, was_dimension) = (random.u8(..4), is_dimension(&tokens, place));
    for other in 0..tokens.len() {
        let is_changed = match reach {
            _ if class == Class::Mark => other == place,
            0 => other == place,
            1 => is_dimension(&tokens, other) == was_dimension,
            _ => true,
        };
        if is_changed && tokens[other].1 == old {
            tokens[other].1 = new;
        }
    }
    tokens.into_iter().map(|(_, token)| token).collect()
}
