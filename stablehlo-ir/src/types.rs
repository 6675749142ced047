//! The types of values and attributes. Each displays as it is written in StableHLO text.

use std::fmt;
use std::sync::Arc;

use crate::display::joined;
use crate::element_type::ElementType;
use crate::error::{Error, Result};
use crate::limits::check_rank;

/// A tensor with a static shape. Cloning is cheap.
///
/// The product of its non-zero dimensions, in bytes, fits in an `isize`, so sizes and strides
/// computed from it cannot overflow.
///
/// ```
/// use stablehlo_ir::{ElementType, TensorType};
///
/// let matrix = TensorType::new(ElementType::F32, [2, 3]);
/// assert_eq!(matrix.to_string(), "tensor<2x3xf32>");
/// assert_eq!(matrix.byte_size(), 24);
/// assert!(TensorType::try_new(ElementType::F32, [usize::MAX, 2]).is_err());
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TensorType {
    element: ElementType,
    dims: Arc<[usize]>,
}

impl TensorType {
    /// A tensor type whose size is known to be reasonable.
    ///
    /// # Panics
    /// If the size overflows. Use [`try_new`](Self::try_new) for dimensions from outside.
    pub fn new(element: ElementType, dims: impl AsRef<[usize]>) -> Self {
        Self::try_new(element, dims).unwrap_or_else(|error| panic!("{error}"))
    }

    /// A tensor type, or an error if its size overflows.
    pub fn try_new(element: ElementType, dims: impl AsRef<[usize]>) -> Result<Self> {
        let ty = Self { element, dims: dims.as_ref().into() };
        let bytes = ty
            .dims
            .iter()
            .try_fold(element.byte_width(), |size, &dim| size.checked_mul(dim.max(1)));
        match bytes.map(isize::try_from) {
            Some(Ok(_)) => Ok(ty),
            _ => Err(Error::invalid(format!("{ty} is too large to address"))),
        }
    }

    /// A tensor of rank 0.
    pub fn scalar(element: ElementType) -> Self {
        Self::new(element, [])
    }

    /// The type of each element.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The size of each dimension, outermost first.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.dims.len()
    }

    /// The number of elements.
    pub fn element_count(&self) -> usize {
        self.dims.iter().product()
    }

    /// The bytes that the elements take in memory, at [`ElementType::byte_width`] each.
    pub fn byte_size(&self) -> usize {
        self.element_count() * self.element.byte_width()
    }

    /// The same shape with another element type, or an error if the size overflows.
    pub fn with_element(&self, element: ElementType) -> Result<Self> {
        Self::try_new(element, &self.dims)
    }

    /// The same element type in another shape, or an error if the size overflows.
    pub fn with_dims(&self, dims: impl AsRef<[usize]>) -> Result<Self> {
        Self::try_new(self.element, dims)
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        self.dims.iter().try_for_each(|dim| write!(f, "{dim}x"))?;
        write!(f, "{}>", self.element)
    }
}

impl fmt::Debug for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Any type. Cloning is cheap.
///
/// Programs compute on the first three. The others are read and written faithfully, so that a
/// backend can refuse them by name; [`Type::tensor`] does so.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// A tensor with a static shape and an ordinary element type.
    Tensor(TensorType),
    /// `!stablehlo.token`, which orders side effects.
    Token,
    /// `tuple<...>`.
    Tuple(Arc<[Type]>),
    /// Any other tensor: dynamic, unranked, quantized or of `index`. Made by [`Type::shaped`].
    OtherTensor(Arc<ShapedType>),
    /// `memref<...>`, a buffer that custom calls pass among themselves.
    Buffer(Arc<ShapedType>),
    /// `!stablehlo.future<...>`, the result of `async_start`.
    Future(Arc<[Type]>),
    /// A bare element type, as in attributes and in a [`ShapedType`].
    Scalar(ElementType),
    /// A quantized element type.
    Quantized(Arc<QuantizedType>),
    /// `index`.
    Index,
    /// `tf32`, which only dot algorithms name.
    Tf32,
    /// `none`.
    None,
    /// `(inputs) -> (results)`.
    Function(Arc<FunctionType>),
    /// A type of another dialect, by its text.
    Opaque(Arc<str>),
}

/// The shape and element type of a tensor or buffer in full generality.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapedType {
    /// The dimensions, `None` for a dynamic one; `None` altogether if the rank is unknown.
    pub dims: Option<Vec<Option<usize>>>,
    /// The type of each element.
    pub element: Type,
    /// An upper bound for each dimension that has one, or empty.
    pub bounds: Vec<Option<usize>>,
}

impl ShapedType {
    /// A type with no bounds.
    pub fn new(dims: Option<Vec<Option<usize>>>, element: Type) -> Self {
        Self { dims, element, bounds: Vec::new() }
    }

    /// The dimensions, if all are known.
    pub fn static_dims(&self) -> Option<Vec<usize>> {
        self.dims.as_ref()?.iter().copied().collect()
    }
}

/// `!quant.uniform<...>`: integers that stand for `(stored - zero_point) * scale`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuantizedType {
    /// The integer type in memory, with its sign.
    pub storage: ElementType,
    /// The smallest and largest stored value.
    pub storage_range: (i64, i64),
    /// The floating-point type that is approximated.
    pub expressed: ElementType,
    /// The dimension along which the parameters vary, if they do.
    pub dimension: Option<usize>,
    /// Pairs of scale and zero point: one, or one for each index of `dimension`.
    pub parameters: Vec<(f64, i64)>,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionType {
    /// The types of the parameters.
    pub inputs: Vec<Type>,
    /// The types of the results.
    pub results: Vec<Type>,
}

impl Type {
    /// The tensor type of this shape: [`Type::Tensor`] if possible, else [`Type::OtherTensor`].
    pub fn shaped(shaped: ShapedType) -> Result<Self> {
        check_rank(shaped.dims.as_ref().map_or(0, Vec::len))?;
        match (shaped.static_dims(), &shaped.element) {
            (Some(dims), Self::Scalar(element)) => {
                TensorType::try_new(*element, dims).map(Self::Tensor)
            }
            _ => Ok(Self::OtherTensor(Arc::new(shaped))),
        }
    }

    /// The shape and element type of any tensor: the inverse of [`Type::shaped`].
    pub(crate) fn to_shaped(&self) -> Option<ShapedType> {
        match self {
            Self::Tensor(tensor) => Some(ShapedType::new(
                Some(tensor.dims().iter().copied().map(Some).collect()),
                Self::Scalar(tensor.element()),
            )),
            Self::OtherTensor(shaped) => Some(ShapedType::clone(shaped)),
            _ => None,
        }
    }

    /// A tuple of these types.
    pub fn tuple(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    /// The static tensor type, if this is one.
    pub fn as_tensor(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// The static tensor type, or an error that says what this is instead.
    pub fn tensor(&self) -> Result<&TensorType> {
        self.check_supported()?;
        self.as_tensor().ok_or_else(|| Error::invalid(format!("expected a tensor, found {self}")))
    }

    /// Refuses, by name, anything but static tensors, tokens and tuples of those.
    pub fn check_supported(&self) -> Result<()> {
        let feature = match self {
            Self::Tensor(_) | Self::Token => return Ok(()),
            Self::Tuple(elements) => return elements.iter().try_for_each(Self::check_supported),
            Self::OtherTensor(shaped) => match shaped.element {
                Self::Scalar(_) => "dynamic shapes",
                Self::Quantized(_) => "quantized types",
                _ => "tensors of this element type",
            },
            Self::Buffer(_) => "buffer types",
            Self::Future(_) => "futures",
            _ => "values of this type",
        };
        Err(Error::unsupported(format!("{feature} are not supported: {self}")))
    }
}

impl From<TensorType> for Type {
    fn from(tensor: TensorType) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<&TensorType> for Type {
    fn from(tensor: &TensorType) -> Self {
        Self::Tensor(tensor.clone())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(tensor) => write!(f, "{tensor}"),
            Self::Token => f.write_str("!stablehlo.token"),
            Self::Tuple(elements) => write!(f, "tuple<{}>", joined(elements.iter(), ", ")),
            Self::OtherTensor(shaped) => write!(f, "tensor<{shaped}>"),
            Self::Buffer(shaped) => write!(f, "memref<{shaped}>"),
            Self::Future(types) => write!(f, "!stablehlo.future<{}>", joined(types.iter(), ", ")),
            Self::Scalar(element) => write!(f, "{element}"),
            Self::Quantized(quantized) => write!(f, "{quantized}"),
            Self::Index => f.write_str("index"),
            Self::Tf32 => f.write_str("tf32"),
            Self::None => f.write_str("none"),
            Self::Function(function) => write!(f, "{function}"),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ShapedType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |dim: &Option<usize>| dim.map_or("?".to_owned(), |dim| dim.to_string());
        match &self.dims {
            Some(dims) => dims.iter().try_for_each(|dim| write!(f, "{}x", size(dim)))?,
            None => f.write_str("*x")?,
        }
        write!(f, "{}", self.element)?;
        if !self.bounds.is_empty() {
            write!(f, ", #stablehlo.bounds<{}>", joined(self.bounds.iter().map(size), ", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for QuantizedType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (min, max) = self.storage_range;
        let storage = self.storage.name().replace("ui", "u");
        write!(f, "!quant.uniform<{storage}<{min}:{max}>:{}", self.expressed)?;
        // Seventeen digits identify an f64, and MLIR needs the decimal point.
        let pairs = self.parameters.iter().map(|(scale, zero)| format!("{scale:.16e}:{zero}"));
        match self.dimension {
            Some(dimension) => write!(f, ":{dimension}, {{{}}}>", joined(pairs, ",")),
            None => write!(f, ", {}>", joined(pairs, ",")),
        }
    }
}

impl fmt::Display for FunctionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) -> ", joined(&self.inputs, ", "))?;
        match self.results.as_slice() {
            [result] if !matches!(result, Type::Function(_)) => write!(f, "{result}"),
            results => write!(f, "({})", joined(results, ", ")),
        }
    }
}
