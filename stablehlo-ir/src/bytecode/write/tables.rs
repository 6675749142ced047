//! Collects the strings, names, attributes and types that ops refer to, and lays out the file.

use std::collections::HashMap;
use std::hash::Hash;

use super::buffer::Buffer;
use crate::bytecode::codes::dialect::BUILTIN;
use crate::bytecode::codes::{MAGIC, PRODUCER_PREFIX, format, section};
use crate::error::{Error, Result};
use crate::version::Version;

/// Numbers distinct items in the order in which they first come.
struct Table<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Table<T> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn add(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }

    fn items(&self) -> Vec<&T> {
        let mut items: Vec<_> = self.0.iter().collect();
        items.sort_unstable_by_key(|&(_, &index)| index);
        items.into_iter().map(|(item, _)| item).collect()
    }
}

/// An op name, an attribute or a type, with the dialect under which the file lists it.
#[derive(PartialEq, Eq, Hash)]
struct Owned<T> {
    dialect: usize,
    item: T,
    /// For an op, that it is known; for the others, that they are binary rather than text.
    flag: bool,
}

pub struct Tables {
    pub target: Version,
    /// The version of the container.
    pub format: u64,
    strings: Table<Vec<u8>>,
    dialects: Table<usize>,
    op_names: Table<Owned<usize>>,
    attributes: Table<Owned<Buffer>>,
    types: Table<Owned<Buffer>>,
    properties: Table<Buffer>,
}

impl Tables {
    pub fn new(target: Version) -> Self {
        let format = match target.parts() {
            [0, ..10, _] => 0,
            [0, ..12, _] => format::DIALECT_VERSIONS,
            [0, ..14, _] => format::USE_LISTS,
            [0, 14, _] => format::OPTIONAL_ARGUMENT_LOCATIONS,
            _ => format::NEWEST,
        };
        Self {
            target,
            format,
            strings: Table::new(),
            dialects: Table::new(),
            op_names: Table::new(),
            attributes: Table::new(),
            types: Table::new(),
            properties: Table::new(),
        }
    }

    /// Fails if the target is older than the version that introduced `feature`.
    pub fn require(&self, since: Version, feature: impl std::fmt::Display) -> Result<()> {
        if self.target < since {
            return Err(Error::unsupported(format!(
                "{feature} needs StableHLO {since}, but the target is {}",
                self.target
            )));
        }
        Ok(())
    }

    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> usize {
        self.strings.add(bytes.as_ref().to_vec())
    }

    fn owned<T>(&mut self, dialect: &str, item: T, flag: bool) -> Owned<T> {
        let name = self.string(dialect);
        Owned { dialect: self.dialects.add(name), item, flag }
    }

    pub fn op_name(&mut self, name: &str, is_known: bool) -> Result<usize> {
        let (dialect, mnemonic) =
            name.split_once('.').ok_or_else(|| Error::invalid("the op's name has no dialect"))?;
        let mnemonic = self.string(mnemonic);
        let name = self.owned(dialect, mnemonic, is_known);
        Ok(self.op_names.add(name))
    }

    pub fn add_attribute(&mut self, dialect: &str, data: &mut Buffer) -> usize {
        let entry = self.owned(dialect, std::mem::take(data), true);
        self.attributes.add(entry)
    }

    pub fn add_type(&mut self, dialect: &str, data: &mut Buffer) -> usize {
        let entry = self.owned(dialect, std::mem::take(data), true);
        self.types.add(entry)
    }

    fn text(&mut self, text: &str) -> Owned<Buffer> {
        let mut data = Buffer::default();
        data.null_terminated(text.as_bytes());
        self.owned(BUILTIN, data, false)
    }

    pub fn add_attribute_text(&mut self, text: &str) -> usize {
        let entry = self.text(text);
        self.attributes.add(entry)
    }

    pub fn add_type_text(&mut self, text: &str) -> usize {
        let entry = self.text(text);
        self.types.add(entry)
    }

    pub fn add_properties(&mut self, attributes: &[usize]) -> usize {
        let mut data = Buffer::default();
        attributes.iter().fold(&mut data, |data, &attribute| data.index(attribute));
        self.properties.add(data)
    }

    /// The whole file, given its IR section.
    pub fn finish(self, ir: &Buffer) -> Result<Vec<u8>> {
        let (attributes, types) = (self.attributes.items(), self.types.items());
        let (mut sizes, mut entries) = (Buffer::default(), Buffer::default());
        entries.reserve(attributes.iter().chain(&types).map(|entry| entry.item.0.len()).sum())?;
        sizes.index(attributes.len()).index(types.len());
        for table in [attributes, types] {
            by_dialect(&mut sizes, &table, |sizes, entry| {
                sizes.flagged(entry.item.0.len(), entry.flag);
                entries.bytes(&entry.item.0);
            });
        }
        let (dialects, strings) = (self.dialect_section(), self.string_section());
        let mut properties = Buffer::default();
        let mut sections = vec![
            (section::DIALECTS, &dialects),
            (section::ENTRY_SIZES, &sizes),
            (section::ENTRIES, &entries),
            (section::IR, ir),
            (section::STRINGS, &strings),
        ];
        if self.format >= format::PROPERTIES {
            properties.list(&self.properties.items(), |data, set| data.blob(&set.0));
            sections.push((section::PROPERTIES, &properties));
        }
        let mut file = Buffer::default();
        file.reserve(sections.iter().map(|(_, contents)| contents.0.len()).sum())?
            .bytes(MAGIC)
            .varint(self.format)
            .null_terminated(format!("{PRODUCER_PREFIX}{}", self.target).as_bytes());
        for (id, contents) in sections {
            file.section(id, contents);
        }
        Ok(file.0)
    }

    fn dialect_section(&self) -> Buffer {
        let name = |data: &mut Buffer, name: usize, flag: bool, since: u64| {
            if self.format >= since {
                data.flagged(name, flag)
            } else {
                data.index(name)
            };
        };
        let (dialects, ops, mut data) =
            (self.dialects.items(), self.op_names.items(), Buffer::default());
        data.index(dialects.len());
        dialects
            .into_iter()
            .for_each(|&dialect| name(&mut data, dialect, false, format::DIALECT_VERSIONS));
        if self.format >= format::OPTIONAL_ARGUMENT_LOCATIONS {
            data.index(ops.len());
        }
        by_dialect(&mut data, &ops, |data, op| name(data, op.item, op.flag, format::PROPERTIES));
        data
    }

    fn string_section(&self) -> Buffer {
        let (strings, mut data) = (self.strings.items(), Buffer::default());
        let lengths: Vec<_> = strings.iter().rev().map(|string| string.len() + 1).collect();
        strings
            .into_iter()
            .fold(data.indices(&lengths), |data, string| data.null_terminated(string));
        data
    }
}

/// Writes runs of items that share a dialect, each after the dialect and its length.
fn by_dialect<T>(
    data: &mut Buffer,
    items: &[&Owned<T>],
    mut write: impl FnMut(&mut Buffer, &Owned<T>),
) {
    for run in items.chunk_by(|a, b| a.dialect == b.dialect) {
        data.index(run[0].dialect).index(run.len());
        run.iter().for_each(|item| write(data, item));
    }
}
