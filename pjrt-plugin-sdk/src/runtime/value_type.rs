//! The type of a buffer.

use std::fmt;

use stablehlo_ir::{ElementType, TensorType};

/// A tensor, or a token. Backends see a token as an empty tensor, as most hosts pass one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ValueType {
    tensor: TensorType,
    is_token: bool,
}

impl ValueType {
    pub(crate) fn token() -> Self {
        Self { tensor: TensorType::new(ElementType::Bool, [0]), is_token: true }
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

    /// Whether a buffer of type `argument` may be passed for a parameter of this type.
    pub(super) fn accepts(&self, argument: &Self) -> bool {
        self.tensor == argument.tensor
    }
}

impl From<TensorType> for ValueType {
    fn from(tensor: TensorType) -> Self {
        Self { tensor, is_token: false }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_token { f.write_str("!stablehlo.token") } else { self.tensor.fmt(f) }
    }
}
