//! Several elementwise functions as one list of primitives, from which machine code is made.

use smallvec::SmallVec;
use stablehlo_ir::ElementType;

use super::definitions::define;
use super::element::{Consumer, Element, Value};
use super::function::Function;
use super::lanes::{Lane, Word};
use super::primitive::{Kind, Operation, Primitive};
use super::symbols::{Mask, Symbol, Symbols, U32, apply, kind_of, record};

/// A value that a formula computes.
#[derive(Clone, Debug)]
pub struct Term {
    /// What it is.
    pub function: Function,
    /// The type of the last operand.
    pub element: ElementType,
    /// What the function is applied to.
    pub operands: SmallVec<[Operand; 3]>,
}

/// What a [`Term`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The source at this position.
    Source(usize, ElementType),
    /// These bits.
    Constant(u64, ElementType),
    /// The earlier term at this position.
    Term(usize),
}

/// Gives the bits that the [`elementwise`](crate::elementwise) loops of its terms would.
#[derive(Clone, Debug)]
pub struct Formula {
    /// Each after those that it reads. Some may be unused.
    pub operations: Vec<Operation>,
    /// The operation that has the bits of each result, as they are in memory.
    pub results: Vec<usize>,
}

impl Formula {
    /// `results` are positions of terms. `None` if a function is only a loop.
    pub fn new(terms: &[Term], results: &[usize]) -> Option<Self> {
        let (operations, results) = record(|| {
            let mut values = Vec::with_capacity(terms.len());
            for Term { function, element, operands } in terms {
                let operands = operands.iter().map(|&operand| match operand {
                    Operand::Source(n, element) => loaded(Primitive::Input(n), element),
                    Operand::Constant(bits, element) => loaded(Primitive::Constant(bits), element),
                    Operand::Term(n) => Some(values[n]),
                });
                let operands = operands.collect::<Option<SmallVec<[_; 3]>>>()?;
                let is_whole = !function.has_gaps(*element);
                values.push(define(Operands(&operands), *function, *element).filter(|_| is_whole)?);
            }
            let as_stored = |&term: &usize| match kind_of(values[term]) {
                Kind::Mask => {
                    U32::select(Mask::at(values[term]), U32::of(1), U32::of(0)).position()
                }
                _ => values[term],
            };
            Some(results.iter().map(as_stored).collect())
        });
        Some(Self { operations, results: results? })
    }

    /// The bits of the operation at this position, if it is a constant.
    pub fn constant(&self, position: usize) -> Option<u64> {
        let Primitive::Constant(bits) = self.operations[position].primitive else { return None };
        Some(bits)
    }

    /// Which operations the results need.
    pub fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.operations.len()];
        self.results.iter().for_each(|&result| live[result] = true);
        for (position, operation) in self.operations.iter().enumerate().rev() {
            if live[position] {
                operation.operands.iter().for_each(|&operand| live[operand] = true);
            }
        }
        live
    }
}

fn loaded(primitive: Primitive, element: ElementType) -> Option<usize> {
    let kind = match element.byte_width() {
        ..=4 => Kind::Word,
        8 => Kind::Long,
        _ => return None,
    };
    let bits = apply(primitive, kind, &[]);
    Some(match element {
        ElementType::Bool => (U32::at(bits) & U32::of(1)).equals(U32::of(1)).position(),
        _ => bits,
    })
}

/// Applies a definition to these operations.
struct Operands<'a>(&'a [usize]);

impl Consumer for Operands<'_> {
    type Machine = Symbols;
    type Output = usize;

    fn unary<A: Element, R: Element>(
        self,
        function: impl Fn(Value<Self, A>, bool) -> Value<Self, R> + Sync + 'static,
    ) -> Option<usize> {
        R::to_operation(function(A::of_operation(self.0[0])?, crate::has_fma()))
    }

    fn binary<A: Element, R: Element>(
        self,
        function: impl Fn(Value<Self, A>, Value<Self, A>, bool) -> Value<Self, R> + Sync + 'static,
    ) -> Option<usize> {
        let (a, b) = (A::of_operation(self.0[0])?, A::of_operation(self.0[1])?);
        R::to_operation(function(a, b, crate::has_fma()))
    }

    fn ternary<A: Element, R: Element>(
        self,
        function: impl Fn(Value<Self, A>, Value<Self, R>, Value<Self, R>) -> Value<Self, R>
        + Sync
        + 'static,
    ) -> Option<usize> {
        let (b, c) = (R::of_operation(self.0[1])?, R::of_operation(self.0[2])?);
        R::to_operation(function(A::of_operation(self.0[0])?, b, c))
    }
}
