//! `loc(...)`.

use super::state::{Located, Parser};
use crate::error::Result;
use crate::location::Location;

impl Parser<'_> {
    /// Notes a `loc(...)`, if one is next.
    pub(super) fn trailing_location(&mut self, owner: Located) -> Result<()> {
        if !self.eat_word("loc") {
            return Ok(());
        }
        if !self.at("(") {
            return Err(self.expected("`(`"));
        }
        self.locations.push((owner, self.position));
        self.skip_brackets()
    }

    pub(super) fn resolve_locations(&mut self) -> Result<()> {
        for (owner, position) in std::mem::take(&mut self.locations) {
            let location = self.revisit(position, |p| p.within("()", Self::location))?;
            let slot = match owner {
                Located::Op(id) => &mut self.module[id].location,
                Located::Return(id) => &mut self.module[id].return_location,
                Located::Function(id) => &mut self.module[id].location,
                Located::Nothing => continue,
            };
            *slot = location.or(slot);
        }
        Ok(())
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        self.nested(|p| {
            if p.at("#") {
                let (start, name) = (p.position, p.name("#", "an alias")?);
                let location = p.aliases.locations.get(name).cloned();
                location.ok_or_else(|| p.error_at(start, format!("location {name} is not defined")))
            } else if p.at("\"") {
                p.position_or_name()
            } else if p.eat_word("callsite") {
                p.within("()", |p| {
                    let callee = p.location()?;
                    p.expect_word("at")?;
                    Ok(callee.or(&p.location()?))
                })
            } else if p.eat_word("fused") {
                p.opaque_text(p.token_end)?;
                let parts = p.list("[]", Self::location)?;
                Ok(parts.iter().fold(Location::unknown(), Location::or))
            } else if p.eat_word("unknown") {
                Ok(Location::unknown())
            } else {
                Err(p.expected("a location"))
            }
        })
    }

    /// `"file":1:2`, with any `to 3:4`, or `"name"` with any `(location)`.
    fn position_or_name(&mut self) -> Result<Location> {
        let text = String::from_utf8_lossy(&self.bytes()?).into_owned();
        if self.at("(") {
            return Ok(self.within("()", Self::location)?.named(text));
        }
        if !self.eat(":") {
            return Ok(Location::unknown().named(text));
        }
        let line = self.integer()?;
        let column = if self.eat(":") { self.integer()? } else { 0 };
        if self.eat_word("to") {
            if !self.at(":") {
                self.integer::<u32>()?;
            }
            self.expect(":")?;
            self.integer::<u32>()?;
        }
        Ok(Location::position(text, line, column))
    }
}
