//! Types.

use std::sync::Arc;

use super::state::Parser;
use crate::attribute::Attribute;
use crate::element_type::{ElementKind, ElementType};
use crate::error::Result;
use crate::types::{FunctionType, QuantizedType, ShapedType, Type};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        self.nested(|p| match p.peek() {
            Some(b'(') => Ok(Type::Function(Arc::new(p.function_type()?))),
            Some(b'!') => p.dialect_type(),
            _ => p.builtin_type(),
        })
    }

    pub(super) fn function_type(&mut self) -> Result<FunctionType> {
        let inputs = self.list("()", Self::ty)?;
        self.expect("->")?;
        Ok(FunctionType { inputs, results: self.result_types()? })
    }

    /// One type, or any number in parentheses.
    pub(super) fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") { self.list("()", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    fn builtin_type(&mut self) -> Result<Type> {
        let start = self.position;
        Ok(match self.word("a type")? {
            "tensor" => Type::shaped(self.within("<>", Self::shaped_type)?)
                .map_err(|error| error.at(&self.location_at(start)))?,
            "memref" => Type::Buffer(Arc::new(self.within("<>", Self::shaped_type)?)),
            "tuple" => Type::tuple(self.list("<>", Self::ty)?),
            "complex" => match self.within("<>", Self::ty)? {
                Type::Scalar(ElementType::F32) => Type::Scalar(ElementType::C64),
                Type::Scalar(ElementType::F64) => Type::Scalar(ElementType::C128),
                _ => return Err(self.error_at(start, "a complex type must be of f32 or f64")),
            },
            "index" => Type::Index,
            "tf32" => Type::Tf32,
            "none" => Type::None,
            name => Type::Scalar(element_type(name).ok_or_else(|| {
                self.error_at(start, format!("expected a type of StableHLO, found `{name}`"))
            })?),
        })
    }

    fn shaped_type(&mut self) -> Result<ShapedType> {
        let dims = if self.eat("*") {
            self.expect("x")?;
            None
        } else {
            let mut dims = Vec::new();
            while matches!(self.peek(), Some(b'?' | b'0'..=b'9')) {
                dims.push(self.dimension_size()?);
                self.expect("x")?;
            }
            Some(dims)
        };
        let element = self.ty()?;
        let bounds = if self.eat(",") { self.bounds()? } else { Vec::new() };
        Ok(ShapedType { dims, element, bounds })
    }

    fn dimension_size(&mut self) -> Result<Option<usize>> {
        if self.eat("?") { Ok(None) } else { self.integer().map(Some) }
    }

    fn bounds(&mut self) -> Result<Vec<Option<usize>>> {
        if self.eat("#stablehlo.bounds") {
            self.list("<>", Self::dimension_size)
        } else if self.eat("#stablehlo.type_extensions") {
            self.within("<>", |p| {
                p.expect_key("bounds")?;
                p.list("[]", Self::dimension_size)
            })
        } else {
            Err(self.unsupported("encodings of a tensor other than its bounds are not supported"))
        }
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let start = self.position;
        Ok(match self.name("!", "a type")? {
            "!stablehlo.token" | "!mhlo.token" => Type::Token,
            "!stablehlo.future" => Type::Future(self.list("<>", Self::ty)?.into()),
            "!quant.uniform" => Type::Quantized(Arc::new(self.within("<>", Self::quantized_type)?)),
            name => match self.alias(name, start)? {
                Some(Attribute::Type(ty)) => ty,
                _ => Type::Opaque(self.opaque_text(start)?),
            },
        })
    }

    /// `i8<-127:127>:f32:1, {0.5:3, 0.25}`, where the range and the dimension are optional.
    fn quantized_type(&mut self) -> Result<QuantizedType> {
        let storage = self.quantized_element()?;
        let storage_range = if self.at("<") {
            self.within("<>", |p| {
                let min = p.integer()?;
                p.expect(":")?;
                Ok((min, p.integer()?))
            })?
        } else {
            let max = i64::MAX >> 64usize.saturating_sub(storage.bit_width());
            if storage.kind() == ElementKind::Signed { (!max, max) } else { (0, max << 1 | 1) }
        };
        self.expect(":")?;
        let expressed = self.quantized_element()?;
        let dimension = self.eat(":").then(|| self.integer()).transpose()?;
        self.expect(",")?;
        let pair = |p: &mut Self| {
            let scale = p.float()?;
            Ok((scale, if p.eat(":") { p.integer()? } else { 0 }))
        };
        let parameters =
            if dimension.is_some() { self.list("{}", pair)? } else { vec![pair(self)?] };
        Ok(QuantizedType { storage, storage_range, expressed, dimension, parameters })
    }

    /// An element type, where `u8` stands for `ui8`.
    fn quantized_element(&mut self) -> Result<ElementType> {
        let name = self.peek_word();
        let element = element_type(name).or_else(|| element_type(&name.replacen('u', "ui", 1)));
        let element = element.ok_or_else(|| self.expected("an element type"))?;
        self.advance(name.len());
        Ok(element)
    }
}

/// The specification writes `si32` for MLIR's `i32`.
fn element_type(name: &str) -> Option<ElementType> {
    ElementType::from_name(if name.starts_with("si") { &name[1..] } else { name })
}
