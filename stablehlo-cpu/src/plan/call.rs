//! A custom call whose types are being checked. The verifier knows nothing of them.

use stablehlo_ir::op::CustomCall;
use stablehlo_ir::{TensorType, Type};

use super::site::Site;
use crate::error::{Error, Result};

pub(super) struct Call<'a> {
    pub(super) site: &'a Site<'a>,
    pub(super) op: &'a CustomCall,
}

impl Call<'_> {
    pub(super) fn require(&self, holds: bool, rule: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.breaks(rule)) }
    }

    pub(super) fn breaks(&self, rule: &str) -> Error {
        Error::invalid(format!("@{} needs {rule}", self.op.call_target_name))
    }

    pub(super) fn operands<const N: usize>(&self) -> Result<[TensorType; N]> {
        let types = self.site.tensor_types(self.site.operation.operands())?;
        types.try_into().map_err(|_| self.breaks(&format!("{N} operands")))
    }

    pub(super) fn result_types(&self) -> Vec<Type> {
        self.site.module.types(self.site.operation.results())
    }

    pub(super) fn returns<T: Clone + Into<Type>>(&self, expected: &[T]) -> Result<()> {
        let expected: Vec<Type> = expected.iter().cloned().map(Into::into).collect();
        self.require(self.result_types() == expected, &format!("the result types {expected:?}"))
    }

    pub(super) fn number_below(&self, name: &str, limit: usize) -> Result<usize> {
        let number = self
            .op
            .setting(self.site.operation.attributes(), name)
            .and_then(|value| usize::try_from(value.as_i64()?).ok());
        number
            .filter(|&n| n < limit)
            .ok_or_else(|| self.breaks(&format!("a `{name}` below {limit}")))
    }
}
