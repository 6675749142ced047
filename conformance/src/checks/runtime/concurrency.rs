//! Many host threads at once.

use crate::array::{Array, ElementType};
use crate::checks::fixtures::{
    Slow, double_sample, doubling, holds, in_parallel, replica_psum, sample, scaled, sums,
};
use crate::describe::Platform;
use crate::execution::upload_all;
use crate::outcome::{Outcome, refused, same};
use crate::suite::Suite;

const THREADS: usize = 8;

/// Runs `work(thread, round)` for `rounds` rounds on each of several threads.
fn hammer(rounds: usize, work: impl Fn(usize, usize) -> Outcome + Sync) -> Outcome {
    in_parallel(THREADS, |thread| (0..rounds).try_for_each(|round| work(thread, round))).map(drop)
}

pub fn register(suite: &mut Suite) {
    suite.jax("transfers", "Threads that transfer at once each get their own data.").run(|cx| {
        let devices = cx.client()?.devices()?;
        hammer(27, |thread, round| {
            let array = Array::noise(
                ElementType::I32,
                &[1 << (round % 9 * 2)],
                (thread * 100 + round) as u64,
            );
            holds(&devices[thread / 2 % devices.len()].upload(&array)?, &array)
        })
    });
    suite.jax("shared_downloads", "Threads may read the same buffers at once.").run(|cx| {
        let mut arrays: Vec<_> =
            (0..16).map(|seed| Array::noise(ElementType::I32, &[1 << 16], seed)).collect();
        let (slow, mut buffers) = (Slow::new(cx)?, upload_all(cx.device()?, &arrays)?);
        arrays.insert(0, slow.result(1));
        buffers.insert(0, slow.start()?.0);
        hammer(2 * arrays.len(), |thread, round| {
            let index = (thread / 2 + round) % arrays.len();
            holds(&buffers[index], &arrays[index])
        })
    });
    suite.jax("executions", "Threads may run one executable at once.").run(|cx| {
        let (device, loaded) = (cx.device()?, double_sample(cx)?);
        hammer(100, |thread, round| {
            let array = scaled(&sample(), (thread * 100 + round) as f32);
            holds(&loaded.run(&[&device.upload(&array)?])?, &scaled(&array, 2.0))
        })
    });
    suite.jax("compilations", "Threads may compile different programs at once.").run(|cx| {
        let device = cx.device()?;
        hammer(2, |thread, round| {
            let array = Array::ramp(&[thread as i64 + 1, round as i64 + 1], 1.0);
            holds(
                &cx.compile(&doubling(&array.shape))?.run(&[&device.upload(&array)?])?,
                &scaled(&array, 2.0),
            )
        })
    });
    suite.advice("collectives", "Threads may launch collectives at once.").run(|cx| {
        let devices = cx.devices(2)?;
        let loaded = cx.compile_on(&replica_psum(2), &devices, 1)?;
        hammer(12, |thread, round| sums(&loaded, &devices, (thread * 100 + round) as i32))
    });
    suite.jax("getters", "Threads may query the client and get errors at once.").run(|cx| {
        let client = cx.client()?;
        let describe = || Platform::of(client).map(|platform| platform.to_string());
        let fail = |thread: usize| {
            refused("finding an absent device", client.lookup_device(1_000_000 + thread as i32))
        };
        let (description, errors) =
            (describe()?, (0..THREADS).map(fail).collect::<Result<Vec<_>, _>>()?);
        hammer(50, |thread, _| {
            same("the description", &describe()?, &description)?;
            same("the error", &fail(thread)?, &errors[thread])
        })
    });
    suite.jax("other_thread", "Objects outlive, and leave, the thread that made them.").run(|cx| {
        let device = cx.device()?;
        let (loaded, input) =
            in_parallel(1, |_| Ok((double_sample(cx)?, device.upload(&sample())?)))?.remove(0);
        let (output, done) = in_parallel(1, |_| Ok(loaded.start(&[&input])?))?.remove(0);
        done.wait()?;
        holds(&output, &scaled(&sample(), 2.0))?;
        Ok(done.destroy().and(input.destroy()).and(output.destroy()).and(loaded.destroy())?)
    });
}
