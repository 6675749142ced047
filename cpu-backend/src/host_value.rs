//! Any value of a program, in the host's memory.

use pjrt_plugin_sdk::ir::Type;
use pjrt_plugin_sdk::{ElementType, Result, TensorType};
use stablehlo_cpu::Value;

use crate::HostBuffer;
use crate::error::from_cpu;

/// An array, a token or a tuple. Only arrays and tokens cross the C API, but a part of a program
/// may take or give tuples. Clones share memory until one is written.
#[derive(Clone, Debug)]
pub struct HostValue(pub(crate) Value);

/// The type of the buffer for a value of type `ty`. An empty array stands for a token.
pub fn buffer_type(ty: &Type) -> Result<TensorType> {
    match ty {
        Type::Token => Ok(TensorType::new(ElementType::Bool, [0])),
        _ => Ok(ty.tensor()?.clone()),
    }
}

impl HostValue {
    /// The elements, unless it is a tuple.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Value::Tensor(tensor) => Some(tensor.bytes()),
            Value::Token => Some(&[]),
            _ => None,
        }
    }

    /// The buffer for the value. A tuple has none.
    pub fn into_buffer(self) -> Result<HostBuffer> {
        match self.0 {
            Value::Token => HostBuffer::zeros(&buffer_type(&Type::Token)?),
            other => other.into_tensor().map(HostBuffer).map_err(from_cpu),
        }
    }

    /// The engine's value, as type `ty`.
    pub(crate) fn typed(self, ty: &Type) -> Value {
        if *ty == Type::Token { Value::Token } else { self.0 }
    }
}

impl From<HostBuffer> for HostValue {
    fn from(buffer: HostBuffer) -> Self {
        Self(buffer.0.into())
    }
}
