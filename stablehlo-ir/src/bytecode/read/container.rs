//! The sections of an MLIR bytecode file and the tables in them.

use super::cursor::{Cursor, corrupt, lookup};
use crate::bytecode::codes::{MAGIC, format, section};
use crate::error::{Error, Result};

/// An attribute or a type, not yet decoded.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub dialect: &'a str,
    /// Otherwise it is text.
    pub is_binary: bool,
    pub data: Cursor<'a>,
}

pub struct OpName {
    /// With the dialect.
    pub name: String,
    /// Whether the producer knew the op. If not, its properties are one dictionary.
    pub was_registered: bool,
}

pub struct Container<'a> {
    pub format: u64,
    pub strings: Vec<&'a [u8]>,
    pub op_names: Vec<OpName>,
    pub attributes: Vec<Entry<'a>>,
    pub types: Vec<Entry<'a>>,
    pub properties: Vec<Cursor<'a>>,
    pub ir: Cursor<'a>,
    pub file_size: usize,
}

/// The version of the container and the name of its producer.
pub fn header<'a>(file: &mut Cursor<'a>) -> Result<(u64, &'a [u8])> {
    if !file.rest().starts_with(MAGIC) && !MAGIC.starts_with(file.rest()) {
        return Err(Error::invalid("the program is not MLIR bytecode: it lacks the magic number"));
    }
    file.take(MAGIC.len())?;
    Ok((file.varint()?, file.null_terminated()?))
}

impl<'a> Container<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut file = Cursor::new(bytes);
        let (format, _) = header(&mut file)?;
        if format > format::NEWEST {
            let newest = format::NEWEST;
            return Err(Error::unsupported(format!(
                "MLIR bytecode version {format} is newer than {newest}, the newest known"
            )));
        }
        let mut sections = [None; section::PROPERTIES as usize + 1];
        while !file.is_empty() {
            let (id, contents) = file.section()?;
            match sections.get_mut(usize::from(id)) {
                Some(slot @ None) => *slot = Some(contents),
                _ => return Err(corrupt(format_args!("section {id} is unknown or repeated"))),
            }
        }
        let required = |id: u8| {
            sections[usize::from(id)].ok_or_else(|| {
                Error::invalid(format!(
                    "the bytecode is truncated or corrupt: it lacks section {id}"
                ))
            })
        };
        let mut container = Self {
            format,
            strings: strings(required(section::STRINGS)?)?,
            op_names: Vec::new(),
            attributes: Vec::new(),
            types: Vec::new(),
            properties: if format >= format::PROPERTIES {
                required(section::PROPERTIES)?.list(Cursor::blob)?
            } else {
                Vec::new()
            },
            ir: required(section::IR)?,
            file_size: bytes.len(),
        };
        let dialects = container.read_dialects(required(section::DIALECTS)?)?;
        container.read_entries(
            &dialects,
            required(section::ENTRY_SIZES)?,
            required(section::ENTRIES)?,
        )?;
        Ok(container)
    }

    /// The name of a dialect or an op, and the flag that newer containers store with it.
    fn name(&self, data: &mut Cursor, is_flagged: bool) -> Result<(&'a str, Option<bool>)> {
        const LONGEST: usize = 256;
        let (index, flag) = if is_flagged {
            data.flagged().map(|(index, flag)| (index, Some(flag)))?
        } else {
            (data.index()?, None)
        };
        let name =
            Some(*lookup(&self.strings, index, "string")?).filter(|name| name.len() <= LONGEST);
        Ok((
            name.and_then(|name| str::from_utf8(name).ok())
                .ok_or_else(|| corrupt("a bad name of a dialect or an op"))?,
            flag,
        ))
    }

    fn read_dialects(&mut self, mut data: Cursor) -> Result<Vec<&'a str>> {
        let dialects = data.list(|data| {
            let (name, has_version) = self.name(data, self.format >= format::DIALECT_VERSIONS)?;
            if has_version == Some(true) {
                data.expect_section(section::DIALECT_VERSION)?;
            }
            Ok(name)
        })?;
        if self.format >= format::OPTIONAL_ARGUMENT_LOCATIONS {
            let _op_name_count = data.varint()?;
        }
        while !data.is_empty() {
            let dialect = lookup(&dialects, data.index()?, "dialect")?;
            let names = data.list(|data| {
                let (name, was_registered) = self.name(data, self.format >= format::PROPERTIES)?;
                Ok(OpName {
                    name: format!("{dialect}.{name}"),
                    was_registered: was_registered.unwrap_or(true),
                })
            })?;
            self.op_names.extend(names);
        }
        Ok(dialects)
    }

    fn read_entries(
        &mut self,
        dialects: &[&'a str],
        mut sizes: Cursor,
        mut data: Cursor<'a>,
    ) -> Result<()> {
        let (attribute_count, type_count) = (sizes.index()?, sizes.index()?);
        let mut entries = Vec::new();
        while !sizes.is_empty() {
            let dialect = *lookup(dialects, sizes.index()?, "dialect")?;
            entries.extend(sizes.list(|sizes| {
                let (size, is_binary) = sizes.flagged()?;
                Ok(Entry { dialect, is_binary, data: data.take(size)? })
            })?);
        }
        if attribute_count.checked_add(type_count) != Some(entries.len()) {
            return Err(corrupt("the numbers of attributes and types are wrong"));
        }
        self.types = entries.split_off(attribute_count);
        self.attributes = entries;
        Ok(())
    }
}

fn strings<'a>(mut data: Cursor<'a>) -> Result<Vec<&'a [u8]>> {
    let lengths = data.list(Cursor::index)?;
    lengths
        .into_iter()
        .rev()
        .map(|length| {
            data.take(length)?
                .rest()
                .strip_suffix(b"\0")
                .ok_or_else(|| corrupt("a string is not terminated"))
        })
        .collect()
}
