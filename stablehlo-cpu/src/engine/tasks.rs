//! The work of each node that is a step by itself.

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{MAX_INTERLEAVED, Threads, Transfer, interleave, interleaved_starts};

use super::context::{Fill, Task};
use super::control::{self, LoopRunner};
use super::fusion::{BatchedPut, Fusion};
use super::graph::{Action, Graph, Kind};
use super::node_id::Id;
use super::routine::Work;

fn fill(work: impl Fn(&mut [u8], &[&[u8]], Threads) + Send + Sync + 'static) -> Fill {
    Arc::new(move |out, inputs, threads| {
        work(out, inputs, threads);
        Ok(())
    })
}

/// The work of a node, and roughly the nanoseconds that it takes.
pub(super) fn work(graph: &Graph, id: Id) -> (Work, usize) {
    let node = &graph[id];
    let (bytes, width) = (node.bytes(), node.width());
    let input = |position: usize| &graph[node.inputs[position]];
    let (fill, nanoseconds) = match &node.kind {
        Kind::View(layout) => (assemble(width, [Transfer::packing(layout)].into()), bytes / 8),
        Kind::Assemble(transfers) => (assemble(width, transfers.clone()), bytes / 8),
        &Kind::Fold(fold) => {
            (fill(move |out, x, threads| fold.columns(out, x[0], threads)), input(0).bytes() / 8)
        }
        Kind::Contract(contraction) => {
            let product = contraction.clone();
            (fill(move |out, x, threads| product.run(x[0], x[1], out, threads)), contraction.cost())
        }
        Kind::Take(windows) => {
            let windows = windows.clone();
            (fill(move |out, x, threads| windows.take(x[0], x[1], out, threads)), bytes / 4)
        }
        Kind::Kernel(fill, cost) => (fill.clone(), *cost),
        Kind::Put(windows, combiner) => {
            let (windows, combiner) = (windows.clone(), *combiner);
            let put = fill(move |target, x, threads| {
                windows.put(target, x[0], x[1], combiner.as_ref(), threads)
            });
            return (Work::Update(put), put_nanoseconds(graph, id));
        }
        Kind::Constant(storage) => return (Work::Constant(storage.clone()), 0),
        Kind::Action(Action::Evaluated(task, cost), _) => {
            return (Work::Action(task.clone()), *cost);
        }
        Kind::Action(Action::Loop(repeated), _) => {
            let runner = LoopRunner::new(repeated.clone());
            let task: Task = Arc::new(move |values, context| runner.run(values, context));
            return (Work::Action(task), usize::MAX);
        }
        Kind::Action(Action::Branch(bodies), _) => {
            let cost = bodies.iter().map(|body| body.routine.nanoseconds).max().unwrap_or(0);
            let bodies = bodies.clone();
            let task: Task =
                Arc::new(move |values, context| control::branch(&bodies, values, context));
            return (Work::Action(task), cost);
        }
        Kind::Parameter | Kind::Result | Kind::Counting | Kind::Map(_) => {
            unreachable!("these are given, or fused")
        }
    };
    (Work::Fill(fill, bytes), nanoseconds)
}

fn put_nanoseconds(graph: &Graph, id: Id) -> usize {
    graph[id].bytes() / 16 + graph[graph[id].inputs[2]].bytes() / 4
}

/// A `Put` of what `updates` computes. It takes the target, the offsets and that fusion's inputs.
pub(super) fn put_in_batches(graph: &Graph, id: Id, updates: Fusion) -> (Work, usize) {
    let Kind::Put(windows, combiner) = &graph[id].kind else { unreachable!("it has updates") };
    let nanoseconds = updates.nanoseconds.saturating_add(put_nanoseconds(graph, id));
    let put = BatchedPut { updates, windows: windows.clone(), combiner: *combiner };
    (Work::BatchedPut(Arc::new(put)), nanoseconds)
}

fn assemble(width: usize, transfers: Arc<[Transfer]>) -> Fill {
    if let Some(starts) = interleaved_starts(&transfers) {
        return fill(move |out, inputs, threads| {
            let sources = starts.iter().zip(inputs).map(|(start, input)| &input[start * width..]);
            interleave(width, &sources.collect::<SmallVec<[_; MAX_INTERLEAVED]>>(), out, threads);
        });
    }
    fill(move |out, inputs, threads| Transfer::run_all(&transfers, width, inputs, out, threads))
}
