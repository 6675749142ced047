//! Parses XLA's sharding strings, which GSPMD programs carry in `mhlo.sharding`.

use std::str::FromStr;

use super::Sharding;
use super::coordinate::{Coordinate, check_order, partition_count};
use crate::attribute::Attributes;
use crate::error::{Error, Result};
use crate::limits::MAX_DEVICES;

/// The attribute that holds a sharding in GSPMD's notation.
pub(crate) const GSPMD_SHARDING: &str = "mhlo.sharding";

/// A few characters stand for a table with an entry for each device and dimension.
const MAX_EXPANSION: usize = 16 * MAX_DEVICES;

/// The sharding of one tensor, including the forms that occur only inside a program.
#[derive(Clone, Debug)]
pub(crate) enum Gspmd {
    /// Left to the compiler.
    Unknown,
    Plain(Sharding),
    /// Each partition has a tensor of its own.
    Manual,
    /// Partitions that agree on `manual` share a tensor, which they split along `dims`.
    PartlyManual {
        dims: Vec<Coordinate>,
        manual: Coordinate,
    },
}

impl Gspmd {
    pub fn is(&self, sharding: &Sharding) -> bool {
        matches!(self, Self::Plain(own) if own == sharding)
    }

    pub fn is_manual(&self) -> bool {
        matches!(self, Self::Manual | Self::PartlyManual { .. })
    }
}

/// What `mhlo.sharding` states: nothing, one sharding, or those of a tuple.
pub(crate) fn from_attributes(attributes: &Attributes) -> Result<Vec<Gspmd>> {
    let Some(attribute) = attributes.get(GSPMD_SHARDING) else { return Ok(Vec::new()) };
    match attribute.as_str() {
        Some("") => Ok(Vec::new()),
        Some(text) if text.trim_start().starts_with('{') => parse(text),
        _ => Err(Error::unsupported(format!(
            "attribute `{GSPMD_SHARDING}` must be text such as \"{{replicated}}\""
        ))),
    }
}

/// The number that `mhlo.sharding` shares with those of the values that should be sharded alike.
pub(crate) fn group_of(attributes: &Attributes) -> Option<usize> {
    let text = attributes.get(GSPMD_SHARDING)?.as_str()?;
    let (_, rest) = text.split_once("shard_as").or(text.split_once("shard_like"))?;
    Parser { rest, expanded: 0 }.number().ok()
}

impl FromStr for Sharding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match parse(text)?.as_slice() {
            [Gspmd::Plain(sharding)] => Ok(sharding.clone()),
            _ => Err(Error::unsupported(format!(
                "sharding {text} is not replicated, maximal or tiled"
            ))),
        }
    }
}

fn parse(text: &str) -> Result<Vec<Gspmd>> {
    let mut parser = Parser { rest: text, expanded: 0 };
    parser
        .all()
        .map_err(|error| Error::invalid(format!("bad sharding {text}: {}", error.message())))
}

struct Parser<'a> {
    rest: &'a str,
    expanded: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        Error::invalid(format!("expected {what} before `{}`", self.rest))
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn number(&mut self) -> Result<usize> {
        let text = self.rest.trim_start();
        let (digits, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        digits.parse().map_err(|_| self.expected("a number")).inspect(|_| self.rest = rest)
    }

    fn numbers(&mut self, open: &str, close: &str) -> Result<Vec<usize>> {
        self.expect(open)?;
        let numbers = self.separated(Self::number)?;
        self.expect(close).map(|()| numbers)
    }

    fn all(&mut self) -> Result<Vec<Gspmd>> {
        self.expect("{")?;
        let shardings = if self.eat("}") {
            Vec::new()
        } else if self.rest.trim_start().starts_with('{') {
            let elements = self.separated(|parser| {
                // XLA numbers every fifth element.
                if parser.eat("/*index=") {
                    parser.number().and_then(|_| parser.expect("*/"))?;
                }
                parser.expect("{").and_then(|()| parser.single())
            })?;
            self.expect("}").map(|()| elements)?
        } else {
            vec![self.single()?]
        };
        if self.rest.trim().is_empty() { Ok(shardings) } else { Err(self.expected("the end")) }
    }

    /// One sharding, after its opening brace.
    fn single(&mut self) -> Result<Gspmd> {
        let sharding = if self.eat("replicated") {
            Gspmd::Plain(Sharding::Replicated)
        } else if self.eat("manual") {
            Gspmd::Manual
        } else if self.eat("unknown") {
            Gspmd::Unknown
        } else if self.eat("maximal") {
            self.expect("device=")?;
            Gspmd::Plain(Sharding::Maximal(self.number()?))
        } else {
            self.expect("devices=")?;
            self.tiled()?
        };
        // `group_of` reads these.
        if self.eat("shard_as") || self.eat("shard_like") {
            self.number()?;
        }
        if self.eat("metadata=") {
            self.skip_braces()?;
        }
        self.expect("}").map(|()| sharding)
    }

    fn skip_braces(&mut self) -> Result<()> {
        let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
        for (position, character) in self.rest.char_indices() {
            match character {
                '"' if !is_escaped => in_string = !in_string,
                '{' if !in_string => depth += 1,
                '}' if !in_string && depth <= 1 => {
                    self.rest = &self.rest[position + 1..];
                    return Ok(());
                }
                '}' if !in_string => depth -= 1,
                _ => {}
            }
            is_escaped = character == '\\' && !is_escaped;
        }
        Err(self.expected("balanced braces"))
    }

    fn tiled(&mut self) -> Result<Gspmd> {
        let shape = self.numbers("[", "]")?;
        let count = partition_count(shape.iter().copied())?;
        self.expanded = self.expanded.saturating_add(count.saturating_mul(shape.len()));
        if self.expanded > MAX_EXPANSION {
            return Err(Error::invalid(format!(
                "its devices times its dimensions are more than {MAX_EXPANSION}"
            )));
        }
        let order = if self.eat("<=") { self.iota()? } else { self.separated(Self::number)? };
        check_order(&order, count)?;
        let subgroups = self.subgroups()?;
        let rank = shape.len().checked_sub(subgroups.len());
        let rank = rank.ok_or_else(|| Error::invalid("the number of dimensions is wrong"))?;

        let mut stride = count;
        let mut dims: Vec<_> = shape
            .iter()
            .map(|&size| {
                stride /= size;
                Coordinate::along(&order, stride, size)
            })
            .collect();
        let trailing = dims.split_off(rank);
        let subgroup = |kind| {
            let of_kind = trailing.iter().zip(&subgroups).filter(|(_, found)| **found == kind);
            Coordinate::combine(count, of_kind.map(|(coordinate, _)| coordinate))
        };
        if subgroups.contains(&"manual") {
            return Ok(Gspmd::PartlyManual { dims, manual: subgroup("manual")? });
        }
        Sharding::from_coordinates(&dims, &subgroup("unreduced")?).map(Gspmd::Plain)
    }

    /// `[2,3]T(1,0)`: the numbers from 0 in that shape, transposed and flattened.
    fn iota(&mut self) -> Result<Vec<usize>> {
        let shape = self.numbers("[", "]")?;
        partition_count(shape.iter().copied())?;
        let permutation =
            if self.eat("T") { self.numbers("(", ")")? } else { (0..shape.len()).collect() };
        check_order(&permutation, shape.len())
            .map_err(|_| Error::invalid("the transposition is not a permutation"))?;
        let mut order = vec![0];
        for dim in permutation.into_iter().filter(|&dim| shape[dim] > 1) {
            let stride: usize = shape[dim + 1..].iter().product();
            order = order
                .iter()
                .flat_map(|&outer| (0..shape[dim]).map(move |index| outer + index * stride))
                .collect();
        }
        Ok(order)
    }

    /// The meaning of the trailing dimensions that are not the tensor's.
    fn subgroups(&mut self) -> Result<Vec<&'static str>> {
        if self.eat("last_tile_dim_replicate") {
            return Ok(vec!["replicated"]);
        }
        if !self.eat("last_tile_dims={") {
            return Ok(Vec::new());
        }
        let kinds = self.separated(|parser| {
            let kind =
                ["replicated", "manual", "unreduced"].into_iter().find(|kind| parser.eat(kind));
            kind.ok_or_else(|| parser.expected("a kind of subgroup"))
        })?;
        self.expect("}").map(|()| kinds)
    }
}
