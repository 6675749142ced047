//! The IR section as a tree of indices, before any of them is looked up.

use super::container::{Container, OpName};
use super::cursor::{Cursor, corrupt, lookup};
use crate::bytecode::codes::{format, op_part, section};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, Tally};

pub struct RawOp<'c> {
    pub name: &'c OpName,
    pub location: usize,
    pub attributes: Option<usize>,
    pub properties: Option<usize>,
    pub result_types: Vec<usize>,
    pub operands: Vec<usize>,
    /// Whether the regions number their values afresh.
    pub is_isolated: bool,
    pub regions: Vec<RawRegion<'c>>,
}

#[derive(Default)]
pub struct RawRegion<'c> {
    /// How many value numbers the region reserves; those of nested regions come after.
    pub value_count: usize,
    pub param_types: Vec<usize>,
    pub ops: Vec<RawOp<'c>>,
}

/// Whether to read the bodies of functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Read,
    /// They are left out where the container lets them be skipped.
    Skip,
}

/// The ops at the top of the file.
pub fn top_level<'c>(container: &'c Container, bodies: Bodies) -> Result<Vec<RawOp<'c>>> {
    let mut data = container.ir;
    Ok(TreeReader { container, bodies, tally: Tally::default() }.block(&mut data, 0)?.ops)
}

struct TreeReader<'c, 'a> {
    container: &'c Container<'a>,
    bodies: Bodies,
    tally: Tally,
}

impl<'c> TreeReader<'c, '_> {
    fn region(&mut self, data: &mut Cursor, depth: usize) -> Result<RawRegion<'c>> {
        if depth > MAX_NESTING {
            return Err(Error::unsupported(format!(
                "regions are nested more than {MAX_NESTING} deep"
            )));
        }
        match data.varint()? {
            0 => Ok(RawRegion::default()),
            1 => Ok(RawRegion { value_count: data.index()?, ..self.block(data, depth)? }),
            blocks => Err(Error::invalid(format!(
                "a region has {blocks} blocks, but StableHLO allows one"
            ))),
        }
    }

    fn block(&mut self, data: &mut Cursor, depth: usize) -> Result<RawRegion<'c>> {
        let format = self.container.format;
        let (op_count, has_params) = data.flagged()?;
        // A count that the bytes cannot hold is damage, which reading on will report.
        self.tally.add_ops(op_count.min(data.rest().len()))?;
        let mut param_types = Vec::new();
        if has_params {
            param_types = self.values(data, |data| {
                let (ty, has_location) = if format >= format::OPTIONAL_ARGUMENT_LOCATIONS {
                    data.flagged()?
                } else {
                    (data.index()?, true)
                };
                if has_location {
                    data.varint()?;
                }
                Ok(ty)
            })?;
            if format >= format::USE_LISTS && data.byte()? != 0 {
                skip_use_lists(data, param_types.len())?;
            }
        }
        Ok(RawRegion {
            value_count: 0,
            param_types,
            ops: data.repeat(op_count, |data| self.op(data, depth))?,
        })
    }

    fn op(&mut self, data: &mut Cursor, depth: usize) -> Result<RawOp<'c>> {
        let name = lookup(&self.container.op_names, data.index()?, "op name")?;
        let parts = data.byte()?;
        let has = |part: u8| parts & part != 0;
        let mut op = RawOp {
            name,
            location: data.index()?,
            attributes: has(op_part::ATTRIBUTES).then(|| data.index()).transpose()?,
            properties: has(op_part::PROPERTIES).then(|| data.index()).transpose()?,
            result_types: if has(op_part::RESULTS) {
                self.values(data, Cursor::index)?
            } else {
                Vec::new()
            },
            operands: if has(op_part::OPERANDS) { data.list(Cursor::index)? } else { Vec::new() },
            is_isolated: false,
            regions: Vec::new(),
        };
        if has(op_part::SUCCESSORS) {
            return Err(corrupt(format_args!("{} branches to another block", name.name)));
        }
        if has(op_part::USE_LISTS) {
            skip_use_lists(data, op.result_types.len())?;
        }
        if has(op_part::REGIONS) {
            let count;
            (count, op.is_isolated) = data.flagged()?;
            if op.is_isolated && self.container.format >= format::REGION_SECTIONS {
                let mut nested = data.expect_section(section::IR)?;
                if depth == 0 || self.bodies == Bodies::Read {
                    op.regions = nested.repeat(count, |data| self.region(data, depth + 1))?;
                }
            } else {
                op.regions = data.repeat(count, |data| self.region(data, depth + 1))?;
            }
        }
        Ok(op)
    }

    /// The types of a list of new values.
    fn values<'d>(
        &mut self,
        data: &mut Cursor<'d>,
        ty: impl FnMut(&mut Cursor<'d>) -> Result<usize>,
    ) -> Result<Vec<usize>> {
        let count = data.index()?;
        self.tally.add_values(count.min(data.rest().len()))?;
        data.repeat(count, ty)
    }
}

/// MLIR records the order of each value's uses, which means nothing to the program.
fn skip_use_lists(data: &mut Cursor, value_count: usize) -> Result<()> {
    let has_many = value_count > 1;
    for _ in 0..if has_many { data.index()? } else { 1 } {
        if has_many {
            data.varint()?;
        }
        let (length, _) = data.flagged()?;
        data.repeat(length, |data| data.varint().map(drop))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::{MAX_OPS, MAX_VALUES};
    use crate::{Module, Version, bytecode};

    /// Why a block is refused that starts with these numbers, and has bytes enough for the last.
    fn refusal(numbers: &[usize]) -> String {
        let file = bytecode::write(&Module::new(), Version::CURRENT).unwrap();
        let container = &Container::parse(&file).unwrap();
        let nine_bytes = |&number: &usize| [0].into_iter().chain(number.to_le_bytes());
        let mut bytes: Vec<_> = numbers.iter().flat_map(nine_bytes).collect();
        bytes.resize(2 * MAX_VALUES, 0);
        let mut reader = TreeReader { container, bodies: Bodies::Read, tally: Tally::default() };
        reader.block(&mut Cursor::new(&bytes), 0).err().unwrap().to_string()
    }

    #[test]
    fn too_many_ops_or_values_are_refused_before_they_are_read() {
        assert_eq!(refusal(&[(MAX_OPS + 1) << 1]), "the program has more than 4194304 ops");
        assert_eq!(refusal(&[1, MAX_VALUES + 1]), "the program has more than 16777216 values");
    }
}
