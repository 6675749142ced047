//! Executables that are saved and loaded again.

use prost::Message;

use super::metadata::reversed_replicas;
use crate::checks::fixtures::{double_sample, doubles, doubling, sample, sums};
use crate::context::options_for;
use crate::outcome::{refused, same};
use crate::suite::Suite;

pub fn register(suite: &mut Suite) {
    suite
        .header("round_trip", "A deserialized executable has the original's results and name.")
        .covers(&["Executable_Serialize", "Executable_DeserializeAndLoad"])
        .optional()
        .run(|cx| {
            let original = double_sample(cx)?;
            let (name, bytes) =
                (original.executable()?.name()?, original.executable()?.serialize()?);
            drop(original);
            let copy = cx.client()?.deserialize(&bytes, None)?;
            doubles(&copy, cx.device()?)?;
            same("the name", copy.executable()?.name()?, name)
        });
    suite.header("distinct_programs", "Serialized programs do not get mixed up.").optional().run(
        |cx| {
            let doubler = double_sample(cx)?.executable()?.serialize()?;
            let squarer = cx.compile(&doubling(&sample().shape).replace("add", "multiply"))?;
            let _other = cx.client()?.deserialize(&squarer.executable()?.serialize()?, None)?;
            doubles(&cx.client()?.deserialize(&doubler, None)?, cx.device()?)
        },
    );
    suite.jax("new_client", "An executable loads in a later client.").optional().own_process().run(
        |cx| {
            let first = cx.new_client()?;
            let bytes = cx
                .compile_on(&doubling(&sample().shape), &[first.first_device()?], 1)?
                .executable()?
                .serialize()?;
            first.destroy()?;
            doubles(&cx.client()?.deserialize(&bytes, None)?, cx.device()?)
        },
    );
    suite.header("assignment", "A deserialized executable keeps its devices.").optional().run(
        |cx| {
            let (original, devices) = reversed_replicas(cx)?;
            let copy = cx.client()?.deserialize(&original.executable()?.serialize()?, None)?;
            same("the list of devices", &copy.devices()?, &devices)?;
            sums(&copy, &devices, 1)
        },
    );
    suite.header("overridden_options", "New options move the executable.").optional().run(|cx| {
        cx.knows_since(71, "overriding compile options")?;
        let target = cx.devices(2)?[1];
        let options = options_for(&[target], 1)?.encode_to_vec();
        let copy = cx
            .client()?
            .deserialize(&double_sample(cx)?.executable()?.serialize()?, Some(&options))?;
        same("the list of devices", copy.devices()?, [target])?;
        doubles(&copy, target)
    });
    suite.jax("damaged", "A damaged entry of a compilation cache is an error.").optional().run(
        |cx| {
            let bytes = double_sample(cx)?.executable()?.serialize()?;
            for (what, damaged) in
                [("text", &b"not an executable"[..]), ("a half", &bytes[..bytes.len() / 2])]
            {
                refused(&format!("deserializing {what}"), cx.client()?.deserialize(damaged, None))?;
            }
            Ok(())
        },
    );
    suite
        .header("load", "An executable can be loaded again without being serialized.")
        .covers(&["Client_Load"])
        .optional()
        .run(|cx| {
            let (device, original) = (cx.device()?, double_sample(cx)?);
            let executable = original.executable()?;
            doubles(
                &cx.client()?.load(&executable, &options_for(&[device], 1)?.encode_to_vec())?,
                device,
            )
        });
}
