//! The extensions that JAX uses when a plugin lists them.

use super::metadata::MIXED;
use crate::checks::fixtures::{double_sample, doubles, sample};
use crate::failure::Failure;
use crate::host;
use crate::outcome::{Outcome, require, same};
use crate::suite::Suite;

/// Fails unless `layout`, as in `{1,0:T(8,128)}`, orders `rank` dimensions.
fn orders(layout: &str, rank: usize) -> Outcome {
    let order = layout.strip_prefix('{').and_then(|rest| rest.split([':', '}']).next());
    let axes = order.map(|order| {
        order.split_terminator(',').map(str::parse).collect::<Result<Vec<usize>, _>>()
    });
    let Some(Ok(mut axes)) = axes else {
        return Err(
            Failure::mismatch("JAX cannot parse the layout", "one like {1,0}", layout).into()
        );
    };
    axes.sort();
    require!(axes.into_iter().eq(0..rank), "{layout} is not a layout of rank {rank}");
    Ok(())
}

fn order_each(layouts: &[String], ranks: &[usize]) -> Outcome {
    same("the number of layouts", layouts.len(), ranks.len())?;
    layouts.iter().zip(ranks).try_for_each(|(layout, &rank)| orders(layout, rank))
}

pub fn register(suite: &mut Suite) {
    suite.jax("buffer_layout", "A new buffer has the client's default layout.").optional().run(
        |cx| {
            let layout = cx.device()?.upload(&sample())?.layout()?;
            orders(&layout, 2)?;
            same("the buffer's layout", layout, cx.client()?.default_layout(&sample().shape)?)
        },
    );
    suite.jax("topology_layout", "A topology's default layout is its client's.").optional().run(
        |cx| {
            let (client, shape) = (cx.client()?, sample().shape);
            same(
                "the layout",
                client.topology()?.default_layout(&shape)?,
                client.default_layout(&shape)?,
            )
        },
    );
    suite
        .jax("output_layouts", "An executable has a layout of the right rank for each output.")
        .optional()
        .run(|cx| order_each(&cx.compile(MIXED)?.executable()?.output_layouts()?, &[2, 0, 1]));
    suite
        .jax(
            "parameter_layouts",
            "An executable has a layout of the right rank for each parameter.",
        )
        .optional()
        .run(|cx| order_each(&cx.compile(MIXED)?.executable()?.parameter_layouts()?, &[2, 0]));
    suite.jax("memory_descriptions", "A description names its memory kinds.").optional().run(
        |cx| {
            let device = cx.device()?;
            let (kinds, default) = device.description()?.memory_kinds()?;
            if kinds.is_empty() {
                return Err(host::Error::Missing("memory descriptions").into());
            }
            for memory in device.memories()? {
                let kind = memory.kind()?;
                require!(kinds.contains(&kind), "{kind} is not among {kinds:?}");
            }
            let own = device.default_memory()?.kind()?;
            default.map_or(Ok(()), |index| same("the default kind", kinds.get(index), Some(&own)))
        },
    );
    suite.jax("profiler", "A profile can be taken of an execution.").optional().run(|cx| {
        let (device, loaded) = (cx.device()?, double_sample(cx)?);
        let mut outcome = Ok(());
        cx.api.profile(|| outcome = doubles(&loaded, device))?;
        outcome
    });
}
