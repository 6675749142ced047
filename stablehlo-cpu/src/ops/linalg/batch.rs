//! Runs a factorisation on each matrix of a batch.

use num_complex::Complex64;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::Threads;
use stablehlo_ir::{ElementKind, ElementType, TensorType};

use super::matrices::{Field, LARGE, Number, Triangle, converted, real};
use super::triangular_solve;
use super::{cholesky, elimination, qr, similarity};
#[cfg(feature = "faer")]
use super::{eig, eigh, svd};
use crate::error::Result;
use crate::tensor::Tensor;

type Several<T> = SmallVec<[T; 4]>;
type ForOneMatrix<T> = fn(Factorisation, &[&[T]], &mut [&mut [T]], usize, Threads) -> Option<()>;

#[derive(Clone, Copy)]
pub(crate) enum Factorisation {
    Cholesky {
        lower: bool,
    },
    /// Gives the eigenvalues, the left vectors and the right ones; those not wanted are empty.
    #[cfg(feature = "faer")]
    Eig {
        is_real: bool,
    },
    #[cfg(feature = "faer")]
    Eigh {
        lower: bool,
    },
    Hessenberg,
    HouseholderProduct {
        is_double: bool,
    },
    Lu,
    PivotedQr,
    Qr {
        is_double: bool,
    },
    #[cfg(feature = "faer")]
    Svd,
    TriangularSolve {
        left_side: bool,
        triangle: Triangle,
    },
    Tridiagonal {
        lower: bool,
    },
    TridiagonalSolve,
}

impl Factorisation {
    /// The first operand has a batch of matrices, or else the last does. One that cannot be factored
    /// gives NaNs.
    pub(crate) fn run(
        self,
        operands: Vec<Tensor>,
        results: &[TensorType],
        threads: Threads,
    ) -> Result<Vec<Tensor>> {
        let matrices = &operands[if matches!(self, Self::TridiagonalSolve) { 3 } else { 0 }];
        let (batch, &[rows, columns]) =
            matrices.dims().split_last_chunk().expect("the operand has matrices");
        let count = batch.iter().product();
        let is_complex = results.iter().any(|ty| ty.element().kind() == ElementKind::Complex)
            || operands[0].element().kind() == ElementKind::Complex;
        let wide = match operands[0].element() {
            _ if is_complex => ElementType::C128,
            ElementType::F32 if self.keeps_single_precision(rows, columns) => ElementType::F32,
            _ => ElementType::F64,
        };
        let mut operands = operands
            .into_iter()
            .map(|x| converted(x, wide, threads))
            .collect::<Result<Vec<_>>>()?;
        let mut made: Vec<_> =
            self.overwritten().map(|position| operands.remove(position)).into_iter().collect();
        for ty in &results[made.len()..] {
            made.push(Tensor::zeros(wide, ty.dims())?);
        }
        if made.iter().any(|result| !result.is_empty()) {
            let (made, sizes) = (&mut made[..], [count, rows]);
            match wide {
                ElementType::F32 => {
                    self.each(Self::in_any_precision::<f32>, &operands, made, sizes, threads)
                }
                ElementType::F64 => self.each(Self::one::<f64>, &operands, made, sizes, threads),
                _ => self.each(Self::one::<Complex64>, &operands, made, sizes, threads),
            }?;
        }
        made.into_iter().zip(results).map(|(x, ty)| converted(x, ty.element(), threads)).collect()
    }

    /// Whether `f32` is computed as such, as LAPACK does. Row numbers must be exact in it.
    /// Double precision keeps even the small elements of a Cholesky or QR factor accurate, so those
    /// use it wherever that takes no longer than LAPACK does in single.
    fn keeps_single_precision(self, rows: usize, columns: usize) -> bool {
        let is_accurate_enough = match self {
            #[cfg(feature = "faer")]
            Self::Eigh { .. } | Self::Svd => true,
            Self::Lu | Self::TriangularSolve { .. } => true,
            Self::Cholesky { .. } => rows > 512,
            _ => false,
        };
        is_accurate_enough && rows.min(columns) >= LARGE && rows <= 1 << f32::MANTISSA_DIGITS
    }

    /// The operand that becomes the first result, and is then no input.
    fn overwritten(self) -> Option<usize> {
        match self {
            Self::Cholesky { .. }
            | Self::HouseholderProduct { .. }
            | Self::Lu
            | Self::Qr { .. } => Some(0),
            #[cfg(feature = "faer")]
            Self::Eigh { .. } => Some(0),
            Self::TriangularSolve { .. } => Some(1),
            _ => None,
        }
    }

    /// Threads share the matrices, and those that are left over help within one.
    fn each<T: Number>(
        self,
        one: ForOneMatrix<T>,
        operands: &[Tensor],
        results: &mut [Tensor],
        [count, rows]: [usize; 2],
        threads: Threads,
    ) -> Result<()> {
        let elements: usize = operands.iter().chain(&*results).map(Tensor::element_count).sum();
        let threads = threads.for_work(elements.saturating_mul(2 + rows / 4));
        let (share, within) = (threads.share(count), Threads::new(threads.count() / count));
        let operands: Several<_> =
            operands.iter().map(|x| (x.values::<T>(), x.element_count() / count)).collect();
        let results =
            results.iter_mut().map(|x| Ok((x.element_count() / count, x.values_mut::<T>()?)));
        let mut results = results.collect::<Result<Several<_>>>()?;
        fn cut<'a, T>(
            rest: &mut [(usize, &'a mut [T])],
            matrices: usize,
        ) -> Several<(usize, &'a mut [T])> {
            let part = |(size, all): &mut (usize, &'a mut [T])| {
                (*size, all.split_off_mut(..*size * matrices).unwrap_or_default())
            };
            rest.iter_mut().map(part).collect()
        }
        let ranges = (0..count).step_by(share).map(|first| first..count.min(first + share));
        let parts: Several<_> =
            ranges.map(|range| (range.clone(), cut(&mut results, range.len()))).collect();
        threads.for_each(parts.into_iter(), |(range, mut results)| {
            for index in range {
                let inputs: Several<_> =
                    operands.iter().map(|(all, size)| &all[index * size..][..*size]).collect();
                let mut outputs: Several<_> =
                    results.iter_mut().map(|(size, all)| &mut all[..*size]).collect();
                if one(self, &inputs, &mut outputs, rows, within).is_none() {
                    outputs
                        .iter_mut()
                        .for_each(|output| output.fill(real::<T>(f64::NAN) * real(f64::NAN)));
                }
                drop(outputs);
                cut(&mut results, 1);
            }
        });
        Ok(())
    }

    fn one<T: Field>(
        self,
        inputs: &[&[T]],
        outputs: &mut [&mut [T]],
        rows: usize,
        threads: Threads,
    ) -> Option<()> {
        match (self, inputs, outputs) {
            (Self::HouseholderProduct { is_double }, [scales], [a]) => {
                qr::householder_product(a, rows, scales, is_double, threads)
            }
            (Self::Qr { is_double }, [], [a, scales]) => {
                qr::factor(a, rows, scales, is_double, threads)
            }
            #[cfg(feature = "faer")]
            (Self::Eig { is_real }, [a], [values, left, right]) => {
                eig::eig(a, is_real, values, [left, right])?
            }
            (Self::Hessenberg, [a], [packed, scales]) => {
                similarity::hessenberg(a, rows, packed, scales)
            }
            (Self::PivotedQr, [a, fixed], [packed, order, scales]) => {
                qr::pivoted(a, fixed, packed, order, scales)
            }
            (Self::Tridiagonal { lower }, [a], [packed, diagonal, beside, scales]) => {
                similarity::tridiagonal(a, lower, [packed, diagonal, beside, scales]);
            }
            (Self::TridiagonalSolve, &[below, diagonal, above, b], [x]) => {
                elimination::tridiagonal_solve([below, diagonal, above], b, x)?;
            }
            (_, _, outputs) => self.in_any_precision(inputs, outputs, rows, threads)?,
        }
        Some(())
    }

    fn in_any_precision<T: Number>(
        self,
        inputs: &[&[T]],
        outputs: &mut [&mut [T]],
        rows: usize,
        threads: Threads,
    ) -> Option<()> {
        match (self, inputs, outputs) {
            #[cfg(feature = "faer")]
            (Self::Eigh { lower }, [], [a, values]) => eigh::eigh(a, lower, values)?,
            #[cfg(feature = "faer")]
            (Self::Svd, [a], [s]) => svd::svd(a, rows, s, &mut [], &mut [])?,
            #[cfg(feature = "faer")]
            (Self::Svd, [a], [s, u, vt]) => svd::svd(a, rows, s, u, vt)?,
            (Self::Cholesky { lower }, [], [a]) => cholesky::cholesky(a, rows, lower, threads)?,
            (Self::Lu, [], [a, swaps, order]) => elimination::lu(a, swaps, order, threads),
            (Self::TriangularSolve { left_side, triangle }, [a], [b]) => {
                triangular_solve::solve(a, rows, triangle, left_side, b, threads)
            }
            _ => unreachable!("the call's types have been checked"),
        }
        Some(())
    }
}
