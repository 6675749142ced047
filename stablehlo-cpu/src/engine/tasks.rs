//! The task of each node that is a step by itself.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Threads, Transfer};

use super::control::{self, LoopRunner};
use super::graph::{Action, Graph, Kind};
use super::node_id::Id;
use super::routine::Task;
use crate::error::Result;
use crate::storage::Storage;

/// The task that makes one array of `bytes`, all of which `fill` must write.
pub(super) fn producing(
    bytes: usize,
    fill: impl Fn(&[Storage], &mut [u8], Threads) -> Result<()> + Send + Sync + 'static,
) -> Task {
    Arc::new(move |values, context| {
        let mut out = Storage::unspecified(bytes)?;
        fill(values, out.bytes_mut()?, context.threads)?;
        values.clear();
        values.push(out);
        Ok(())
    })
}

fn infallible(
    bytes: usize,
    fill: impl Fn(&[Storage], &mut [u8], Threads) + Send + Sync + 'static,
) -> Task {
    producing(bytes, move |inputs, out, threads| {
        fill(inputs, out, threads);
        Ok(())
    })
}

/// The task of a node, and roughly the nanoseconds that it takes.
pub(super) fn task(graph: &Graph, id: Id) -> (Task, usize) {
    let node = &graph[id];
    let (bytes, width) = (node.bytes(), node.width());
    let input = |position: usize| &graph[node.inputs[position]];
    match &node.kind {
        Kind::Constant(storage) => {
            let storage = storage.clone();
            let task: Task = Arc::new(move |values, _| {
                values.push(storage.clone());
                Ok(())
            });
            (task, 0)
        }
        Kind::View(layout) => {
            (assemble(bytes, width, [Transfer::packing(layout)].into()), bytes / 8)
        }
        Kind::Assemble(transfers) => (assemble(bytes, width, transfers.clone()), bytes / 8),
        &Kind::Fold(fold) => {
            let task =
                infallible(bytes, move |x, out, threads| fold.columns(out, x[0].bytes(), threads));
            (task, input(0).bytes() / 8)
        }
        Kind::Contract(contraction) => {
            let (product, cost) = (contraction.clone(), contraction.cost());
            (
                infallible(bytes, move |x, out, threads| {
                    product.run(x[0].bytes(), x[1].bytes(), out, threads)
                }),
                cost,
            )
        }
        Kind::Take(windows) => {
            let windows = windows.clone();
            let task = infallible(bytes, move |x, out, threads| {
                windows.take(x[0].bytes(), x[1].bytes(), out, threads)
            });
            (task, bytes / 4)
        }
        Kind::Put(windows, combiner) => {
            let (windows, combiner) = (windows.clone(), *combiner);
            let task: Task = Arc::new(move |values, context| {
                let (target, rest) = values.split_at_mut(1);
                let (offsets, updates) = (rest[0].bytes(), rest[1].bytes());
                windows.put(
                    target[0].bytes_mut()?,
                    offsets,
                    updates,
                    combiner.as_ref(),
                    context.threads,
                );
                values.truncate(1);
                Ok(())
            });
            (task, bytes / 16 + input(2).bytes() / 4)
        }
        Kind::Kernel(task, cost) | Kind::Action(Action::Evaluated(task, cost), _) => {
            (task.clone(), *cost)
        }
        Kind::Action(Action::Loop(repeated), _) => {
            let runner = LoopRunner::new(repeated.clone());
            (Arc::new(move |values, context| runner.run(values, context)), usize::MAX)
        }
        Kind::Action(Action::Branch(bodies), _) => {
            let cost = bodies.iter().map(|body| body.routine.nanoseconds).max().unwrap_or(0);
            let bodies = bodies.clone();
            (Arc::new(move |values, context| control::branch(&bodies, values, context)), cost)
        }
        Kind::Parameter | Kind::Result | Kind::Counting | Kind::Map(_) => {
            unreachable!("these are given, or fused")
        }
    }
}

fn assemble(bytes: usize, width: usize, transfers: Arc<[Transfer]>) -> Task {
    infallible(bytes, move |inputs, out, threads| {
        for (transfer, input) in transfers.iter().zip(inputs) {
            transfer.run(width, input.bytes(), out, threads);
        }
    })
}
