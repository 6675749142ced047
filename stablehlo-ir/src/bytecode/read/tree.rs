//! The IR section as a tree of indices, before any of them is looked up.

use super::container::{Container, OpName};
use super::cursor::{Cursor, corrupt, lookup};
use crate::bytecode::codes::{format, op_part, section};
use crate::{Error, MAX_NESTING, Result};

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
    Ok(TreeReader { container, bodies }.block(&mut data, 0)?.ops)
}

struct TreeReader<'c, 'a> {
    container: &'c Container<'a>,
    bodies: Bodies,
}

impl<'c> TreeReader<'c, '_> {
    fn region(&self, data: &mut Cursor, depth: usize) -> Result<RawRegion<'c>> {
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

    fn block(&self, data: &mut Cursor, depth: usize) -> Result<RawRegion<'c>> {
        let format = self.container.format;
        let (op_count, has_params) = data.flagged()?;
        let mut param_types = Vec::new();
        if has_params {
            param_types = data.list(|data| {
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

    fn op(&self, data: &mut Cursor, depth: usize) -> Result<RawOp<'c>> {
        let name = lookup(&self.container.op_names, data.index()?, "op name")?;
        let parts = data.byte()?;
        let has = |part: u8| parts & part != 0;
        let mut op = RawOp {
            name,
            location: data.index()?,
            attributes: has(op_part::ATTRIBUTES).then(|| data.index()).transpose()?,
            properties: has(op_part::PROPERTIES).then(|| data.index()).transpose()?,
            result_types: if has(op_part::RESULTS) {
                data.list(Cursor::index)?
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
            let region = |data: &mut Cursor| self.region(data, depth + 1);
            if op.is_isolated && self.container.format >= format::REGION_SECTIONS {
                let mut nested = data.expect_section(section::IR)?;
                if depth == 0 || self.bodies == Bodies::Read {
                    op.regions = nested.repeat(count, region)?;
                }
            } else {
                op.regions = data.repeat(count, region)?;
            }
        }
        Ok(op)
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
