//! Decodes source locations, keeping the op's name and the innermost position.

use std::sync::Arc;

use super::cursor::Cursor;
use super::decoder::Decoder;
use crate::bytecode::codes::builtin_attribute as builtin;
use crate::bytecode::codes::dialect::BUILTIN;
use crate::error::Result;
use crate::limits::MAX_NESTING;
use crate::location::Location;

impl Decoder<'_, '_> {
    pub fn location(&mut self, index: usize) -> Result<Location> {
        if let Some(location) = self.locations.get(&index) {
            return Ok(location.clone());
        }
        let location = self.shared(|decoder| decoder.decode_location(index))?;
        Ok(self.locations.entry(index).or_insert(location).clone())
    }

    /// Follows one chain inwards: a call site's callee, a name's child, a fusion's first part.
    fn decode_location(&mut self, mut index: usize) -> Result<Location> {
        let mut name: Option<Arc<str>> = None;
        let mut position = Location::unknown();
        for _ in 0..MAX_NESTING {
            if self.container.attributes.get(index).is_some_and(|entry| !entry.is_binary) {
                break;
            }
            let (dialect, code, mut data) = self.open(index)?;
            match (dialect, code) {
                (BUILTIN, builtin::CALL_SITE) => {}
                (BUILTIN, builtin::FUSED | builtin::FUSED_WITH_METADATA) if data.varint()? > 0 => {}
                (BUILTIN, builtin::NAMED) => {
                    let inner = self.next_text(&mut data)?;
                    // JAX wraps an op's name in its primitive's, which ends in a colon.
                    name = name.filter(|outer| !outer.ends_with(':')).or(Some(inner));
                }
                (BUILTIN, builtin::POSITION | builtin::RANGE) => {
                    let file = self.next_text(&mut data)?;
                    let count = if code == builtin::RANGE { data.index()?.min(2) } else { 2 };
                    let numbers = data.repeat(count, Cursor::varint)?;
                    let number = |at: usize| {
                        numbers.get(at).map_or(0, |&number| number.try_into().unwrap_or(u32::MAX))
                    };
                    position = Location::position(file, number(0), number(1));
                    break;
                }
                _ => break,
            }
            index = data.index()?;
        }
        Ok(name.into_iter().fold(position, Location::named))
    }

    /// The text of a string attribute. File names need not be UTF-8.
    fn next_text(&mut self, data: &mut Cursor) -> Result<Arc<str>> {
        let string = self.part(data.index()?, BUILTIN, builtin::STRING)?.index()?;
        let bytes = *super::cursor::lookup(&self.container.strings, string, "string")?;
        Ok(Arc::clone(
            self.texts.entry(string).or_insert_with(|| String::from_utf8_lossy(bytes).into()),
        ))
    }
}
