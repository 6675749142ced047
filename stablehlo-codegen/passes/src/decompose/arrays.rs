//! Values with the methods and operators of an array library. Operands are broadcast as in NumPy.

use std::ops::{self, Range};

use rustc_hash::FxHashMap;
use stablehlo_ir::op::{self, ComparisonDirection};
use stablehlo_ir::{
    BinaryOp, ElementKind, ElementType, Literal, NarrowFloat, Op, RegionId, TensorType, Type,
    UnaryOp, Value,
};

use super::writer::Sink;

#[derive(Clone, Copy)]
pub(super) struct Array<'w> {
    pub(super) sink: &'w dyn Sink,
    pub(super) value: Value,
}

const WELL_TYPED: &str = "a rule builds well-typed ops from a verified one";

/// The bytes of the nearest element to a complex number.
pub(super) fn element_bytes(element: ElementType, (real, imaginary): (f64, f64)) -> Vec<u8> {
    let part = |number: f64| match (element.real(), NarrowFloat::of(element)) {
        (_, Some(format)) => u64::from(format.encode(number)),
        (ElementType::F32, _) => (number as f32).to_bits().into(),
        (ElementType::F64, _) => number.to_bits(),
        _ => number as i64 as u64 & u64::MAX >> (64 - element.bit_width()),
    };
    let parts = [real, imaginary]
        .map(|number| part(number).to_le_bytes()[..element.real().byte_width()].to_vec());
    parts.concat()[..element.byte_width()].to_vec()
}

pub(super) fn values(arrays: &[Array]) -> Vec<Value> {
    arrays.iter().map(|array| array.value).collect()
}

impl<'w> dyn Sink + 'w {
    pub(super) fn arrays(&'w self, values: &[Value]) -> Vec<Array<'w>> {
        values.iter().map(|&value| Array { sink: self, value }).collect()
    }

    pub(super) fn constant(&'w self, ty: TensorType, bytes: Vec<u8>) -> Array<'w> {
        Array {
            sink: self,
            value: self
                .with(|builder| builder.constant(Literal::new(ty, bytes).expect(WELL_TYPED))),
        }
    }

    pub(super) fn scalar(&'w self, element: ElementType, number: f64) -> Array<'w> {
        self.constant(TensorType::scalar(element), element_bytes(element, (number, 0.0)))
    }

    pub(super) fn iota(&'w self, element: ElementType, dims: &[usize], axis: usize) -> Array<'w> {
        Array {
            sink: self,
            value: self.with(|builder| builder.iota(TensorType::new(element, dims), axis)),
        }
    }

    pub(super) fn push(
        &'w self,
        op: Op,
        operands: &[Array],
        regions: &[RegionId],
        types: Vec<TensorType>,
    ) -> Vec<Array<'w>> {
        self.arrays(&self.with(|builder| {
            let id =
                builder.push(op, &values(operands), regions, types.into_iter().map(Type::from));
            builder.module()[id].results().to_vec()
        }))
    }

    /// A region whose parameters are scalars of these types.
    pub(super) fn body(
        &'w self,
        elements: &[ElementType],
        body: impl FnOnce(&[Array<'w>]) -> Vec<Array<'w>>,
    ) -> RegionId {
        let types = elements.iter().map(|&element| TensorType::scalar(element).into()).collect();
        self.region(types, |params| values(&body(&self.arrays(params))))
    }

    /// A second region that does what `region` does.
    pub(super) fn copy_of(&'w self, region: RegionId) -> RegionId {
        let types = self.with(|builder| builder.module().types(builder.module()[region].params()));
        self.region(types, |params| {
            self.with(|builder| builder.inline(region, params)).expect(WELL_TYPED)
        })
    }

    /// Applies a region of elementwise ops on scalars to whole arrays.
    pub(super) fn lift(&'w self, region: RegionId, arguments: &[Array<'w>]) -> Vec<Array<'w>> {
        let (region, dims) =
            (self.with(|builder| builder.module()[region].clone()), arguments[0].dims());
        let params = self.arrays(region.params()).into_iter().zip(arguments);
        let mut lifted: FxHashMap<_, _> = params
            .map(|(param, argument)| (param.value, argument.convert(param.element())))
            .collect();
        let whole = |lifted: &FxHashMap<Value, Array<'w>>, value: &Value| {
            lifted
                .get(value)
                .copied()
                .unwrap_or_else(|| Array { sink: self, value: *value }.reshape(&[]).expand(&dims))
        };
        for &id in region.ops() {
            let operation = self.with(|builder| builder.module()[id].clone());
            let result = self.arrays(operation.results())[0];
            let operands: Vec<_> =
                operation.operands().iter().map(|operand| whole(&lifted, operand)).collect();
            let array = match operation.op() {
                Op::Constant(constant) => self
                    .constant(TensorType::scalar(result.element()), constant.value.bytes().to_vec())
                    .expand(&dims),
                Op::Iota(_) => self.scalar(result.element(), 0.0).expand(&dims),
                Op::Reshape | Op::BroadcastInDim(_) | Op::Transpose(_) => operands[0],
                op => self.push(
                    op.clone(),
                    &operands,
                    &[],
                    vec![TensorType::new(result.element(), &dims)],
                )[0],
            };
            lifted.insert(result.value, array);
        }
        region.results().iter().map(|result| whole(&lifted, result)).collect()
    }
}

impl<'w> Array<'w> {
    pub(super) fn ty(self) -> TensorType {
        self.sink
            .with(|builder| builder.module().tensor_type(self.value).expect(WELL_TYPED).clone())
    }

    pub(super) fn dims(self) -> Vec<usize> {
        self.ty().dims().to_vec()
    }

    pub(super) fn element(self) -> ElementType {
        self.ty().element()
    }

    /// A scalar of the same element type.
    pub(super) fn like(self, number: f64) -> Self {
        self.sink.scalar(self.element(), number)
    }

    /// An op on this array and others, whose result type can be inferred.
    pub(super) fn apply(self, op: Op, others: &[Self]) -> Self {
        let operands = values(&[&[self], others].concat());
        Self {
            value: self.sink.with(|builder| builder.op(op, &operands)).expect(WELL_TYPED),
            ..self
        }
    }

    pub(super) fn typed(self, op: Op, element: ElementType, dims: &[usize]) -> Self {
        self.sink.push(op, &[self], &[], vec![TensorType::new(element, dims)])[0]
    }

    pub(super) fn convert(self, element: ElementType) -> Self {
        if element == self.element() {
            self
        } else {
            self.typed(Op::Convert, element, &self.dims())
        }
    }

    /// In `f32`, if it is in a narrower float.
    pub(super) fn widened(self) -> Self {
        if NarrowFloat::of(self.element()).is_some() {
            self.convert(ElementType::F32)
        } else {
            self
        }
    }

    pub(super) fn reshape(self, dims: &[usize]) -> Self {
        if dims == self.dims() { self } else { self.typed(Op::Reshape, self.element(), dims) }
    }

    pub(super) fn broadcast(self, dims: &[usize], axes: &[usize]) -> Self {
        self.typed(
            Op::BroadcastInDim(op::BroadcastInDim::default().broadcast_dimensions(axes.to_vec())),
            self.element(),
            dims,
        )
    }

    /// Broadcast with its last axes on those of `dims`.
    pub(super) fn expand(self, dims: &[usize]) -> Self {
        let axes: Vec<_> = (dims.len() - self.dims().len()..dims.len()).collect();
        if dims == self.dims() { self } else { self.broadcast(dims, &axes) }
    }

    pub(super) fn transpose(self, permutation: &[usize]) -> Self {
        self.apply(Op::Transpose(op::Transpose::default().permutation(permutation.to_vec())), &[])
    }

    pub(super) fn move_axis(self, from: usize, to: usize) -> Self {
        let mut permutation: Vec<_> = (0..self.dims().len()).filter(|&axis| axis != from).collect();
        permutation.insert(to, from);
        self.transpose(&permutation)
    }

    /// The shape with `axis` replaced by `sizes`.
    pub(super) fn dims_with(self, axis: usize, sizes: &[usize]) -> Vec<usize> {
        let dims = self.dims();
        [&dims[..axis], sizes, &dims[axis + 1..]].concat()
    }

    pub(super) fn slice(self, axis: usize, range: Range<usize>) -> Self {
        let (mut start, limit) = (vec![0; self.dims().len()], self.dims_with(axis, &[range.end]));
        start[axis] = range.start;
        Self {
            value: self
                .sink
                .with(|builder| builder.slice(self.value, &start, &limit))
                .expect(WELL_TYPED),
            ..self
        }
    }

    /// `size` elements along `axis`, from a position of type `i32`.
    pub(super) fn slice_from(self, axis: usize, start: Self, size: usize) -> Self {
        let mut starts = vec![start.like(0.0); self.dims().len()];
        starts[axis] = start;
        self.apply(
            Op::DynamicSlice(
                op::DynamicSlice::default().slice_sizes(self.dims_with(axis, &[size])),
            ),
            &starts,
        )
    }

    /// With so many copies of `filler` before and after each axis; a negative count cuts.
    pub(super) fn pad(self, filler: Self, edges: &[(i64, i64)]) -> Self {
        let (low, high) = edges.iter().copied().unzip();
        self.apply(
            Op::Pad(
                op::Pad::default()
                    .edge_padding_low(low)
                    .edge_padding_high(high)
                    .interior_padding(vec![0; edges.len()]),
            ),
            &[filler],
        )
    }

    pub(super) fn pad_axis(self, filler: Self, axis: usize, edge: (i64, i64)) -> Self {
        let mut edges = vec![(0, 0); self.dims().len()];
        edges[axis] = edge;
        self.pad(filler, &edges)
    }

    pub(super) fn concatenate(self, others: &[Self], axis: usize) -> Self {
        self.apply(Op::Concatenate(op::Concatenate::default().dimension(axis)), others)
    }

    pub(super) fn sum(self, axes: &[usize]) -> Self {
        let zero = self.like(0.0).value;
        Self {
            value: self
                .sink
                .with(|builder| builder.reduce(BinaryOp::Add, self.value, zero, axes))
                .expect(WELL_TYPED),
            ..self
        }
    }

    pub(super) fn unary(self, op: UnaryOp) -> Self {
        self.apply(op.into(), &[])
    }

    pub(super) fn binary(self, op: BinaryOp, other: Self) -> Self {
        elementwise(op.into(), &[self, other])
    }

    pub(super) fn compare(self, direction: ComparisonDirection, other: Self) -> Self {
        elementwise(
            Op::Compare(op::Compare::default().comparison_direction(direction)),
            &[self, other],
        )
    }

    pub(super) fn select(self, yes: Self, no: Self) -> Self {
        elementwise(Op::Select, &[self, yes, no])
    }

    pub(super) fn real(self) -> Self {
        if self.element().kind() == ElementKind::Complex { self.unary(UnaryOp::Real) } else { self }
    }

    pub(super) fn conjugate(self) -> Self {
        if self.element().kind() != ElementKind::Complex {
            return self;
        }
        self.real().binary(BinaryOp::Complex, self.unary(UnaryOp::Imag).unary(UnaryOp::Negate))
    }
}

fn elementwise<'w>(op: Op, operands: &[Array<'w>]) -> Array<'w> {
    let shapes: Vec<_> = operands.iter().map(|operand| operand.dims()).collect();
    let mut dims = vec![1; shapes.iter().map(Vec::len).max().unwrap_or(0)];
    for shape in &shapes {
        dims.iter_mut()
            .rev()
            .zip(shape.iter().rev())
            .filter(|(_, size)| **size != 1)
            .for_each(|(to, size)| *to = *size);
    }
    let operands: Vec<_> = operands.iter().map(|operand| operand.expand(&dims)).collect();
    operands[0].apply(op, &operands[1..])
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl ops::$trait for Array<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }

        impl ops::$trait<f64> for Array<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.binary(BinaryOp::$op, self.like(number))
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, BitAnd bitand And, BitOr bitor Or,
    BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRightLogical
);
