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
mod types;
mod usual;

use std::collections::HashMap;
use std::sync::Arc;

use aliases::Aliases;
pub(super) use dense::number_bits;
use locations::Located;
use regions::Scopes;

use crate::limits::Tally;
use crate::{Attribute, Literal, Module, Result};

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

struct Parser<'t> {
    text: &'t str,
    position: usize,
    /// Where the last token ended.
    token_end: usize,
    file: Arc<str>,
    line_starts: Vec<usize>,
    depth: usize,
    /// The greatest `depth` within the alias being defined.
    deepest: usize,
    aliases: Aliases<'t>,
    /// Each `loc(...)`. They are read last, because they may use aliases that follow them.
    locations: Vec<(Located, usize)>,
    /// The position of each blob in the `{-# ... #-}` section, once a constant has needed one.
    resources: Option<HashMap<String, usize>>,
    /// The constant that the blob at each position has become, which all its uses share.
    resource_literals: HashMap<usize, Literal>,
    scopes: Scopes<'t>,
    tally: Tally,
    module: Module,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str) -> Self {
        let line_ends = text.match_indices('\n').map(|(position, _)| position + 1);
        let mut parser = Self {
            text,
            position: 0,
            token_end: 0,
            file: "<text>".into(),
            line_starts: std::iter::once(0).chain(line_ends).collect(),
            depth: 0,
            deepest: 0,
            aliases: Aliases::default(),
            locations: Vec::new(),
            resources: None,
            resource_literals: HashMap::new(),
            scopes: Scopes::default(),
            tally: Tally::default(),
            module: Module::new(),
        };
        parser.advance(0);
        parser
    }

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
