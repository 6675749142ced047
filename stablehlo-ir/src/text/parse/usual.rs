//! The usual form of ops.

use super::regions::{Draft, Param};
use super::state::Parser;
use crate::attribute::{Attribute, Attributes};
use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::literal::Literal;
use crate::op::Op;
use crate::text::syntax::{Spelling, clauses, is_known};
use crate::types::{FunctionType, Type};

impl Parser<'_> {
    /// Everything after the name of an op.
    pub(super) fn usual_op(&mut self, draft: &mut Draft) -> Result<()> {
        match draft.name {
            "stablehlo.constant" if self.at("(") => return self.generic_op(draft),
            "stablehlo.constant" | "sdy.constant" | "chlo.constant" => return self.constant(draft),
            "stablehlo.optimization_barrier" => return self.optimization_barrier(draft),
            "stablehlo.reduce" => return self.reduce(draft),
            "stablehlo.while" => return self.while_op(draft),
            "check.expect_eq_const" | "check.expect_almost_eq_const" => {
                self.operands_and_clauses(draft)?;
                return self.optional_dictionary(&mut draft.attributes);
            }
            "func.call" => self.call(draft, "callee")?,
            "stablehlo.custom_call" => self.call(draft, "call_target_name")?,
            "stablehlo.compare" => self.compare(draft)?,
            "stablehlo.composite" => self.composite(draft)?,
            "stablehlo.convolution" => self.convolution(draft)?,
            "stablehlo.get_tuple_element" => {
                draft.operands.push(self.operand()?);
                draft.set("index", self.within("[]", Self::integer::<i32>)?);
            }
            "stablehlo.slice" => self.slice(draft)?,
            "chlo.scan" => return self.scan(draft),
            "chlo.top_k" => self.within("()", |p| p.operands_and_clauses(draft))?,
            name if !is_known(name) => return Err(unknown_op(name)),
            name if name.starts_with("sdy.") => self.sdy_op(draft)?,
            _ => self.operands_and_clauses(draft)?,
        }
        self.optional_dictionary(&mut draft.attributes)?;
        self.signature(draft)
    }

    fn operands_and_clauses(&mut self, draft: &mut Draft) -> Result<()> {
        if self.at(":") || self.at("{") {
            return Ok(());
        }
        let items = self.separated(|p| {
            if p.at("%") {
                draft.operands.push(p.operand()?);
            } else if draft.name.starts_with("check.") && p.peek_word() == "dense" {
                draft.set("value", p.attribute()?);
            } else {
                p.clause(draft)?;
            }
            Ok(())
        });
        items.map(drop)
    }

    fn clause(&mut self, draft: &mut Draft) -> Result<()> {
        let clauses = clauses(draft.name).unwrap_or_default();
        let Some(clause) = clauses.iter().find(|clause| clause.keyword == self.peek_word()) else {
            let keywords: String =
                clauses.iter().map(|clause| format!(" or `{}`", clause.keyword)).collect();
            return Err(self.expected(&format!("an operand{keywords}")));
        };
        self.expect_key(clause.keyword)?;
        let value = match clause.spelling {
            Spelling::Plain => self.untyped_attribute()?,
            Spelling::Case(kind) => self.enum_case(kind)?,
            Spelling::Precisions => {
                Attribute::array(self.list("[]", |p| p.enum_case("precision"))?)
            }
            Spelling::Algorithm => self.record("stablehlo.dot_algorithm")?,
            Spelling::DimensionPair => {
                draft.set(&format!("lhs_{}", clause.attribute), self.attribute()?);
                self.expect("x")?;
                draft.set(&format!("rhs_{}", clause.attribute), self.attribute()?);
                return Ok(());
            }
            Spelling::FloatFormat => {
                self.expect("e")?;
                draft.set("exponent_bits", self.integer::<i32>()?);
                self.expect("m")?;
                draft.set("mantissa_bits", self.integer::<i32>()?);
                return Ok(());
            }
        };
        draft.set(clause.attribute, value);
        Ok(())
    }

    /// An attribute, except that a `:` after a number starts the op's types.
    fn untyped_attribute(&mut self) -> Result<Attribute> {
        if !matches!(self.peek(), Some(b'-' | b'0'..=b'9')) {
            return self.attribute();
        }
        let text = self.revisit(self.position, Self::number)?;
        if text.contains(['.', 'e', 'E']) {
            self.float().map(Attribute::from)
        } else {
            self.signless_integer().map(Attribute::from)
        }
    }

    /// `: (operands) -> results`, or one of its abbreviations.
    fn signature(&mut self, draft: &mut Draft) -> Result<()> {
        self.expect(":")?;
        let ty = if self.at("(") {
            self.function_type()?
        } else {
            let types = self.separated(Self::ty)?;
            if self.eat("->") {
                FunctionType { inputs: types, results: self.result_types()? }
            } else {
                expand_signature(draft, types)?
            }
        };
        self.apply_type(draft, ty)
    }

    fn constant(&mut self, draft: &mut Draft) -> Result<()> {
        self.optional_dictionary(&mut draft.attributes)?;
        let start = self.position;
        let Attribute::Literal(value) = self.attribute()? else {
            return Err(self.error_at(start, "expected `dense<...> : type`"));
        };
        draft.results.push(value.written_type());
        draft.set("value", value);
        Ok(())
    }

    fn call(&mut self, draft: &mut Draft, target: &str) -> Result<()> {
        draft.set(target, self.symbol()?);
        draft.operands = self.list("()", Self::operand)?;
        Ok(())
    }

    fn compare(&mut self, draft: &mut Draft) -> Result<()> {
        draft.set("comparison_direction", self.enum_case("comparison_direction")?);
        for _ in 0..2 {
            self.expect(",")?;
            draft.operands.push(self.operand()?);
        }
        if self.eat(",") {
            draft.set("compare_type", self.enum_case("comparison_type")?);
        }
        Ok(())
    }

    fn composite(&mut self, draft: &mut Draft) -> Result<()> {
        draft.set("name", self.string()?);
        draft.operands = self.operands()?;
        if self.at("(") {
            draft.regions = self.list("()", |p| p.region(None))?;
        }
        Ok(())
    }

    /// `%x [start:limit:stride, ...]`.
    fn slice(&mut self, draft: &mut Draft) -> Result<()> {
        draft.operands.push(self.operand()?);
        let ranges = self.list("[]", |p| {
            let start: i64 = p.integer()?;
            p.expect(":")?;
            Ok([start, p.integer()?, if p.eat(":") { p.integer()? } else { 1 }])
        })?;
        for (part, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
            draft.set(name, Attribute::array(ranges.iter().map(|range| range[part])));
        }
        Ok(())
    }

    fn optimization_barrier(&mut self, draft: &mut Draft) -> Result<()> {
        self.optional_dictionary(&mut draft.attributes)?;
        if self.eat("(") {
            return self.expect(")");
        }
        draft.operands = self.separated(Self::operand)?;
        self.signature(draft)
    }

    /// `(%x init: %zero), ...`, then either `applies op` or a `reducer`.
    fn reduce(&mut self, draft: &mut Draft) -> Result<()> {
        let location = self.location_at(self.position);
        let pairs = self.separated(|p| {
            p.within("()", |p| {
                let input = p.operand()?;
                p.expect_word("init")?;
                p.expect(":")?;
                Ok((input, p.operand()?))
            })
        })?;
        let (inputs, inits): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        draft.operands = [&inputs[..], &inits].concat();
        let applied = self.eat_word("applies").then(|| self.word("a binary op")).transpose()?;
        self.expect_word("across")?;
        self.expect_key("dimensions")?;
        draft.set("dimensions", self.attribute()?);
        self.optional_dictionary(&mut draft.attributes)?;
        self.signature(draft)?;

        let Some(name) = applied else {
            self.expect_word("reducer")?;
            let (mut params, mut second_params) = (Vec::new(), Vec::new());
            while self.eat("(") {
                params.push(self.param()?);
                self.expect(",")?;
                second_params.push(self.param()?);
                self.expect(")")?;
            }
            params.append(&mut second_params);
            draft.regions.push(self.region(Some(params))?);
            return Ok(());
        };
        let Ok(op @ Op::Binary(_)) = Op::from_attributes(name, &mut Attributes::new()) else {
            return Err(Error::invalid(format!("`applies` needs a binary op, not {name}")));
        };
        let scalar = self.module.ty(inits[0]).clone();
        let body = self.module.add_region([scalar.clone(), scalar.clone()]);
        let params = self.module[body].params.clone();
        let mut builder = Builder::new(&mut self.module, body);
        builder.set_location(location);
        let result = builder.typed(op, &params, scalar);
        builder.finish(vec![result]);
        draft.regions.push(body);
        Ok(())
    }

    /// `(%i = %zero, ...) : types cond {...} do {...}`.
    fn while_op(&mut self, draft: &mut Draft) -> Result<()> {
        let params = self.list("()", |p| {
            let name = p.value_name()?;
            p.expect("=")?;
            let operand = p.operand()?;
            draft.operands.push(operand);
            Ok(Param { name, ty: p.module.ty(operand).clone() })
        })?;
        if !params.is_empty() {
            self.signature(draft)?;
        }
        self.keyword_dictionary(&mut draft.attributes)?;
        for keyword in ["cond", "do"] {
            self.expect_word(keyword)?;
            draft.regions.push(self.region(Some(params.clone()))?);
        }
        Ok(())
    }

    /// `(%x) inits(%zero) dimension=0 {...}`.
    fn scan(&mut self, draft: &mut Draft) -> Result<()> {
        let inputs = self.list("()", Self::operand)?;
        self.expect_word("inits")?;
        let inits = self.list("()", Self::operand)?;
        let carries = inits.len() as i32;
        draft.operands = [inputs, inits].concat();
        self.expect_key("dimension")?;
        draft.set("dimension", self.integer::<i64>()?);
        self.keyword_dictionary(&mut draft.attributes)?;
        draft.regions.push(self.region(None)?);
        self.signature(draft)?;
        let totals = [
            ("operandSegmentSizes", draft.operands.len()),
            ("resultSegmentSizes", draft.results.len()),
        ];
        for (name, total) in totals {
            draft.set(
                name,
                Attribute::DenseArray(Literal::vector(&[total as i32 - carries, carries])),
            );
        }
        Ok(())
    }
}

fn unknown_op(name: &str) -> Error {
    if name.starts_with("stablehlo.") || !name.contains('.') {
        Error::invalid("there is no such op")
    } else {
        Error::unsupported("this op is not part of StableHLO, so only its generic form can be read")
    }
}

/// The full type that a bare list of types stands for.
fn expand_signature(draft: &Draft, types: Vec<Type>) -> Result<FunctionType> {
    let has_result = !draft.name.starts_with("check.")
        && !matches!(draft.name, "interpreter.print" | "sdy.sharding_group");
    let (inputs, results) = match (draft.name, &types[..]) {
        ("stablehlo.optimization_barrier" | "stablehlo.while", _) => (types.clone(), types),
        ("stablehlo.select", [predicate, ty]) => {
            (vec![predicate.clone(), ty.clone(), ty.clone()], vec![ty.clone()])
        }
        ("stablehlo.tuple", [Type::Tuple(elements)]) => (elements.to_vec(), types),
        ("stablehlo.complex", [ty]) => (vec![part_type(ty)?; 2], types),
        (_, [ty]) => {
            (vec![ty.clone(); draft.operands.len()], if has_result { types } else { Vec::new() })
        }
        _ if !has_result => (types, Vec::new()),
        _ => return Err(Error::invalid("expected one type, or `(operands) -> results`")),
    };
    Ok(FunctionType { inputs, results })
}

/// The type of the real part of a complex tensor.
fn part_type(ty: &Type) -> Result<Type> {
    let mut shaped =
        ty.to_shaped().ok_or_else(|| Error::invalid(format!("{ty} is not a tensor")))?;
    if let Type::Scalar(element) = &mut shaped.element {
        *element = element.real();
    }
    Type::shaped(shaped)
}
