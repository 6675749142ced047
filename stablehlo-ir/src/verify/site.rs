//! An operation under scrutiny, and the checks that many rules share.

use super::dims::listed;
use crate::element_type::ElementKind::{Bool, Complex, Float, Signed, Unsigned};
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Result, require};
use crate::module::{Module, Operation, Value};
use crate::types::{TensorType, Type};

/// An operation whose numbers of operands, results and regions are those of the op table.
pub(super) struct Site<'m> {
    pub module: &'m Module,
    pub operation: &'m Operation,
}

impl<'m> Site<'m> {
    pub fn operand(&self, position: usize) -> Result<&'m TensorType> {
        self.module.tensor_type(self.operation.operands[position])
    }

    pub fn result(&self, position: usize) -> Result<&'m TensorType> {
        self.module.tensor_type(self.operation.results[position])
    }

    /// The operands, which must all be tensors.
    pub fn operands(&self) -> Result<Vec<&'m TensorType>> {
        self.tensors(&self.operation.operands)
    }

    pub fn tensors(&self, values: &[Value]) -> Result<Vec<&'m TensorType>> {
        values.iter().map(|&value| self.module.tensor_type(value)).collect()
    }

    pub fn operand_types(&self) -> Vec<Type> {
        self.module.types(&self.operation.operands)
    }

    pub fn result_types(&self) -> Vec<Type> {
        self.module.types(&self.operation.results)
    }

    /// Whether all the types that the op's rule looks at are static and unquantized.
    pub fn is_static(&self) -> bool {
        let Operation { operands, results, regions, .. } = self.operation;
        let bodies = regions.iter().map(|&region| &self.module[region]);
        let inner = bodies.flat_map(|body| body.params.iter().chain(&body.results));
        operands.iter().chain(results).chain(inner).all(|&value| is_static(self.module.ty(value)))
    }

    pub fn expect_results(&self, expected: impl IntoIterator<Item: Into<Type>>) -> Result<()> {
        let expected: Vec<Type> = expected.into_iter().map(Into::into).collect();
        same_types("the results", &self.result_types(), &expected)
    }

    pub fn expect_result(&self, element: ElementType, dims: impl AsRef<[usize]>) -> Result<()> {
        self.expect_results([TensorType::try_new(element, dims)?])
    }

    /// Checks the shape of the result, whose element type is free.
    pub fn expect_shape(&self, dims: impl AsRef<[usize]>) -> Result<()> {
        self.expect_result(self.result(0)?.element(), dims)
    }

    /// Checks the results against those that a [`Builder`](crate::Builder) would give the op.
    pub fn expect_inferred(&self) -> Result<()> {
        let Operation { op, operands, regions, .. } = self.operation;
        self.expect_results(crate::infer::result_types(self.module, op, operands, regions)?)
    }

    pub fn expect_region(&self, position: usize, params: &[Type], results: &[Type]) -> Result<()> {
        let region = &self.module[self.operation.regions[position]];
        let check = |what, values, expected| {
            same_types(
                format_args!("the {what} of region {position}"),
                &self.module.types(values),
                expected,
            )
        };
        check("parameters", &region.params, params)?;
        check("results", &region.results, results)
    }

    /// Checks a region that combines two elements of each input, perhaps in wider types, and
    /// returns those types.
    pub fn combiner(&self, position: usize, inputs: &[&TensorType]) -> Result<Vec<ElementType>> {
        let returned = self.tensors(&self.module[self.operation.regions[position]].results)?;
        let (found, count) = (returned.len(), inputs.len());
        require!(
            found == count,
            "region {position} must return {count} values, but returns {found}"
        );
        let elements: Vec<_> = returned.iter().map(|ty| ty.element()).collect();
        let scalars: Vec<_> = elements.iter().copied().map(scalar).collect();
        self.expect_region(position, &[&scalars[..], &scalars].concat(), &scalars)?;
        for (input, &element) in inputs.iter().zip(&elements) {
            let from = input.element();
            require!(
                (from.kind() == element.kind() || (is_integer(from) && is_integer(element)))
                    && from.bit_width() <= element.bit_width(),
                "region {position} computes in {element}, to which {from} cannot be promoted"
            );
        }
        Ok(elements)
    }
}

fn is_static(ty: &Type) -> bool {
    match ty {
        Type::OtherTensor(_) | Type::Buffer(_) | Type::Opaque(_) => false,
        Type::Tuple(elements) | Type::Future(elements) => elements.iter().all(is_static),
        _ => true,
    }
}

pub(super) fn scalar(element: ElementType) -> Type {
    TensorType::scalar(element).into()
}

pub(super) fn is_integer(element: ElementType) -> bool {
    matches!(element.kind(), ElementKind::Signed | ElementKind::Unsigned)
}

pub(super) fn same_types(
    what: impl std::fmt::Display,
    found: &[Type],
    expected: &[Type],
) -> Result<()> {
    require!(found == expected, "{what} must be {}, but are {}", listed(expected), listed(found));
    Ok(())
}

pub(super) fn expect_type(
    what: &str,
    found: &TensorType,
    element: ElementType,
    dims: &[usize],
) -> Result<()> {
    let expected = TensorType::try_new(element, dims)?;
    require!(*found == expected, "{what} must be {expected}, but is {found}");
    Ok(())
}

/// The one shape of several tensors, of which there is at least one.
pub(super) fn common_shape<'t>(what: &str, tensors: &[&'t TensorType]) -> Result<&'t [usize]> {
    let dims = tensors[0].dims();
    require!(
        tensors.iter().all(|ty| ty.dims() == dims),
        "{what} must have one shape, but are {}",
        listed(tensors)
    );
    Ok(dims)
}

/// Element types that an op accepts, and their description.
#[derive(Clone, Copy)]
pub(super) struct Kinds(&'static [ElementKind], &'static str);

impl Kinds {
    pub const BITS: Self = Self(&[Bool, Signed, Unsigned], "boolean or integer");
    pub const COMPLEX: Self = Self(&[Complex], "complex");
    pub const FLOAT: Self = Self(&[Float], "floating-point");
    pub const INEXACT: Self = Self(&[Float, Complex], "floating-point or complex");
    pub const INTEGER: Self = Self(&[Signed, Unsigned], "integer");
    pub const NUMBER: Self =
        Self(&[Signed, Unsigned, Float, Complex], "integer, floating-point or complex");
    pub const REAL: Self =
        Self(&[Bool, Signed, Unsigned, Float], "boolean, integer or floating-point");
    pub const SIGNED: Self =
        Self(&[Signed, Float, Complex], "signed integer, floating-point or complex");

    pub fn check(self, what: &str, ty: &TensorType) -> Result<()> {
        require!(
            self.0.contains(&ty.element().kind()),
            "{what} must have {} elements, but is {ty}",
            self.1
        );
        Ok(())
    }
}
