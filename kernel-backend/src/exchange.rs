//! The collectives that only move bytes, through the host.

use pjrt_plugin_sdk::ir::Op;
use pjrt_plugin_sdk::{Bytes, Error, LaunchContext, Result};

/// The result of an [exchange](stablehlo_codegen::schedule::Step::Exchange) on this device.
pub(crate) fn exchange(op: &Op, input: Bytes, context: &LaunchContext) -> Result<Vec<u8>> {
    let (group, own) = (context.group(), context.this_peer().rank);
    // What goes to each target, and the sources whose bytes are joined. With none the result is zero.
    let (messages, sources): (Vec<_>, Vec<_>) = match op {
        Op::ReplicaId => return Ok((context.replica_id() as u32).to_le_bytes().into()),
        Op::PartitionId => return Ok((context.partition_id() as u32).to_le_bytes().into()),
        Op::CollectivePermute(_) => {
            let (source, target) = context.source_and_target(op)?;
            (
                target.map(|peer| (peer.rank, input.clone())).into_iter().collect(),
                source.map(|peer| peer.rank).into_iter().collect(),
            )
        }
        _ => {
            let ranks: Vec<_> = context.replica_group(op)?.iter().map(|peer| peer.rank).collect();
            let to_all = || ranks.iter().map(|&rank| (rank, input.clone())).collect();
            match op {
                Op::CollectiveBroadcast(_) if ranks.first() == Some(&own) => (to_all(), vec![own]),
                Op::CollectiveBroadcast(_) => {
                    (Vec::new(), ranks.first().copied().into_iter().collect())
                }
                _ if ranks.is_empty() => {
                    return Err(Error::invalid_argument(format_args!(
                        "no group of {} has the device of rank {own}",
                        op.name()
                    )));
                }
                Op::AllToAll(_) => {
                    let part = input.len() / ranks.len();
                    (
                        ranks
                            .iter()
                            .enumerate()
                            .map(|(at, &rank)| (rank, input.slice(at * part..(at + 1) * part)))
                            .collect(),
                        ranks,
                    )
                }
                _ => (to_all(), ranks),
            }
        }
    };

    let mut kept = Bytes::new();
    for (rank, message) in messages {
        if rank == own { kept = message } else { group.send(rank, message)? }
    }
    let parts = sources
        .iter()
        .map(|&rank| if rank == own { Ok(kept.clone()) } else { group.receive(rank) });
    let parts: Vec<_> = parts.collect::<Result<_>>()?;
    Ok(if parts.is_empty() { vec![0; input.len()] } else { parts.concat() })
}
