//! Factorisations and solvers on batches of matrices, computed in double precision.

mod batch;
mod cholesky;
#[cfg(feature = "faer")]
mod eig;
#[cfg(feature = "faer")]
mod eigh;
mod elimination;
mod matrices;
mod qr;
mod similarity;
#[cfg(feature = "faer")]
mod svd;
mod triangular_solve;

pub(crate) use self::batch::Factorisation;
pub(crate) use self::cholesky::cholesky;
#[cfg(feature = "faer")]
pub(crate) use self::eigh::eigh;
pub(crate) use self::qr::{householder_product, qr};
pub(crate) use self::triangular_solve::{Triangle, triangular_solve};
