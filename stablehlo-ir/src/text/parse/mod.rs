//! The parser: recursive descent over the characters, straight into a [`Module`].

mod aliases;
mod attributes;
mod convolution;
mod cursor;
mod dense;
mod functions;
mod locations;
mod regions;
mod sdy;
mod state;
mod types;
mod usual;

pub(super) use dense::number_bits;

use self::state::Parser;
use crate::attribute::Attribute;
use crate::error::Result;
use crate::module::Module;

/// Parses a program. It is not verified; [`load`](crate::load) does both.
///
/// An op without a `loc(...)` gets its own line and column in the file `<text>`. CHLO ops, and ops
/// of other dialects in the generic form, become [`Op::Opaque`](crate::Op::Opaque).
///
/// ```
/// let error = stablehlo_ir::text::parse("func.func @main(%x tensor<f32>)").unwrap_err();
/// assert_eq!(error.to_string(), "<text>:1:20: expected `:`, found `tensor`");
/// ```
pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser::new(text.strip_prefix('\u{feff}').unwrap_or(text));
    parser.file()?;
    parser.resolve_locations()?;
    Ok(parser.module)
}

/// The attribute that is all of `text`, if it is one that the parser understands.
pub(crate) fn parse_attribute(text: &str) -> Option<Attribute> {
    let mut parser = Parser::new(text);
    parser.attribute().ok().filter(|_| parser.peek().is_none())
}

impl Parser<'_> {
    /// Aliases around either one module or the contents of one.
    fn file(&mut self) -> Result<()> {
        let (mut has_module, mut has_contents) = (false, false);
        while let Some(byte) = self.peek() {
            if matches!(byte, b'#' | b'!') {
                self.alias_definition()?;
            } else if self.at("{-#") {
                self.skip_brackets()?;
            } else if has_module || (has_contents && self.at_module()) {
                return Err(self.expected("the end of the text, since a program is one module"));
            } else if self.at_module() {
                has_module = true;
                self.module_op()?;
            } else {
                has_contents = true;
                self.declaration()?;
            }
        }
        if has_module || has_contents {
            Ok(())
        } else {
            Err(self.expected("a module or a function"))
        }
    }
}
