//! Encodes ops and regions, and numbers their values.

use std::collections::{HashMap, HashSet};

use super::buffer::Buffer;
use super::family::Family;
use super::heads::Head;
use super::tables::Tables;
use crate::bytecode::codes::{format, op_part, section, structure};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::module::{Function, Module, Operation, RegionId, Value};

/// Ops that have been encoded, for one block.
#[derive(Default)]
pub struct Block {
    data: Buffer,
    op_count: usize,
}

impl Block {
    /// Appends an op without regions.
    pub fn push(&mut self, head: Head, result_types: &[usize], operands: &[usize]) {
        self.start(head, result_types, operands, 0);
    }

    fn start(
        &mut self,
        head: Head,
        result_types: &[usize],
        operands: &[usize],
        region_count: usize,
    ) -> &mut Buffer {
        let parts = [
            (op_part::ATTRIBUTES, head.attributes.is_some()),
            (op_part::PROPERTIES, head.properties.is_some()),
            (op_part::RESULTS, !result_types.is_empty()),
            (op_part::OPERANDS, !operands.is_empty()),
            (op_part::REGIONS, region_count > 0),
        ];
        let parts =
            parts.into_iter().filter_map(|(part, is_present)| is_present.then_some(part)).sum();
        self.op_count += 1;
        let data = self.data.index(head.name).byte(parts).index(head.location);
        let data = head.attributes.into_iter().chain(head.properties).fold(data, Buffer::index);
        [result_types, operands]
            .into_iter()
            .filter(|list| !list.is_empty())
            .fold(data, Buffer::indices)
    }

    /// Appends an op whose one region numbers its values afresh.
    pub fn push_isolated(&mut self, format: u64, head: Head, region: &Buffer) {
        let data = self.start(head, &[], &[], 1).flagged(1, true);
        if format >= format::REGION_SECTIONS {
            data.section(section::IR, region)
        } else {
            data.bytes(&region.0)
        };
    }

    /// Appends the block to `data`; `params` is their encoding, if there are any.
    pub fn write(&self, data: &mut Buffer, params: Option<&Buffer>) {
        data.flagged(self.op_count, params.is_some())
            .bytes(params.map_or(&[], |params| &params.0))
            .bytes(&self.data.0);
    }
}

/// A region being written.
struct Open {
    block: Block,
    /// The number of its next value.
    next: usize,
    /// The first number after its own, where those of nested regions start.
    end: usize,
}

pub struct BodyWriter<'a> {
    module: &'a Module,
    tables: &'a mut Tables,
    numbers: HashMap<Value, usize>,
    /// The values whose types are spelled in the builtin dialect; all others are in VHLO.
    builtin: HashSet<Value>,
}

impl<'a> BodyWriter<'a> {
    pub fn function(
        module: &'a Module,
        tables: &'a mut Tables,
        function: &Function,
    ) -> Result<Buffer> {
        let mut data = Buffer::default();
        if function.is_declaration {
            data.index(0);
        } else {
            let mut writer =
                Self { module, tables, numbers: HashMap::new(), builtin: HashSet::new() };
            writer.region(&mut data, function.body(), 0, Family::Vhlo)?;
        }
        Ok(data)
    }

    fn needs_cast(&self, value: Value, user: Family) -> bool {
        self.builtin.contains(&value) != (user == Family::Builtin)
    }

    /// The number of values that a region defines, casts included.
    fn count_values(&mut self, region: RegionId, family: Family) -> usize {
        let region = &self.module[region];
        let operations = || region.ops().iter().map(|&id| &self.module[id]);
        let definitions = || {
            operations()
                .map(|operation| (operation.results(), Family::of(operation.op())))
                .chain([(region.params(), family)])
        };
        self.builtin.extend(
            definitions()
                .filter(|(_, family)| *family == Family::Builtin)
                .flat_map(|(values, _)| values),
        );
        let uses = operations()
            .map(|operation| (operation.operands(), Family::of(operation.op())))
            .chain([(region.results(), family)]);
        let casts = uses.map(|(values, user)| {
            values.iter().filter(|&&value| self.needs_cast(value, user)).count()
        });
        definitions().map(|(values, _)| values.len()).chain(casts).sum()
    }

    fn region(
        &mut self,
        data: &mut Buffer,
        id: RegionId,
        first: usize,
        family: Family,
    ) -> Result<()> {
        let (module, count) = (self.module, self.count_values(id, family));
        let (region, open) =
            (&module[id], &mut Open { block: Block::default(), next: first, end: first + count });
        let params = self.params(region.params(), family)?;
        self.define(open, region.params());
        for operation in region.ops().iter().map(|&id| &module[id]) {
            self.operation(open, operation).map_err(|error| operation.blame(error))?;
        }
        let results = self.operands(open, region.results(), family, region.return_location())?;
        let name = if family == Family::Vhlo { structure::RETURN } else { structure::SDY_RETURN };
        open.block.push(self.tables.bare_head(name, region.return_location())?, &[], &results);
        open.block.write(
            data.index(1).index(count),
            Some(&params).filter(|_| !region.params().is_empty()),
        );
        Ok(())
    }

    fn params(&mut self, params: &[Value], family: Family) -> Result<Buffer> {
        let mut data = Buffer::default();
        data.index(params.len());
        for ty in self.tables.types(params.iter().map(|&param| self.module.ty(param)), family)? {
            if self.tables.format >= format::OPTIONAL_ARGUMENT_LOCATIONS {
                data.flagged(ty, false);
            } else {
                data.index(ty).index(self.tables.location(&Location::unknown()));
            }
        }
        if self.tables.format >= format::USE_LISTS {
            data.byte(0);
        }
        Ok(data)
    }

    fn define(&mut self, open: &mut Open, values: &[Value]) {
        self.numbers.extend(values.iter().copied().zip(open.next..));
        open.next += values.len();
    }

    /// The numbers of the values, after casting those whose types the user spells differently.
    fn operands(
        &mut self,
        open: &mut Open,
        values: &[Value],
        user: Family,
        location: &Location,
    ) -> Result<Vec<usize>> {
        let mut numbers = Vec::new();
        for &value in values {
            let mut number = *self
                .numbers
                .get(&value)
                .ok_or_else(|| Error::invalid("a value is used before it is defined"))?;
            if self.needs_cast(value, user) {
                let ty = self.tables.ty(self.module.ty(value), user)?;
                open.block.push(
                    self.tables.bare_head(structure::CAST, location)?,
                    &[ty],
                    &[number],
                );
                number = open.next;
                open.next += 1;
            }
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn operation(&mut self, open: &mut Open, operation: &Operation) -> Result<()> {
        let (family, regions) = (Family::of(operation.op()), operation.regions());
        let operands = self.operands(open, operation.operands(), family, operation.location())?;
        let head = self.tables.operation_head(self.module, operation)?;
        let types = self
            .tables
            .types(operation.results().iter().map(|&result| self.module.ty(result)), family)?;
        let data = open.block.start(head, &types, &operands, regions.len());
        if !regions.is_empty() {
            data.flagged(regions.len(), false);
        }
        let inner =
            if operation.op().name().starts_with("sdy.") { Family::Builtin } else { Family::Vhlo };
        regions.iter().try_for_each(|&region| self.region(data, region, open.end, inner))?;
        self.define(open, operation.results());
        Ok(())
    }
}
