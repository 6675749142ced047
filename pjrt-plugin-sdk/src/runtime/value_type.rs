//! The type of a buffer.

use std::fmt;
use std::sync::Arc;

use stablehlo_ir::{ElementType, TensorType};

use crate::{Error, Result};

/// A tensor, or a token. Backends see a token as an empty tensor, as most hosts pass one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ValueType {
    tensor: TensorType,
    is_token: bool,
    /// The layout that hosts are told of, slowest dimension first, unless it is row-major. It is a
    /// label: backends keep every array row-major.
    order: Option<Arc<Vec<usize>>>,
}

impl ValueType {
    pub(crate) fn token() -> Self {
        Self { tensor: TensorType::new(ElementType::Bool, [0]), is_token: true, order: None }
    }

    pub(crate) fn is_token(&self) -> bool {
        self.is_token
    }

    pub(crate) fn tensor(&self) -> &TensorType {
        &self.tensor
    }

    /// The dimensions that hosts are told of.
    pub(crate) fn dims(&self) -> &[usize] {
        if self.is_token { &[] } else { self.tensor.dims() }
    }

    /// Whether `order` names each dimension once.
    pub(crate) fn is_order(&self, order: &[usize]) -> bool {
        let rank = self.dims().len();
        order.len() == rank && (0..rank).all(|axis| order.contains(&axis))
    }

    /// The same type with a layout, which is a permutation of its dimensions, slowest first.
    pub(crate) fn in_order(self, order: Vec<usize>) -> Self {
        Self { order: (!order.is_sorted()).then(|| order.into()), ..self }
    }

    pub(crate) fn minor_to_major(&self) -> Vec<usize> {
        let row_major = || (0..self.dims().len()).rev().collect();
        self.order.as_ref().map_or_else(row_major, |order| order.iter().rev().copied().collect())
    }

    /// The layout, if bytes in that order would differ from the row-major ones.
    pub(crate) fn transposition(&self) -> Option<&[usize]> {
        let (order, dims) = (self.order.as_ref()?, self.tensor.dims());
        let is_same = dims.contains(&0) || order.iter().filter(|&&axis| dims[axis] > 1).is_sorted();
        (!is_same).then_some(order)
    }

    /// Refuses `what`, which would show the bytes as they lie, if the label misdescribes them.
    pub(crate) fn require_row_major(&self, what: &str) -> Result<()> {
        self.transposition().map_or(Ok(()), |order| {
            Err(Error::unimplemented(format_args!(
                "{what} needs a row-major array, but this {self} has its dimensions in the order {order:?}"
            )))
        })
    }

    /// Whether a buffer of type `argument` may be passed for a parameter of this type.
    pub(super) fn accepts(&self, argument: &Self) -> bool {
        self.tensor == argument.tensor
    }
}

impl From<TensorType> for ValueType {
    fn from(tensor: TensorType) -> Self {
        Self { tensor, is_token: false, order: None }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_token { f.write_str("!stablehlo.token") } else { self.tensor.fmt(f) }
    }
}
