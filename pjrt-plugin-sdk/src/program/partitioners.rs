//! What hosts have said about partitioning their custom calls. It holds for all clients.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::RwLock;
use stablehlo_ir::{self as ir, CustomCallSite, CustomPartitioner, PerDeviceCall, Sharding};

use crate::Result;

/// A host's callbacks for one target.
pub(crate) trait TargetPartitioner: Send + Sync {
    fn infer(&self, call: &CustomCallSite) -> Result<Option<Vec<Sharding>>>;
    fn partition(&self, call: &CustomCallSite) -> Result<PerDeviceCall>;
}

static BY_TARGET: RwLock<BTreeMap<String, Arc<dyn TargetPartitioner>>> =
    RwLock::new(BTreeMap::new());
static BATCHED: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// Answers with what has been registered.
#[derive(Debug)]
pub(crate) struct Partitioners;

impl Partitioners {
    pub(crate) fn register(target: String, partitioner: Arc<dyn TargetPartitioner>) {
        BY_TARGET.write().insert(target, partitioner);
    }

    pub(crate) fn register_batched(target: String) {
        BATCHED.write().insert(target);
    }

    /// Holds no lock during `question`, since a callback may compile other programs.
    fn ask<T>(
        call: &CustomCallSite,
        question: impl FnOnce(&dyn TargetPartitioner) -> Result<T>,
    ) -> ir::Result<T> {
        let target = &call.op.call_target_name;
        let partitioner = BY_TARGET.read()[target].clone();
        let failure =
            |error| ir::Error::invalid(format!("the partitioner of @{target} failed: {error}"));
        question(&*partitioner).map_err(failure)
    }
}

impl CustomPartitioner for Partitioners {
    fn handles(&self, target: &str) -> bool {
        BY_TARGET.read().contains_key(target)
    }

    fn is_batched(&self, target: &str) -> bool {
        BATCHED.read().contains(target)
    }

    fn infer(&self, call: &CustomCallSite) -> ir::Result<Option<Vec<Sharding>>> {
        Self::ask(call, |partitioner| partitioner.infer(call))
    }

    fn partition(&self, call: &CustomCallSite) -> ir::Result<PerDeviceCall> {
        Self::ask(call, |partitioner| partitioner.partition(call))
    }
}
