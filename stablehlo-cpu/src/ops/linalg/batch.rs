//! Runs a factorisation on each matrix of a batch.

use num_complex::Complex64;
use stablehlo_ir::{ElementKind, ElementType, TensorType};

use super::matrices::{Field, real};
#[cfg(feature = "faer")]
use super::{eig, svd};
use super::{elimination, qr, similarity};
use crate::error::Result;
use crate::ops::convert::convert;
use crate::tensor::Tensor;

#[derive(Clone, Copy)]
pub(crate) enum Factorisation {
    /// Gives the eigenvalues, the left vectors and the right ones; those not wanted are empty.
    #[cfg(feature = "faer")]
    Eig {
        is_real: bool,
    },
    Hessenberg,
    Lu,
    PivotedQr,
    #[cfg(feature = "faer")]
    Svd,
    Tridiagonal {
        lower: bool,
    },
    TridiagonalSolve,
}

impl Factorisation {
    /// `count` is the size of the batch, and `rows` the height of each matrix. One that cannot be
    /// factored gives NaNs.
    pub(crate) fn run(
        self,
        operands: Vec<Tensor>,
        results: &[TensorType],
        (count, rows): (usize, usize),
    ) -> Result<Vec<Tensor>> {
        let is_complex = results.iter().any(|ty| ty.element().kind() == ElementKind::Complex)
            || operands[0].element().kind() == ElementKind::Complex;
        let wide = if is_complex { ElementType::C128 } else { ElementType::F64 };
        let operands =
            operands.into_iter().map(|x| convert(x, wide)).collect::<Result<Vec<_>>>()?;
        let mut made =
            results.iter().map(|ty| Tensor::zeros(wide, ty.dims())).collect::<Result<Vec<_>>>()?;
        if made.iter().any(|result| !result.is_empty()) {
            let each = if is_complex { Self::each::<Complex64> } else { Self::each::<f64> };
            each(self, &operands, &mut made, count, rows)?;
        }
        made.into_iter().zip(results).map(|(x, ty)| convert(x, ty.element())).collect()
    }

    fn each<T: Field>(
        self,
        operands: &[Tensor],
        results: &mut [Tensor],
        count: usize,
        rows: usize,
    ) -> Result<()> {
        let mut results =
            results.iter_mut().map(Tensor::values_mut::<T>).collect::<Result<Vec<_>>>()?;
        for index in 0..count {
            let part = |length: usize| length / count * index..length / count * (index + 1);
            let inputs: Vec<_> =
                operands.iter().map(|x| &x.values::<T>()[part(x.element_count())]).collect();
            let mut outputs: Vec<_> = results
                .iter_mut()
                .map(|all| (part(all.len()), all))
                .map(|(part, all)| &mut all[part])
                .collect();
            if self.one(&inputs, &mut outputs, rows).is_none() {
                outputs
                    .iter_mut()
                    .for_each(|output| output.fill(real::<T>(f64::NAN) * real(f64::NAN)));
            }
        }
        Ok(())
    }

    fn one<T: Field>(self, inputs: &[&[T]], outputs: &mut [&mut [T]], rows: usize) -> Option<()> {
        match (self, inputs, outputs) {
            #[cfg(feature = "faer")]
            (Self::Eig { is_real }, [a], [values, left, right]) => {
                eig::eig(a, is_real, values, [left, right])?
            }
            (Self::Hessenberg, [a], [packed, scales]) => {
                similarity::hessenberg(a, rows, packed, scales)
            }
            (Self::Lu, [a], [packed, swaps, order]) => elimination::lu(a, packed, swaps, order),
            (Self::PivotedQr, [a, fixed], [packed, order, scales]) => {
                qr::pivoted(a, fixed, packed, order, scales)
            }
            #[cfg(feature = "faer")]
            (Self::Svd, [a], [s]) => svd::svd(a, rows, s, &mut [], &mut [])?,
            #[cfg(feature = "faer")]
            (Self::Svd, [a], [s, u, vt]) => svd::svd(a, rows, s, u, vt)?,
            (Self::Tridiagonal { lower }, [a], [packed, diagonal, beside, scales]) => {
                similarity::tridiagonal(a, lower, [packed, diagonal, beside, scales]);
            }
            (Self::TridiagonalSolve, &[below, diagonal, above, b], [x]) => {
                elimination::tridiagonal_solve([below, diagonal, above], b, x)?;
            }
            _ => unreachable!("the call's types have been checked"),
        }
        Some(())
    }
}
