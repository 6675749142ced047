//! Makes any test backend partial, for the tests of host fallback.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use pjrt_host_fallback::{Candidate, PartialClient};
use pjrt_plugin_sdk::{Client, ElementType, TensorType, Topology};

use crate::Observed;

static SEED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("TEST_SPLIT_SEED").ok());

/// It has no `f64`, and refuses an op with the attribute `test.on_host`. With `TEST_SPLIT_SEED`
/// set, it also refuses a third of all others.
impl<C: Client> PartialClient for Observed<C> {
    fn takes(&self, op: &Candidate) -> bool {
        takes(op)
    }

    fn holds(&self, ty: &TensorType) -> bool {
        ty.element().real() != ElementType::F64
    }

    fn flushes_subnormals(&self) -> bool {
        true
    }

    fn takes_ahead(op: &Candidate, _: &Topology) -> bool {
        takes(op)
    }
}

fn takes(op: &Candidate) -> bool {
    let is_unlucky = |seed: &String| {
        let mut hasher = DefaultHasher::new();
        (seed, op.op().name(), op.operation().operands()).hash(&mut hasher);
        hasher.finish().is_multiple_of(3)
    };
    !op.operation().attributes().contains_key("test.on_host")
        && !SEED.as_ref().is_some_and(is_unlucky)
}
