//! The type of an array.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::element::ElementType;

/// An element type and dimensions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    #[serde(rename = "type")]
    pub element: ElementType,
    pub dims: Vec<i64>,
}

impl Shape {
    pub fn new(element: ElementType, dims: &[i64]) -> Self {
        Self { element, dims: dims.to_vec() }
    }

    pub fn count(&self) -> usize {
        self.dims.iter().product::<i64>() as usize
    }

    pub fn byte_size(&self) -> usize {
        self.count() * self.element.byte_size()
    }

    /// The byte strides of the row-major layout.
    pub fn strides(&self) -> Vec<i64> {
        let size = self.element.byte_size() as i64;
        (1..=self.dims.len()).map(|axis| size * self.dims[axis..].iter().product::<i64>()).collect()
    }

    /// The coordinates of the element at a row-major position.
    pub fn coordinates(&self, mut position: usize) -> Vec<i64> {
        let mut coordinates = vec![0; self.dims.len()];
        for (coordinate, &dim) in coordinates.iter_mut().zip(&self.dims).rev() {
            *coordinate = position as i64 % dim;
            position /= dim as usize;
        }
        coordinates
    }
}

/// Prints as the MLIR type.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dims: String = self.dims.iter().map(|dim| format!("{dim}x")).collect();
        write!(f, "tensor<{dims}{}>", self.element.mlir_name())
    }
}
