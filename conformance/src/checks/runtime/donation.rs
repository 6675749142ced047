//! Arguments that a program may consume.

use crate::array::Array;
use crate::checks::fixtures::{Slow, bytes_match, holds, scaled};
use crate::context::Context;
use crate::host::{Buffer, HostMemory, Launch, Loaded, Semantics, Upload};
use crate::outcome::{Outcome, refused, same};
use crate::suite::Suite;

const ALIASED: &str = "tf.aliasing_output = 0 : i32";

fn ramp() -> Array {
    Array::ramp(&[4096], 1.0)
}

fn two_ramps(cx: &Context) -> Outcome<(Buffer<'static>, Buffer<'static>)> {
    Ok((cx.device()?.upload(&ramp())?, cx.device()?.upload(&ramp())?))
}

/// `x + y`, where `x` carries `attribute`.
fn donating_add(cx: &Context, like: &Array, attribute: &str) -> Outcome<Loaded<'static>> {
    let ty = &like.shape;
    cx.compile(&format!(
        "func.func @main(%x: {ty} {{{attribute}}}, %y: {ty}) -> {ty} {{
  %sum = stablehlo.add %x, %y : {ty}
  return %sum : {ty}
}}"
    ))
}

pub fn register(suite: &mut Suite) {
    for (name, attribute) in [("aliased", ALIASED), ("donor", "jax.buffer_donor = true")] {
        let marker = attribute.split(' ').next().unwrap_or_default();
        let rule = format!("An argument marked {marker} is deleted by the call, and no other is.");
        suite.jax(name, rule).run(move |cx| {
            let ((x, y), loaded) = (two_ramps(cx)?, donating_add(cx, &ramp(), attribute)?);
            let once = loaded.start(&[&x, &y])?.0;
            let twice = loaded.start(&[&once, &y])?.0;
            holds(&twice, &scaled(&ramp(), 3.0))?;
            let deleted = [x.is_deleted()?, once.is_deleted()?, y.is_deleted()?];
            same("PJRT_Buffer_IsDeleted of two donors and another", deleted, [true, true, false])?;
            holds(&y, &ramp())
        });
    }
    suite.header("withheld", "An argument in non_donatable_input_indices is kept.").run(|cx| {
        let ((x, y), launch) = (two_ramps(cx)?, Launch { keep: &[0], ..Launch::default() });
        let (output, _done) =
            donating_add(cx, &ramp(), ALIASED)?.launch(&[vec![&x, &y]], &launch)?.single()?;
        holds(&output, &scaled(&ramp(), 2.0))?;
        same("PJRT_Buffer_IsDeleted of the argument", x.is_deleted()?, false)?;
        holds(&x, &ramp())
    });
    suite.jax("use_after", "A donated buffer cannot be read or passed again.").run(|cx| {
        let ((x, y), loaded) = (two_ramps(cx)?, donating_add(cx, &ramp(), ALIASED)?);
        let output = loaded.run(&[&x, &y])?;
        refused("passing a donated buffer", loaded.run(&[&x, &y]))?;
        let read = x.start_download(&HostMemory::blank(ramp().bytes.len()), None);
        refused("reading a donated buffer", read.and_then(|done| done.wait()))?;
        holds(&output, &scaled(&ramp(), 2.0))
    });
    suite.header("spares_host_memory", "Donation spares a kImmutableZeroCopy source.").run(|cx| {
        let upload = Upload {
            semantics: Semantics::kImmutableZeroCopy,
            ..Upload::new(&ramp(), cx.device()?)
        };
        let ((x, _done), y) = (upload.start()?, cx.device()?.upload(&ramp())?);
        holds(&donating_add(cx, &ramp(), ALIASED)?.run(&[&x, &y])?, &scaled(&ramp(), 2.0))?;
        bytes_match("the host's array", upload.source.read()?, &ramp())
    });
    suite.jax("after_readers", "Work started before a donation sees the old contents.").run(|cx| {
        let (slow, device) = (Slow::new(cx)?, cx.device()?);
        let (loaded, y) =
            (donating_add(cx, &Slow::input(), ALIASED)?, device.upload(&Slow::input())?);
        let (x, _done) = slow.start()?;
        let (reader, _done) = slow.start_on(&x, &Launch::default())?;
        let destination = HostMemory::blank(Slow::BYTES);
        let read = x.start_download(&destination, Some(&[0]))?;
        loaded.run(&[&x, &y])?;
        read.wait()?;
        bytes_match("an earlier download", destination.read()?, &slow.result(1))?;
        holds(&reader, &slow.result(2))
    });
    suite.jax("spares_copies", "Donating a buffer does not change a copy of it.").run(|cx| {
        let (x, y) = two_ramps(cx)?;
        let copy = x.copy_to_memory(cx.devices(2)?[1].default_memory()?)?;
        donating_add(cx, &ramp(), ALIASED)?.run(&[&x, &y])?;
        holds(&copy, &ramp())
    });
    suite.jax("also_read", "A buffer both donated and read gives an error or the result.").run(
        |cx| {
            let x = cx.device()?.upload(&ramp())?;
            match donating_add(cx, &ramp(), ALIASED)?.run(&[&x, &x]) {
                Ok(output) => holds(&output, &scaled(&ramp(), 2.0)),
                error => refused("the execution", error).map(drop),
            }
        },
    );
}
