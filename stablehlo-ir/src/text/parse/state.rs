//! What the parser knows at a position in the text.

use std::collections::HashMap;
use std::sync::Arc;

use crate::attribute::Attribute;
use crate::limits::Tally;
use crate::literal::Literal;
use crate::location::Location;
use crate::module::{FunctionId, Module, OpId, RegionId, Value};

pub(super) struct Parser<'t> {
    pub(super) text: &'t str,
    pub(super) position: usize,
    /// Where the last token ended.
    pub(super) token_end: usize,
    pub(super) file: Arc<str>,
    pub(super) line_starts: Vec<usize>,
    pub(super) depth: usize,
    /// The greatest `depth` within the alias being defined.
    pub(super) deepest: usize,
    pub(super) aliases: Aliases<'t>,
    /// Each `loc(...)`. They are read last, because they may use aliases that follow them.
    pub(super) locations: Vec<(Located, usize)>,
    /// The position of each blob in the `{-# ... #-}` section, once a constant has needed one.
    pub(super) resources: Option<HashMap<String, usize>>,
    /// The constant that the blob at each position has become, which all its uses share.
    pub(super) resource_literals: HashMap<usize, Literal>,
    pub(super) scopes: Scopes<'t>,
    pub(super) tally: Tally,
    pub(super) module: Module,
}

impl<'t> Parser<'t> {
    pub(super) fn new(text: &'t str) -> Self {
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
}

#[derive(Default)]
pub(super) struct Aliases<'t> {
    /// Attributes and types, by their names with the sigil.
    pub(super) values: HashMap<&'t str, Alias>,
    pub(super) locations: HashMap<&'t str, Location>,
    /// The length of the text that all uses so far stand for.
    pub(super) expanded: usize,
}

#[derive(Clone)]
pub(super) struct Alias {
    pub(super) value: Attribute,
    pub(super) depth: usize,
    pub(super) length: usize,
}

/// What a location belongs to.
pub(super) enum Located {
    Op(OpId),
    Return(RegionId),
    Function(FunctionId),
    /// A parameter, a mesh or the module, which keep none.
    Nothing,
}

/// The names that are visible. One in a nested region may hide one outside it.
#[derive(Default)]
pub(super) struct Scopes<'t> {
    pub(super) visible: HashMap<&'t str, Binding>,
    /// Each name of an open region, with what it hid.
    pub(super) defined: Vec<(&'t str, Option<Binding>)>,
}

pub(super) struct Binding {
    pub(super) region: RegionId,
    pub(super) values: Vec<Value>,
}
