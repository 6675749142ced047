//! Regions, the names of values, and what all ops have in common.

use super::state::{Binding, Located, Parser};
use crate::attribute::{Attribute, Attributes};
use crate::builder::Builder;
use crate::display::joined;
use crate::error::{Error, Result};
use crate::module::{RegionId, Value};
use crate::op::{Op, OpInfo};
use crate::types::{FunctionType, Type};

const RETURNS: &[&str] = &["return", "func.return", "stablehlo.return", "sdy.return"];

/// MHLO, from which StableHLO came, spells the ops that they share alike.
fn stablehlo_name(mnemonic: &str) -> Option<&'static str> {
    OpInfo::find(&format!("stablehlo.{mnemonic}")).map(|info| info.name)
}

/// A parameter of a region.
#[derive(Clone)]
pub(super) struct Param<'t> {
    pub name: &'t str,
    pub ty: Type,
}

/// The parts of an op that have been read so far.
pub(super) struct Draft<'n> {
    pub name: &'n str,
    pub operands: Vec<Value>,
    pub regions: Vec<RegionId>,
    pub attributes: Attributes,
    pub results: Vec<Type>,
}

impl<'n> Draft<'n> {
    pub fn new(name: &'n str) -> Self {
        let attributes = Attributes::new();
        Self { name, operands: Vec::new(), regions: Vec::new(), attributes, results: Vec::new() }
    }

    pub fn set(&mut self, name: &str, value: impl Into<Attribute>) {
        self.attributes.insert(name.to_owned(), value.into());
    }
}

impl<'t> Parser<'t> {
    pub(super) fn value_name(&mut self) -> Result<&'t str> {
        self.name("%", "a value such as `%0`")
    }

    /// `%name: type`.
    pub(super) fn param(&mut self) -> Result<Param<'t>> {
        let name = self.value_name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.trailing_location(Located::Nothing)?;
        Ok(Param { name, ty })
    }

    /// `%name` or `%name#1`.
    pub(super) fn operand(&mut self) -> Result<Value> {
        let (start, name) = (self.position, self.value_name()?);
        let index: usize = if self.eat("#") { self.integer()? } else { 0 };
        let Some(binding) = self.scopes.visible.get(name) else {
            return Err(self.error_at(start, format!("{name} is not defined before this use")));
        };
        let value = binding.values.get(index).copied();
        value.ok_or_else(|| self.error_at(start, format!("{name} has no result #{index}")))
    }

    /// Any number of operands, without brackets.
    pub(super) fn operands(&mut self) -> Result<Vec<Value>> {
        if self.at("%") { self.separated(Self::operand) } else { Ok(Vec::new()) }
    }

    fn define(&mut self, region: RegionId, name: &'t str, values: Vec<Value>) -> Result<()> {
        let hidden = self.scopes.visible.insert(name, Binding { region, values });
        if hidden.as_ref().is_some_and(|hidden| hidden.region == region) {
            return Err(Error::invalid(format!("{name} is defined twice")));
        }
        self.scopes.defined.push((name, hidden));
        Ok(())
    }

    /// `{ ops }`. Unless the op has named the parameters, a label may: `^bb0(%x: type):`.
    pub(super) fn region(&mut self, params: Option<Vec<Param<'t>>>) -> Result<RegionId> {
        let start = self.location_at(self.position);
        self.expect("{")?;
        let params = match params {
            Some(params) if !params.is_empty() => params,
            _ => self.label()?,
        };
        self.tally.add_values(params.len()).map_err(|error| error.at(&start))?;
        let region = self.module.add_region(params.iter().map(|param| param.ty.clone()));
        let outer_names = self.scopes.defined.len();
        for (param, value) in params.iter().zip(self.module[region].params.clone()) {
            self.define(region, param.name, vec![value]).map_err(|error| error.at(&start))?;
        }
        while !self.nested(|p| p.statement(region))? {}
        if self.at("^") {
            return Err(self.error("a region of StableHLO has only one block"));
        }
        self.expect("}")?;
        for (name, hidden) in self.scopes.defined.drain(outer_names..) {
            match hidden {
                Some(binding) => self.scopes.visible.insert(name, binding),
                None => self.scopes.visible.remove(name),
            };
        }
        Ok(region)
    }

    fn label(&mut self) -> Result<Vec<Param<'t>>> {
        if !self.at("^") {
            return Ok(Vec::new());
        }
        self.name("^", "a label")?;
        let params = if self.at("(") { self.list("()", Self::param)? } else { Vec::new() };
        self.expect(":").map(|()| params)
    }

    /// Reads one op into `region`, and returns whether it was the `return`.
    fn statement(&mut self, region: RegionId) -> Result<bool> {
        let location = self.location_at(self.position);
        let names = if self.at("%") { self.result_names()? } else { Vec::new() };
        let is_generic = self.at("\"");
        let name =
            match if is_generic { self.raw_string()? } else { self.word("an op or `return`")? } {
                "call" => "func.call",
                "arith.constant" => "stablehlo.constant",
                "mhlo.return" => "stablehlo.return",
                name => name.strip_prefix("mhlo.").and_then(stablehlo_name).unwrap_or(name),
            };
        if !name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
            return Err(Error::invalid(format!("{name:?} is not the name of an op")).at(&location));
        }
        let is_return = RETURNS.contains(&name);
        let blame = |error: Error| error.in_op(name).at(&location);
        let mut draft = Draft::new(name);
        match (is_generic, is_return) {
            (true, _) => self.generic_op(&mut draft),
            (false, true) => self.return_op(&mut draft),
            (false, false) => self.usual_op(&mut draft),
        }
        .map_err(blame)?;

        let named = names.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count));
        if !names.is_empty() && named != draft.results.len() {
            let count = draft.results.len();
            return Err(blame(Error::invalid(format!(
                "it has {count} results, but {named} are named"
            ))));
        }
        self.tally.add_ops(1).and(self.tally.add_values(draft.results.len())).map_err(blame)?;
        let mut builder = Builder::new(&mut self.module, region);
        builder.set_location(location.clone());
        if is_return {
            builder.finish(draft.operands);
            return self.trailing_location(Located::Return(region)).map(|()| true);
        }
        let op = Op::from_attributes(name, &mut draft.attributes).map_err(blame)?;
        let id = builder.push(op, &draft.operands, &draft.regions, draft.results);
        self.module[id].attributes = draft.attributes;
        let mut results = self.module[id].results.clone().into_iter();
        for (name, count) in names {
            self.define(region, name, results.by_ref().take(count).collect()).map_err(blame)?;
        }
        self.trailing_location(Located::Op(id)).map(|()| false)
    }

    /// `%a, %b:2 =`.
    fn result_names(&mut self) -> Result<Vec<(&'t str, usize)>> {
        let names =
            self.separated(|p| Ok((p.value_name()?, if p.eat(":") { p.integer()? } else { 1 })))?;
        self.expect("=").map(|()| names)
    }

    /// `(operands) <{properties}> (regions) {attributes} : type`.
    pub(super) fn generic_op(&mut self, draft: &mut Draft) -> Result<()> {
        self.generic_op_with(draft, |p, draft| {
            draft.regions.push(p.region(None)?);
            Ok(())
        })
    }

    pub(super) fn generic_op_with(
        &mut self,
        draft: &mut Draft,
        mut region: impl FnMut(&mut Self, &mut Draft) -> Result<()>,
    ) -> Result<()> {
        draft.operands = self.list("()", Self::operand)?;
        if self.at("<") {
            draft.attributes = self.within("<>", |p| p.entries("{}"))?;
        }
        if self.at("(") {
            self.list("()", |p| region(p, draft))?;
        }
        self.optional_dictionary(&mut draft.attributes)?;
        self.expect(":")?;
        let ty = self.function_type()?;
        self.apply_type(draft, ty)
    }

    fn return_op(&mut self, draft: &mut Draft) -> Result<()> {
        self.optional_dictionary(&mut draft.attributes)?;
        draft.operands = self.operands()?;
        self.optional_dictionary(&mut draft.attributes)?;
        if draft.operands.is_empty() {
            return Ok(());
        }
        self.expect(":")?;
        let inputs = self.separated(Self::ty)?;
        self.apply_type(draft, FunctionType { inputs, results: Vec::new() })
    }

    /// Takes the result types, and checks the others against the operands.
    pub(super) fn apply_type(&self, draft: &mut Draft, ty: FunctionType) -> Result<()> {
        let actual = draft.operands.iter().map(|&operand| self.module.ty(operand));
        if !actual.clone().eq(&ty.inputs) {
            return Err(Error::invalid(format!(
                "the operands are written as ({}), but are ({})",
                joined(&ty.inputs, ", "),
                joined(actual, ", ")
            )));
        }
        draft.results = ty.results;
        Ok(())
    }
}
