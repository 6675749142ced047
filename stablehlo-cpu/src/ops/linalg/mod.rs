//! Factorisations and solvers on batches of matrices, computed in double precision.

mod cholesky;
#[cfg(feature = "faer")]
mod eigh;
mod matrices;
mod qr;
mod triangular_solve;

pub(crate) use self::cholesky::cholesky;
#[cfg(feature = "faer")]
pub(crate) use self::eigh::eigh;
pub(crate) use self::qr::{householder_product, qr};
pub(crate) use self::triangular_solve::{Triangle, triangular_solve};
