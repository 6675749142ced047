//! `#name = attribute`, `#name = loc(...)` and `!name = type`.

use super::state::{Alias, Parser};
use crate::attribute::Attribute;
use crate::error::Result;

/// How many times longer aliases may make a text. Unchecked, a few lines could stand for a
/// structure too large to print or compare.
const MAX_EXPANSION: usize = 1000;

impl Parser<'_> {
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let (start, expanded) = (self.position, self.aliases.expanded);
        let name = self.name(if self.at("!") { "!" } else { "#" }, "the name of an alias")?;
        self.expect("=")?;
        let is_repeated = if self.eat_word("loc") {
            let location = self.within("()", Self::location)?;
            self.aliases.locations.insert(name, location).is_some()
        } else {
            self.deepest = 0;
            let value = if name.starts_with('!') { self.ty()?.into() } else { self.attribute()? };
            let length = self.token_end - start + (self.aliases.expanded - expanded);
            self.aliases.values.insert(name, Alias { value, depth: self.deepest, length }).is_some()
        };
        if is_repeated {
            return Err(self.error_at(start, format!("alias {name} is defined twice")));
        }
        Ok(())
    }

    /// What the name just read at `start` stands for, unless it belongs to a dialect.
    pub(super) fn alias(&mut self, name: &str, start: usize) -> Result<Option<Attribute>> {
        if name.contains('.') || self.at("<") {
            return Ok(None);
        }
        let Some(alias) = self.aliases.values.get(name).cloned() else {
            return Err(self.error_at(start, format!("alias {name} is not defined")));
        };
        self.reach(self.depth + alias.depth - 1)?;
        self.aliases.expanded += alias.length;
        if self.aliases.expanded / MAX_EXPANSION > self.text.len() {
            let message = format!("aliases make the text over {MAX_EXPANSION} times longer");
            return Err(self.error_at(start, message));
        }
        Ok(Some(alias.value))
    }
}
