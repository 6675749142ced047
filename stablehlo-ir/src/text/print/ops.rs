//! Operations: in the usual form where that says everything, and otherwise in the generic one.

use std::fmt;

use super::attributes::{fields, untyped};
use super::{Printer, optional};
use crate::attribute::{Attribute, Attributes};
use crate::display::{joined, quoted, symbol};
use crate::module::{Operation, RegionId};
use crate::op::{self, BinaryOp, ComparisonType, Op, UnaryOp};
use crate::text::syntax::{Clause, Spelling, clauses};
use crate::types::{FunctionType, Type};

impl Printer<'_, '_> {
    pub(super) fn operation(&mut self, operation: &Operation) -> fmt::Result {
        self.declare_results(&operation.results)?;
        let mut attributes = operation.op.to_attributes();
        let ty = FunctionType {
            inputs: self.module.types(&operation.operands),
            results: self.module.types(&operation.results),
        };
        if operation.op == Op::While && self.is_plain_while(operation, &ty) {
            self.while_op(operation)?;
        } else if let Some(head) = self.usual_head(operation, &ty, &mut attributes) {
            attributes.extend(operation.attributes.clone());
            write!(self, "{head}{}", optional(" ", &attributes))?;
            match &operation.op {
                Op::Constant(constant) => write!(self, " {}", constant.value)?,
                op => write!(self, " : {}", signature(op, &ty))?,
            }
        } else {
            attributes.extend(operation.attributes.clone());
            self.generic_head(operation)?;
            write!(self, "{} : {ty}", optional(" ", &attributes))?;
        }
        self.location(&operation.location)
    }

    fn generic_head(&mut self, operation: &Operation) -> fmt::Result {
        let (name, operands) = (operation.op.name(), self.values(&operation.operands));
        write!(self, "{}({operands})", quoted(name))?;
        for (position, &region) in operation.regions.iter().enumerate() {
            write!(self, "{}{{", if position == 0 { " (" } else { ", " })?;
            let params = self.declare_params(region);
            if !params.is_empty() {
                self.new_line()?;
                write!(self, "^bb0({}):", params.join(", "))?;
            }
            self.body(
                region,
                if name.starts_with("sdy.") { "sdy.return" } else { "stablehlo.return" },
            )?;
        }
        write!(self, "{}", if operation.regions.is_empty() { "" } else { ")" })
    }

    /// The usual form up to the attribute dictionary. What it states is taken from `attributes`.
    fn usual_head(
        &self,
        operation: &Operation,
        ty: &FunctionType,
        attributes: &mut Attributes,
    ) -> Option<String> {
        let (op, info) = (&operation.op, operation.op.info()?);
        if !info.operands.admits(ty.inputs.len()) || !info.results.admits(ty.results.len()) {
            return None;
        }
        let (name, operands) = (info.name, self.values(&operation.operands));
        let (head, stated): (String, &[&str]) = match op {
            Op::Reduce(reduce) => (self.applied_reduce(operation, reduce)?, &["dimensions"]),
            _ if !operation.regions.is_empty() => return None,
            Op::Constant(constant) => {
                let is_plain = ty.results == [constant.value.written_type()];
                (is_plain.then(|| name.to_owned())?, &["value"])
            }
            Op::Call(call) => (format!("{name} {}({operands})", symbol(&call.callee)), &["callee"]),
            Op::CustomCall(call) => (
                format!("{name} {}({operands})", symbol(&call.call_target_name)),
                &["call_target_name"],
            ),
            Op::Composite(composite) => {
                (format!("{name} {} {operands}", quoted(&composite.name)), &["name"])
            }
            Op::Compare(op::Compare { comparison_direction, compare_type }) => {
                let order = if *compare_type == ComparisonType::NoType {
                    String::new()
                } else {
                    format!(", {compare_type}")
                };
                (
                    format!("{name} {comparison_direction}, {operands}{order}"),
                    &["comparison_direction", "compare_type"],
                )
            }
            Op::GetTupleElement(element) => {
                (format!("{name} {operands}[{}]", element.index), &["index"])
            }
            Op::Slice(slice) => (
                format!("{name} {operands} [{}]", ranges(slice)?),
                &["start_indices", "limit_indices", "strides"],
            ),
            Op::Tuple if ty.results != [Type::tuple(ty.inputs.clone())] => return None,
            Op::Unary(_) | Op::Binary(_) => (format!("{name} {operands}"), &[]),
            _ => {
                let written =
                    clauses(name)?.iter().filter_map(|clause| take_clause(clause, attributes));
                let items: Vec<_> = Some(operands)
                    .filter(|text| !text.is_empty())
                    .into_iter()
                    .chain(written)
                    .collect();
                (
                    format!("{name} {}", items.join(", ")).trim_end().to_owned(),
                    &["dot_dimension_numbers"],
                )
            }
        };
        attributes.retain(|name, _| !stated.contains(&name.as_str()));
        Some(head)
    }

    /// `reduce(%x init: %zero) applies op`, if the body is only that op.
    fn applied_reduce(&self, operation: &Operation, reduce: &op::Reduce) -> Option<String> {
        use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        let (&[input, init], &[body]) = (&operation.operands[..], &operation.regions[..]) else {
            return None;
        };
        let body = &self.module[body];
        let &[inner] = &body.ops[..] else { return None };
        let inner = &self.module[inner];
        let scalar = Type::from(self.module.ty(input).as_tensor()?.with_dims([]).ok()?);
        let is_plain =
            matches!(inner.op, Op::Binary(Add | And | Maximum | Minimum | Multiply | Or | Xor))
                && (body.params.len(), body.results.len()) == (2, 1)
                && (&inner.operands, &inner.results) == (&body.params, &body.results)
                && inner.attributes.is_empty()
                && inner.regions.is_empty()
                && body
                    .params
                    .iter()
                    .chain([&init, &body.results[0]])
                    .all(|&value| *self.module.ty(value) == scalar);
        is_plain.then(|| {
            let (input, init, applied) =
                (self.values(&[input]), self.values(&[init]), inner.op.name());
            format!(
                "stablehlo.reduce({input} init: {init}) applies {applied} across dimensions = {:?}",
                reduce.dimensions
            )
        })
    }

    fn is_plain_while(&self, operation: &Operation, ty: &FunctionType) -> bool {
        let takes_operands =
            |&region: &RegionId| self.module.types(&self.module[region].params) == ty.inputs;
        ty.inputs == ty.results
            && operation.regions.len() == 2
            && operation.regions.iter().all(takes_operands)
    }

    fn while_op(&mut self, operation: &Operation) -> fmt::Result {
        let (module, cond, body) = (self.module, operation.regions[0], operation.regions[1]);
        self.declare_params(cond);
        let mut carried = Vec::new();
        for (position, &operand) in operation.operands.iter().enumerate() {
            let name = self.values(&[module[cond].params[position]]);
            carried.push(format!("{name} = {}", self.values(&[operand])));
            self.names[module[body].params[position].index()] = name;
        }
        let (colon, types) =
            (if carried.is_empty() { "" } else { " : " }, self.types(&operation.operands));
        let attributes = optional(" attributes ", &operation.attributes);
        write!(self, "stablehlo.while({}){colon}{types}{attributes}", carried.join(", "))?;
        self.new_line()?;
        write!(self, "cond {{")?;
        self.body(cond, "stablehlo.return")?;
        write!(self, " do {{")?;
        self.body(body, "stablehlo.return")
    }
}

/// The types after the colon, abbreviated where MLIR allows or demands it.
fn signature(op: &Op, ty: &FunctionType) -> String {
    use Op::*;
    let is_uniform = ty.inputs.iter().all(|input| Some(input) == ty.results.first());
    match op {
        CreateToken | Iota(_) | PartitionId | ReplicaId | Tuple => ty.results[0].to_string(),
        Unary(UnaryOp::IsFinite) | Binary(BinaryOp::Complex) => ty.to_string(),
        Unary(_) | Binary(_) | AfterAll | Cholesky(_) | Clamp | Fma | ReducePrecision(_)
        | Reverse(_)
            if is_uniform =>
        {
            ty.results[0].to_string()
        }
        _ => ty.to_string(),
    }
}

fn ranges(slice: &op::Slice) -> Option<String> {
    let op::Slice { start_indices: starts, limit_indices: limits, strides } = slice;
    let ranges =
        starts.iter().zip(limits).zip(strides).map(|((start, limit), stride)| match stride {
            1 => format!("{start}:{limit}"),
            _ => format!("{start}:{limit}:{stride}"),
        });
    (starts.len() == limits.len() && starts.len() == strides.len())
        .then(|| joined(ranges, ", ").to_string())
}

/// `keyword = value`, unless the attribute has its default.
fn take_clause(clause: &Clause, attributes: &mut Attributes) -> Option<String> {
    let case = |attribute: &Attribute| match attribute {
        Attribute::Enum(case) => case.name().to_owned(),
        other => other.to_string(),
    };
    let mut take = |name| attributes.remove(name);
    let value = match clause.spelling {
        Spelling::Plain => untyped(&take(clause.attribute)?),
        Spelling::Case(_) => case(&take(clause.attribute)?),
        Spelling::Precisions => {
            format!("[{}]", joined(take(clause.attribute)?.as_array()?.iter().map(case), ", "))
        }
        Spelling::Algorithm => format!("<{}>", fields(take(clause.attribute)?.as_dictionary()?)),
        Spelling::FloatFormat => {
            format!("e{}m{}", untyped(&take("exponent_bits")?), untyped(&take("mantissa_bits")?))
        }
        Spelling::DimensionPair => {
            let numbers = attributes.get("dot_dimension_numbers")?.as_dictionary()?;
            let sides =
                ["lhs", "rhs"].map(|side| numbers.get(&format!("{side}_{}", clause.attribute)));
            if sides == [None, None] && clause.keyword == "batching_dims" {
                return None;
            }
            sides.map(|dims| dims.map_or("[]".to_owned(), untyped)).join(" x ")
        }
    };
    Some(format!("{} = {value}", clause.keyword))
}
